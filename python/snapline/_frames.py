"""The column labels of pandas, Polars and Arrow tables, none of which is imported."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

Columns: TypeAlias = int | str | Iterable[int | str]


def column_labels(values: object) -> list[Any] | None:
    """Return the keys of a data frame's columns, or None for anything else."""
    if isinstance(values, np.ndarray):
        return None
    if len(getattr(values, "shape", ())) != 2 or not hasattr(values, "columns"):
        return None
    # Arrow's `columns` are the data themselves.
    is_arrow = hasattr(type(values), "column_names")
    return list(getattr(values, "column_names" if is_arrow else "columns"))


def column_names(values: object) -> tuple[str, ...] | None:
    labels = column_labels(values)
    return None if labels is None else tuple(map(str, labels))


def is_sparse_frame(values: object) -> bool:
    """Whether this is a pandas frame that stores only its non-zeros."""
    if not hasattr(type(values), "sparse") or not column_labels(values):
        return False
    dtypes: Any = getattr(values, "dtypes", ())
    return all(str(getattr(dtype, "fill_value", "")) in ("0", "0.0", "False") for dtype in dtypes)


def in_fitted_order(X: Any, names: tuple[str, ...] | None, argument: str = "X") -> Any:
    """Return a data frame's columns of these names. Anything else goes by position."""
    if names is None or (labels := column_labels(X)) is None:
        return X
    by_name = {str(label): label for label in labels}
    for name in names:
        if name not in by_name:
            raise ValueError(
                f"{argument} lacks the column {name!r}, on which the model was fitted."
            )
    chosen = [by_name[name] for name in names]
    return X.select(chosen) if hasattr(type(X), "select") else X[chosen]


def in_column_order(values: Any, names: tuple[str, ...] | None, argument: str) -> Any:
    """Return a pandas series in the columns' order, by its labels unless they just count."""
    if names is None or not hasattr(values, "iloc") or values.ndim != 1:
        return values
    place = {label: k for k, label in enumerate(map(str, values.index))}
    if list(values.index) == list(range(len(values))) and place.keys() != set(names):
        return values
    for name in names:
        if name not in place:
            raise ValueError(f"{argument} is indexed by name, but lacks {name!r}.")
    return values.iloc[[place[name] for name in names]]


def as_positions(columns: Columns, X: object, argument: str) -> list[Any]:
    """Look up the names among some columns. The extension checks the positions."""
    if type(columns) is tuple and not columns:
        return []
    listed = (
        list(columns)
        if isinstance(columns, Iterable) and not isinstance(columns, str)
        else [columns]
    )
    for k, column in enumerate(listed):
        if isinstance(column, bool | np.bool_):
            raise TypeError(f"{argument} must list positions or names, not be a mask.")
        if isinstance(column, str):
            if column not in (names := column_names(X) or ()):
                raise ValueError(f"{argument} has {column!r:.40}, but X has no such column.")
            listed[k] = names.index(column)
    return listed


def refuse_nulls(values: Any, name: str) -> None:
    """NumPy would fill in those of a dictionary-encoded Arrow column with other rows' values."""
    if isinstance(count := getattr(values, "null_count", None), int) and count > 0:
        row = np.argmax(np.asarray(values.is_null()))
        raise ValueError(f"{name} has a null in row {row}. Drop or fill such rows.")


def require_aligned(arguments: dict[str, Any]) -> None:
    """Refuse pandas arguments whose rows would be paired wrongly by position."""
    indexed = [
        (name, value.index)
        for name, value in arguments.items()
        if hasattr(getattr(value, "index", None), "equals")
    ]
    for name, index in indexed[1:]:
        if len(index) == len(indexed[0][1]) and not index.equals(indexed[0][1]):
            raise ValueError(
                f"The indexes of {indexed[0][0]} and {name} differ. Align them first, or pass "
                "arrays to pair the rows by position."
            )
