"""Turns what users hold into arrays that the extension reads in place.

Only types and dimensions are checked here. Values and sizes are checked in C++.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from snapline._config import get_num_threads

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from snapline._snapline_baseline import Call

_READ_IN_PLACE = frozenset(np.dtype(code) for code in "?bhilqBHILQefd")


def as_call(X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Call:
    """Return the arguments that every model of the extension takes first."""
    weights = None if sample_weight is None else as_array(sample_weight, "sample_weight")
    call = as_array(X, "X"), as_array(y, "y"), weights, get_num_threads()
    if call[0] is not X or call[1] is not y:
        _require_aligned({"X": X, "y": y, "sample_weight": sample_weight})
    return call


def as_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return one or two dimensions of real numbers, without a copy if they are that already."""
    if type(values) is np.ndarray and values.dtype in _READ_IN_PLACE and 0 < values.ndim < 3:
        return values

    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array with rows of equal length.") from error
    if array.ndim == 0 and array.dtype.kind in "OSU":
        advice = " Convert it with .toarray()." if hasattr(values, "toarray") else ""
        raise TypeError(f"{name} must be a dense array, not {type(values).__name__}.{advice}")
    if not 0 < array.ndim < 3:
        raise ValueError(f"{name} must have one or two dimensions, but has shape {array.shape}.")
    if array.dtype.kind not in "biufOSUT":
        raise TypeError(f"{name} must hold real numbers, but its dtype is {array.dtype}.")

    if mask := _first_masked(values):
        raise ValueError(f"{name} has a masked value in {_place(mask)}. None may be missing.")
    if array.dtype.kind in "OSUT":
        return _from_objects(np.asarray(values, dtype=object), name)
    if array.dtype in _READ_IN_PLACE:
        return array
    native_order = array.dtype.newbyteorder("=")
    with np.errstate(over="ignore"):  # What overflows is then refused as an infinity.
        return array.astype(native_order if native_order in _READ_IN_PLACE else np.float64)


def column_names(X: object) -> tuple[str, ...] | None:
    """Return the names of a data frame's columns, if it is one and they are all strings."""
    columns = getattr(X, "columns", None)
    if columns is None or not all(isinstance(name, str) for name in columns):
        return None
    return tuple(columns)


def in_fitted_order(X: Any, names: tuple[str, ...] | None) -> Any:
    """Return a data frame's columns of these names; anything else goes by position."""
    if names is None or (present := column_names(X)) in (None, names):
        return X
    for name in names:
        if name not in (present or ()):
            raise ValueError(f"X has no column {name!r}, which the fit has.")
    return X[list(names)]


def _place(index: tuple[int, ...]) -> str:
    return ", column ".join([f"row {index[0]}", *map(str, index[1:])])


def _first_masked(values: object) -> tuple[int, ...] | None:
    # NumPy imports its masked arrays on first use, so look for the mask itself.
    mask = getattr(values, "mask", None) if isinstance(values, np.ndarray) else None
    if mask is None or not mask.any():
        return None
    return tuple(int(i) for i in np.unravel_index(mask.argmax(), mask.shape))


def _from_objects(array: NDArray[np.object_], name: str) -> NDArray[np.float64]:
    # NumPy would read the text "1.5" as a number, and a date or a complex number as part of one.
    not_real = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)
    if not any(issubclass(kind, not_real) for kind in set(map(type, array.flat))):
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            pass

    index, value = next(
        (index, value)
        for index, value in np.ndenumerate(array)
        if isinstance(value, not_real) or not _is_number(value)
    )
    what = f"the text {value[:40]!r}" if isinstance(value, str | bytes) else f"{value!r:.40}"
    raise ValueError(f"{name} has {what} in {_place(index)}. Every value must be a real number.")


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _require_aligned(arguments: dict[str, Any]) -> None:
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
