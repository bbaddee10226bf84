"""The progress bar of a long fit."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

_QUIET_SECONDS = 2.0
# The extension first reports after this long.
_FIRST_REPORT_SECONDS = 0.1
_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} {unit} [{elapsed}]"
_TIMED = "{desc}: |{bar}| {n:.0f} of at most {total:g} {unit}"
_OPEN_ENDED = "{desc}: running [{elapsed}]"

_current: ContextVar[Progress | None] = ContextVar("snapline_progress", default=None)


@cache
def _bar_type() -> Any:
    from tqdm import tqdm

    # Its monitor would be a thread that outlives the call.
    return type("Bar", (tqdm,), {"monitor_interval": 0})


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (
        not getattr(sys.stderr, "closed", True) and sys.stderr.isatty()
    )


class Progress:
    """Shows what the extension reports within a ``with`` block.

    Args:
        is_asked_for: If not, the bar shows only after two seconds, and is then erased.
    """

    def __init__(self, title: str, is_asked_for: bool) -> None:
        self._title, self._is_asked_for = title, is_asked_for
        self._bar: Any = None

    def __enter__(self) -> None:
        if self._is_asked_for:
            self._open(delay=0)
        self._token = _current.set(self)

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        _current.reset(self._token)
        if self._bar is None:
            return
        if failure is None and self._bar.bar_format == _COUNTED:
            self._bar.n = self._bar.total
        elif failure is None:
            self._bar.bar_format = "{desc}: done [{elapsed}]"
        self._bar.close()

    def _open(self, delay: float) -> None:
        self._bar = _bar_type()(
            desc=self._title,
            delay=delay,
            leave=self._is_asked_for,
            bar_format=_OPEN_ENDED,
            miniters=0,
        )

    def update(self, done: float, total: float, unit: str) -> None:
        if self._bar is None:
            self._open(delay=_QUIET_SECONDS - _FIRST_REPORT_SECONDS)
        if total > 0:
            self._bar.total, self._bar.unit = total, unit
            self._bar.bar_format = _TIMED if unit == "seconds" else _COUNTED
        self._bar.update(done - self._bar.n)


def showing(title: str, progress: object) -> AbstractContextManager[None]:
    """Act on a model's option ``progress``."""
    if progress is not None and not isinstance(progress, bool | np.bool_):
        raise TypeError(f"progress must be True, False or None, not {progress!r:.40}.")
    is_shown = is_watched() if progress is None else progress
    return Progress(title, progress is not None) if is_shown else nullcontext()


def report(done: float, total: float, unit: str) -> None:
    """The extension calls this ten times a second, on the thread that started the fit."""
    if progress := _current.get():
        progress.update(done, total, unit)
