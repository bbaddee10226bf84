"""pandas, Polars and Arrow tables, and arguments that are matched to their names or index."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from snapline._reduced import Reduced

Columns: TypeAlias = int | str | Iterable[int | str]

_TABLES = {
    "pandas": ["DataFrame"],
    "polars": ["DataFrame", "LazyFrame"],
    "pyarrow": ["Table", "RecordBatch"],
}
_NEVER_SERIES = (np.ndarray, list, tuple, range, str, int, float, type(None))


@cache
def narwhals() -> Any:
    """Return that package, which takes too long to import for those who pass only arrays."""
    import narwhals.stable.v2

    return narwhals.stable.v2


@dataclass(slots=True)
class Frame:
    """The columns of a table that are in use.

    Attributes:
        native: The user's table, or if there is no ``library``, a dict of arrays.
        labels, dtypes: The key of each of its columns, by name, and their types.
    """

    native: Any
    library: str | None
    labels: dict[str, Any]
    dtypes: list[Any]
    all_names: tuple[str, ...]
    names: tuple[str, ...]
    rows: int

    @classmethod
    def of_arrays(cls, columns: dict[str, NDArray[Any]], rows: int) -> Frame:
        names = tuple(columns)
        return cls(columns, None, {name: name for name in names}, [], names, names, rows)

    @property
    def is_whole(self) -> bool:
        return self.names is self.all_names

    def column(self, name: str) -> Any:
        return self.native[self.labels[name]]

    def all_columns(self) -> Iterable[Any]:
        """Quicker than `column` for each."""
        if self.library == "pandas":
            return (column for _, column in self.native.items())
        return cast(
            list[Any],
            self.native.columns if self.library == "pyarrow" else self.native.get_columns(),
        )

    def select(self, names: tuple[str, ...], argument: str = "X") -> Frame:
        if names == self.names:
            return self
        for name in names:
            if name not in self.labels:
                raise ValueError(
                    f"{argument} lacks the column {name!r}, on which the model was fitted."
                )
        return replace(self, names=names)

    def filter(self, mask: NDArray[np.bool_]) -> Frame:
        rows = int(mask.sum())
        if self.library is None:
            return self.of_arrays({name: self.column(name)[mask] for name in self.names}, rows)
        native = narwhals().from_native(self.native)[np.flatnonzero(mask)].to_native()
        return replace(self, native=native, rows=rows)


@cache
def _library_of(kind: type) -> str | None:
    """Return the package whose table this is. Only those that are imported can have made one."""
    for library, tables in _TABLES.items():
        module = sys.modules.get(library)
        if module and issubclass(kind, tuple(getattr(module, table) for table in tables)):
            return library
    return None


def as_frame(values: Any, argument: str = "X") -> Frame | None:
    """Return None for anything but a table. Wrapping one in narwhals would outlast a small fit."""
    kind: type = type(values)
    if kind is Frame:
        return cast(Frame, values)
    if (library := _library_of(kind)) is None:
        return None
    if library == "pandas":
        labels, dtypes = values.columns.tolist(), values.dtypes.tolist()
    elif library == "pyarrow":
        values = (
            sys.modules["pyarrow"].table(values) if _is_arrow(values, "RecordBatch") else values
        )
        labels, dtypes = values.column_names, values.schema.types
    elif hasattr(kind, "collect"):
        raise TypeError(f"{argument} is a lazy frame. Call its collect() first.")
    else:
        labels, dtypes = values.columns, values.dtypes
    names = tuple(map(str, labels))
    by_name = dict(zip(names, labels, strict=True))
    if len(by_name) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise ValueError(f"{argument} has more than one column named {repeated!r}.")
    return Frame(values, library, by_name, dtypes, names, names, len(values))


def as_series(values: Any) -> Any:
    """Return a table's column as a narwhals series, and None for anything else."""
    if isinstance(values, _NEVER_SERIES):
        return None
    if _is_arrow(values, "Array"):
        values = sys.modules["pyarrow"].chunked_array([values])
    if not narwhals().dependencies.is_into_series(values):
        return None
    return narwhals().from_native(values, series_only=True)


def _is_arrow(values: object, kind: str) -> bool:
    return isinstance(values, getattr(sys.modules.get("pyarrow"), kind, ()))


def column_names(values: object) -> tuple[str, ...] | None:
    if type(values) is Reduced:
        return values.origin.get("feature_names")
    frame = as_frame(values)
    return None if frame is None else frame.names


def own_names(values: Any, argument: str = "X") -> tuple[str, ...] | None:
    """Return the names of a table's columns, or that of a series."""
    if frame := as_frame(values, argument):
        return frame.names
    if type(values) is Reduced:
        return column_names(values)
    name = values.name if hasattr(type(values), "name") else None
    return (name,) if name and isinstance(name, str) else None


def in_fitted_order(X: Any, names: tuple[str, ...] | None, argument: str = "X") -> Any:
    """Return a table's columns of these names. Anything else goes by position."""
    if names is None or (frame := as_frame(X, argument)) is None:
        return X
    return frame.select(names, argument)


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
    if columns is None or (type(columns) is tuple and not columns):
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


def require_aligned(arguments: dict[str, Any]) -> None:
    """Refuse pandas arguments whose rows would be paired wrongly by position."""
    first: tuple[str, Any] | None = None
    for name, value in arguments.items():
        native: Any = value.native if type(value) is Frame else value
        if not hasattr(type(native), "iloc"):
            continue
        index = native.index
        first = first or (name, index)
        if index is not first[1] and len(index) == len(first[1]) and not index.equals(first[1]):
            raise ValueError(
                f"The indexes of {first[0]} and {name} differ. Align them first, or pass "
                "arrays to pair the rows by position."
            )
