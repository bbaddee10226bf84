"""The table of a fit's coefficients and statistics, as text and as HTML."""

from __future__ import annotations

import html
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Sequence

    from snapline._inference import InferredFit

_WIDTH = 79
_MISSING = "n/a"


class Section(NamedTuple):
    """What is shown of one target."""

    title: str
    header: list[str]
    rows: list[list[str]]
    facts: list[tuple[str, str]]
    notes: list[str]


class Summary(str):
    """The text of a fit's summary, which a notebook shows as tables."""

    _sections: Sequence[Section]

    def __new__(cls, sections: Sequence[Section]) -> Self:
        summary = super().__new__(cls, "\n\n".join(map(_as_text, sections)))
        summary._sections = sections
        return summary

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self._sections))


def number(value: float, digits: int = 4) -> str:
    """Return so many digits, with an exponent only for what would be hard to read without."""
    if np.isnan(value):
        return _MISSING
    if value == 0 or np.isinf(value):
        return f"{value + 0:g}"
    scientific = f"{value:.{digits - 1}e}"
    power = int(scientific.partition("e")[2])
    return f"{value:.{max(digits - 1 - power, 0)}f}" if -4 <= power < 8 else scientific


def probability(value: float) -> str:
    if value < 1e-300:
        return "<1e-300"
    return _MISSING if np.isnan(value) else f"{value:.3f}" if value >= 1e-3 else f"{value:.1e}"


def summarise(
    fit: InferredFit,
    title: str,
    facts: Sequence[list[tuple[str, str]]],
    level: float,
) -> Summary:
    """`facts` has the labelled values that go under each target's coefficients."""
    targets, p = np.atleast_2d(fit.coef).shape
    names = ["intercept", *(fit.feature_names or (f"x{j}" for j in range(p)))]
    columns = [
        (fit.intercept, fit.coef, number),
        (fit.intercept_stderr, fit.stderr, number),
        (fit.intercept_tvalue, fit.tvalues, _statistic),
        (fit.intercept_pvalue, fit.pvalues, probability),
    ]
    ends: Any = (
        np.moveaxis(fit.intercept_conf_int(level), -1, 0),
        np.moveaxis(fit.conf_int(level), -1, 0),
    )
    columns += [(first, rest, number) for first, rest in zip(*ends, strict=True)]
    tail = 50 * (1 - level)
    header = ["", "coef", "std err", "t", "p-value", f"{tail:g}%", f"{100 - tail:g}%"]
    skipped = 0 if (fit.retained or {}).get("has_intercept") else 1

    sections = []
    for k in range(targets):
        cells = [
            map(show, [np.atleast_1d(first)[k], *np.atleast_2d(rest)[k].tolist()])
            for first, rest, show in columns
        ]
        rows = [list(row) for row in zip(map(_printable, names), *cells, strict=True)][skipped:]
        notes = [_why_missing(fit)] if any(row[2] == _MISSING for row in rows) else []
        subject = f"{title} on {fit.n_samples:,} rows" + (f", target {k}" if targets > 1 else "")
        sections.append(Section(subject, header, rows, facts[k], notes))
    return Summary(sections)


def _statistic(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 1e6 else number(value, 3)


def _why_missing(fit: InferredFit) -> str:
    if np.isnan(fit.conf_int()).all() and fit.n_samples <= fit.coef.shape[-1] + 1:
        return f"{_MISSING}: there are too few rows to estimate the errors."
    return (
        f"{_MISSING}: not estimable, because columns are dependent. "
        "These coefficients are one choice among many that fit equally well."
    )


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)[1:-1]


def _align_points(cells: Sequence[str]) -> list[str]:
    parts = [cell.partition(".") for cell in cells]
    before = max(len(whole) for whole, _, _ in parts)
    after = max(len(point + rest) for _, point, rest in parts)
    return [whole.rjust(before) + (point + rest).ljust(after) for whole, point, rest in parts]


def _as_text(section: Section) -> str:
    names, *values = zip(*section.rows, strict=True)
    width = max(map(len, names))
    columns = [[name.ljust(width) for name in ("", *names)]]
    for label, cells in zip(section.header[1:], map(_align_points, values), strict=True):
        width = max(len(label), len(cells[0]))
        columns.append([cell.rjust(width) for cell in (label, *cells)])
    header, *rows = ("  ".join(line) for line in zip(*columns, strict=True))

    width = max(len(label) for label, _ in section.facts)
    facts = [f"{label:<{width}}  {value}" for label, value in section.facts]
    notes = [textwrap.fill(note, _WIDTH) for note in section.notes]
    rule = "-" * len(header)
    lines = [section.title, "", header, rule, *rows, rule, *facts, *([""] * bool(notes)), *notes]
    return "\n".join(line.rstrip() for line in lines)


def _as_html(section: Section) -> str:
    def cell(tag: str, text: str, side: str) -> str:
        # Notebooks would read what is between two dollar signs as mathematics.
        escaped = html.escape(text).replace("$", "<span>$</span>")
        return f'<{tag} style="text-align:{side}">{escaped}</{tag}>'

    def row(cells: Sequence[str], tag: str, side: str) -> str:
        rest = "".join(cell(tag, text, side) for text in cells[1:])
        return f"<tr>{cell('th', cells[0], 'left')}{rest}</tr>"

    return (
        f'<table style="font-variant-numeric:tabular-nums">{cell("caption", section.title, "left")}'
        f"<thead>{row(section.header, 'th', 'right')}</thead>"
        f"<tbody>{''.join(row(cells, 'td', 'right') for cells in section.rows)}</tbody></table>"
        f"<table>{''.join(row(fact, 'td', 'left') for fact in section.facts)}</table>"
        + "".join(cell("p", note, "left") for note in section.notes)
    )
