"""Puts the extension's messages, which count columns, in the caller's terms."""

from __future__ import annotations

import keyword
import re
import sys
import warnings
from collections.abc import Sequence

from snapline._arrays import kind_of
from snapline._errors import ConvergenceWarning, GridWarning, InferenceWarning, RankWarning
from snapline._frames import Frame, as_series

_WARNINGS = {
    "rank": RankWarning,
    "convergence": ConvergenceWarning,
    "grid": GridWarning,
    "inference": InferenceWarning,
}
# As in "column 3" and "columns 0, 1 and 2 and 40 more".
_COLUMNS = r"\bcolumn \d+|\bcolumns \d+(?:(?:, | and )\d+\b(?! more))*"
_MOST_TERMS = 8


def with_names(message: str, names: Sequence[str] | None) -> str:
    """The message must be the extension's own, so that it holds none of the user's text."""
    if not names:
        return message

    def named(columns: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda position: repr(names[int(position[0])]), columns[0])

    return re.sub(_COLUMNS, named, message)


def warn(code: str, message: str) -> None:
    """Attribute a warning to the line that called into snapline."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("snapline."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, _WARNINGS[code], stacklevel=level)


def formula_for(frame: Frame, target: str) -> str:
    """Return one that turns all the columns into numbers. Many go under a dot."""
    terms = {name: _term(name, frame.column(name)) for name in frame.names}
    if len(terms) <= _MOST_TERMS:
        return f"{target} ~ {' + '.join(terms.values())}".strip()
    dates = [
        f" - {quoted(name)} + {term}" for name, term in terms.items() if term.startswith("days(")
    ]
    return f"{target} ~ .{''.join(dates)}".strip()


def _term(name: str, column: object) -> str:
    series = as_series(column)
    kind = kind_of(series)
    if kind == "others":
        example = next(iter(series.drop_nulls().head(1).to_list()), None)
        kind = "categories" if isinstance(example, str | bytes) else kind
        kind = "dates" if hasattr(example, "toordinal") else kind
    return {"categories": "C({})", "dates": "days({})"}.get(kind, "{}").format(quoted(name))


def quoted(name: str) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"
