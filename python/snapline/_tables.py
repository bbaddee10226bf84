"""A fit's coefficients as a table: a data frame, or HTML."""

from __future__ import annotations

import html
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snapline._extras import extra
from snapline._frames import narwhals

Library: TypeAlias = Literal["pandas", "polars", "pyarrow"]

_MOST_HTML_ROWS = 40


def feature_names(fit: Any, count: int) -> list[str]:
    return list(fit.feature_names or (f"x{j}" for j in range(count)))


def target_labels(fit: Any) -> list[Any]:
    """Of a fit whose ``coef`` has a row for each target or class."""
    if hasattr(fit, "classes"):
        return list(fit.classes.tolist())
    return list(fit.target_names or range(len(fit.coef)))


def has_intercept(fit: Any) -> bool:
    kept = getattr(fit, "retained", None) or {}
    return bool(kept.get("has_intercept", np.any(fit.intercept)))


def coef_columns(fit: Any, level: float | None) -> tuple[list[str], dict[str, NDArray[Any]]]:
    """Return the terms, and columns of shape (targets, terms). With no level, that is ``coef``."""
    parts = {"coef": (fit.intercept, fit.coef)}
    parts |= {} if level is None else fit._errors_and_tests(level)
    start = 0 if has_intercept(fit) else 1
    columns = {
        name: np.column_stack([np.atleast_1d(first), np.atleast_2d(rest)])[:, start:]
        for name, (first, rest) in parts.items()
    }
    return ["intercept", *feature_names(fit, fit.coef.shape[-1])][start:], columns


def coef_frame(fit: Any, level: float | None, library: Library | None) -> Any:
    """In pandas, the terms and any targets are the index."""
    library = library or fit.library or "pandas"
    if library not in ("pandas", "polars", "pyarrow"):
        raise ValueError(f'library must be "pandas", "polars" or "pyarrow", not {library!r:.40}.')
    with extra(library, "This table"):
        backend = import_module(library)
    terms, columns = coef_columns(fit, level)
    keys: dict[str, list[Any]] = {}
    if fit.coef.ndim == 2:
        labels = target_labels(fit)
        keys["class" if hasattr(fit, "classes") else "target"] = [
            label for label in labels for _ in terms
        ]
        terms = terms * len(labels)
    keys["term"] = terms
    values = {name: column.ravel() for name, column in columns.items()}
    table = narwhals().from_dict(keys | values, backend=backend)
    return narwhals().maybe_set_index(table, list(keys)).to_native()


def coef_html(fit: Any, caption: str) -> str:
    """Of many terms, it shows the first that are not zero."""
    terms, columns = coef_columns(fit, None)
    coef = columns["coef"][:_MOST_HTML_ROWS]
    shown = np.arange(len(terms))
    if len(terms) > _MOST_HTML_ROWS:
        shown = np.flatnonzero(coef.any(axis=0))[:_MOST_HTML_ROWS]
    header = ["", *(map(str, target_labels(fit)[: len(coef)]) if fit.coef.ndim == 2 else ["coef"])]
    rows = [[terms[j], *(f"{value:.6g}" for value in coef[:, j])] for j in shown]
    note = f"{len(shown)} of {len(terms):,} terms; coef_table() has them all."
    return html_table(caption, header, rows) + (
        html_cell("p", note) if len(shown) < len(terms) else ""
    )


def html_cell(tag: str, text: str, side: str = "left") -> str:
    # Notebooks would read what is between two dollar signs as mathematics.
    escaped = html.escape(text).replace("$", "<span>$</span>")
    return f'<{tag} style="text-align:{side}">{escaped}</{tag}>'


def html_row(cells: Sequence[str], tag: str = "td", side: str = "right") -> str:
    rest = "".join(html_cell(tag, text, side) for text in cells[1:])
    return f"<tr>{html_cell('th', cells[0])}{rest}</tr>"


def html_table(caption: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return (
        f'<table style="font-variant-numeric:tabular-nums">{html_cell("caption", caption)}'
        f"<thead>{html_row(header, 'th')}</thead>"
        f"<tbody>{''.join(map(html_row, rows))}</tbody></table>"
    )
