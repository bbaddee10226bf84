"""Turns one argument, however it is held, into numbers that the extension reads in place."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._errors import DROP_OR_FILL, NotNumbersError, bad_value
from snapline._frames import Frame, as_frame, as_series, narwhals
from snapline._reduced import is_dask

_READ_IN_PLACE = frozenset(np.dtype(code) for code in "?bhilqBHILQefd")
# Shorter columns are copied sooner than their library hands them over one by one.
_ROWS_WORTH_A_CALL: dict[str | None, int] = {"pandas": 16_000, "polars": 1000}


def is_sparse(values: object) -> bool:
    # Importing SciPy is slow, and without it there are no sparse matrices.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def as_vector(values: ArrayLike, name: str) -> NDArray[Any]:
    if isinstance(values, int | float | np.number):
        raise ValueError(f"{name} must be a list or array, not a single number.")
    array = as_array(values, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, but has shape {array.shape}.")
    return array


def as_number_or_vector(values: Any, name: str) -> Any:
    """Return a single value as it is, for the extension to check, and several as an array."""
    is_single = isinstance(values, str | bytes) or not hasattr(values, "__len__")
    if is_single or getattr(values, "ndim", 1) == 0:
        return values.item() if isinstance(values, np.ndarray) else values
    return as_vector(values, name)


def as_array(
    values: ArrayLike | Frame | None, name: str, may_be_complex: bool = False
) -> NDArray[Any]:
    """Return one or two dimensions of real numbers, without a copy if they are that already."""
    if type(values) is np.ndarray and values.dtype in _READ_IN_PLACE and 0 < values.ndim < 3:
        return values

    if values is None:
        raise TypeError(f"{name} must be given.")
    if is_dask(values):
        raise TypeError(f"{name} is a Dask collection, which is not taken here. Compute it first.")
    if frame := as_frame(values, name):
        columns = as_columns(frame, name, may_be_complex)
        return np.array(columns).T if isinstance(columns, list) else columns
    values = _from_series(values, name)
    if type(values) is np.ndarray and values.dtype in _READ_IN_PLACE and values.ndim == 1:
        return values

    try:
        if isinstance(values, list | tuple) and any_masked(values):
            values = np.ma.asarray(values)
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array with rows of equal length.") from error
    if array.ndim == 0 and array.dtype.kind in "OSU":
        if isinstance(values, np.ndarray):
            held = type(array.item()).__name__
            raise TypeError(f"{name} is an array that holds one {held}. Pass that itself.")
        advice = " Convert it with .toarray()." if hasattr(values, "toarray") else ""
        raise TypeError(f"{name} must be a dense array, not {type(values).__name__}.{advice}")
    if not 0 < array.ndim < 3:
        rule = "one or two dimensions" if array.ndim else "a value for each row"
        raise ValueError(f"{name} must have {rule}, but has shape {array.shape}.")
    is_complex = array.dtype.kind == "c"
    if array.dtype.kind not in "biufOSUT" and not (is_complex and may_be_complex):
        raise TypeError(f"{name} must hold real numbers, but its dtype is {array.dtype}.")

    if mask := _first_masked(values):
        raise bad_value(
            f"{name} has a masked value in {_place(mask)}. {DROP_OR_FILL}", name, mask[0]
        )
    if array.dtype.kind in "OSUT":
        return _from_objects(np.asarray(values, dtype=object), name)
    if array.dtype in _READ_IN_PLACE or is_complex:
        return array
    native_order = array.dtype.newbyteorder("=")
    with np.errstate(over="ignore"):  # What overflows is then refused as an infinity.
        return array.astype(native_order if native_order in _READ_IN_PLACE else np.float64)


def as_columns(
    frame: Frame, name: str, may_be_complex: bool = False
) -> NDArray[Any] | list[NDArray[Any]]:
    """Return a table's columns, each where it lies; or as one array, if that is quicker."""
    if not frame.names:
        return np.empty((frame.rows, 0))
    dtypes = _distinct(frame.dtypes)
    if dtypes and all(map(is_plain, dtypes)) and frame.is_whole:
        if len(dtypes) == 1 and _is_read_whole(frame):
            return np.asarray(frame.native.to_numpy())
        return [column.to_numpy() for column in frame.all_columns()]
    columns = []
    for own in frame.names:
        columns.append(as_array(frame.column(own), f"{name}[{own!r}]", may_be_complex))
        if columns[-1].ndim > 1:
            raise ValueError(f"{name}[{own!r}] has several values in each row. Split it up.")
    return columns


