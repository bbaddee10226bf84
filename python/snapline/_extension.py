"""Imports the one build of the extension that suits this processor."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from snapline import _snapline_cpu

_LEVELS = ("baseline", "avx2", "avx512")

#: The levels that were built and that this machine can run, the best one last.
USABLE_LEVELS = [
    level
    for level in _LEVELS[: _LEVELS.index(_snapline_cpu.BEST_LEVEL) + 1]
    if level in _snapline_cpu.BUILT_LEVELS.split()
]


def _choose_level() -> str:
    if not USABLE_LEVELS:
        raise ImportError(
            f"This snapline was built for {_snapline_cpu.BUILT_LEVELS} only, which this processor "
            "cannot run. Install it again without SNAPLINE_LEVELS."
        )
    level = os.environ.get("SNAPLINE_ISA") or USABLE_LEVELS[-1]
    if level not in USABLE_LEVELS:
        raise ImportError(
            f"SNAPLINE_ISA is {level!r}, but the levels that this build and this processor "
            f"support are: {', '.join(USABLE_LEVELS)}."
        )
    return level


LEVEL = _choose_level()

if TYPE_CHECKING:
    from snapline import _snapline_baseline as native
else:
    native = import_module(f"snapline._snapline_{LEVEL}")

__all__ = ["LEVEL", "USABLE_LEVELS", "native"]