def _distinct(dtypes: list[Any]) -> Collection[Any]:
    # Hashing Arrow's types is slow, and Polars compares its own in Python.
    if len(set(map(type, dtypes))) == 1 and (
        hasattr(dtypes[0], "base_type") or dtypes[1:] == dtypes[:-1]
    ):
        return dtypes[:1]
    return set(dtypes)


def _is_read_whole(frame: Frame) -> bool:
    is_short = frame.rows < _ROWS_WORTH_A_CALL.get(frame.library, 0)
    if is_short or frame.library != "pandas":
        return is_short
    # If pandas holds the columns as one array, it hands that over without a copy.
    first, last = (frame.column(frame.names[k]).to_numpy().base for k in (0, -1))
    return first is last


@lru_cache(maxsize=64, typed=True)
def is_plain(dtype: Any) -> bool:
    """Whether ``to_numpy`` alone gives a column of this type as numbers, with NaN for a null."""
    if isinstance(dtype, np.dtype):
        return dtype in _READ_IN_PLACE
    is_of_pandas = type(dtype).__module__.startswith("pandas")
    return not is_of_pandas and str(dtype) in ("Float64", "Float32", "double", "float")


def kind_of(series: Any) -> Literal["numbers", "categories", "dates", "others"]:
    """Of a narwhals series. The others are text, Python objects and the like."""
    dtype, types = series.dtype, narwhals()
    if dtype.is_numeric() or dtype == types.Boolean:
        return "numbers"
    if dtype in (types.Categorical, types.Enum):
        return "categories"
    return "dates" if dtype.is_temporal() else "others"


def plain_numbers(column: Any) -> NDArray[Any] | None:
    """Return a table's column as an array, if that takes none of narwhals' time."""
    if not hasattr(type(column), "to_numpy"):
        return None
    dtype = getattr(column, "type" if hasattr(type(column), "chunks") else "dtype", None)
    return column.to_numpy() if dtype is not None and is_plain(dtype) else None


def _from_series(values: Any, name: str) -> Any:
    """Return a table's column as an array, with NaN for a null, and anything else as it is."""
    if (numbers := plain_numbers(values)) is not None:
        return numbers
    if (series := as_series(values)) is None:
        if str(getattr(values, "dtype", "")) == "category":
            raise bad_value(f"{name} holds categories, not numbers.", name, -1, NotNumbersError)
        return values
    kind = kind_of(series)
    if kind in ("categories", "dates"):
        raise bad_value(f"{name} holds {kind}, not numbers.", name, -1, NotNumbersError)
    if kind == "others":
        array = series.to_numpy()
        return (
            np.where(series.is_null().to_numpy(), np.nan, array)
            if array.dtype == object and array.ndim == 1
            else array
        )
    types = narwhals()
    if series.dtype in (types.Decimal, types.Int128, types.UInt128) or series.null_count():
        series = series.cast(types.Float64)
    return series.to_numpy()


def _place(index: tuple[int, ...]) -> str:
    return ", column ".join([f"row {index[0]}", *map(str, index[1:])])


def is_masked_type(kind: type) -> bool:
    # Naming np.ma.MaskedArray would import that module, which is slow.
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def any_masked(items: Iterable[Any]) -> bool:
    return any(map(is_masked_type, set(map(type, items))))


def _first_masked(values: Any) -> tuple[int, ...] | None:
    if not is_masked_type(type(values)) or not (mask := values.mask).any():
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
    if is_missing(value):
        raise bad_value(f"{name} has a null in {_place(index)}. {DROP_OR_FILL}", name, index[0])
    is_text = isinstance(value, str | bytes)
    what = f"the text {value[:40]!r}" if is_text else f"{value!r:.40}"
    message = f"{name} has {what} in {_place(index)}. Every value must be a real number."
    raise bad_value(
        message,
        name,
        index[0],
        NotNumbersError if is_text or hasattr(value, "toordinal") else ValueError,
    )


def is_missing(value: Any) -> bool:
    return value is None or str(value != value) in ("True", "<NA>", "--")


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True
