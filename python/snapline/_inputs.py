"""Turns what users hold into arrays that the extension reads in place.

Only types and dimensions are checked here. Values and sizes are checked in C++.
"""

from __future__ import annotations

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._config import get_num_threads
from snapline._frames import column_labels, is_sparse_frame, refuse_nulls, require_aligned

if TYPE_CHECKING:
    from snapline._snapline_baseline import Call, Predictors


class SparseMatrix(Protocol):
    """One of SciPy's sparse arrays or matrices."""

    def tocsc(self) -> Any: ...


Matrix: TypeAlias = ArrayLike | SparseMatrix

_FLOAT64 = np.dtype(np.float64)
_READ_IN_PLACE = frozenset(np.dtype(code) for code in "?bhilqBHILQefd")


def as_call(
    X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, may_be_complex: bool = False
) -> Call:
    """Return the arguments that every model of the extension takes first."""
    weights = None if sample_weight is None else as_array(sample_weight, "sample_weight")
    # The calls below would be a tenth of a small fit.
    if (
        type(X) is np.ndarray
        and type(y) is np.ndarray
        and X.dtype is y.dtype is _FLOAT64
        and 0 < y.ndim <= X.ndim < 3
    ):
        return X, y, weights, get_num_threads()
    try:
        call = as_predictors(X), as_array(y, "y"), weights, get_num_threads()
    except TypeError:
        if not may_be_complex:
            raise
    else:
        if call[0] is not X or call[1] is not y:
            require_aligned({"X": X, "y": y, "sample_weight": sample_weight})
        return call
    return as_complex_call(X, y, sample_weight)  # Any other wrong type is refused again.


def as_complex_call(X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None) -> Call:
    require_aligned({"X": X, "y": y, "sample_weight": sample_weight})
    targets = as_complex(y, "y")
    return as_complex(X, "X"), targets, as_weights(sample_weight, X), get_num_threads()


def as_complex(values: Any, name: str) -> NDArray[Any]:
    """Return contiguous rows of complex numbers, which keep the precision that they had."""
    if name == "X" and _is_sparse(values):
        raise TypeError(f"{name} must be dense if the data are complex. Use .toarray().")
    array = as_array(values, name, may_be_complex=True)
    is_single = array.dtype.char in "efF"
    return np.ascontiguousarray(array, np.complex64 if is_single else np.complex128)


def as_new_weights(
    sample_weight: ArrayLike | None, X: object, rows: Predictors
) -> NDArray[Any] | None:
    """Return the weights of rows that are to be predicted, which may be one number for all."""
    if isinstance(sample_weight, int | float | np.number):
        count = len(rows) if isinstance(rows, np.ndarray) else rows[0]
        return np.full(count, sample_weight, float)
    return as_weights(sample_weight, X)


def as_row_values(values: ArrayLike | None, name: str, X: object) -> NDArray[Any] | None:
    """Return an optional argument that has a row for each of X's."""
    if values is None:
        return None
    require_aligned({"X": X, name: values})
    return as_array(values, name)


def as_weights(sample_weight: ArrayLike | None, X: object) -> NDArray[Any] | None:
    return as_row_values(sample_weight, "sample_weight", X)


def as_dense(values: Any, name: str) -> NDArray[Any]:
    return as_array(values.toarray() if _is_sparse(values) else values, name)


def as_predictors(X: Matrix) -> Predictors:
    """Return X as an array, or if it is one of SciPy's sparse matrices, as its compressed parts."""
    matrix: Any = X
    if type(X) is np.ndarray:
        return as_array(X, "X")
    if is_sparse_frame(X):
        if len(dtypes := set(matrix.dtypes)) > 1:  # Booleans beside numbers would become objects.
            matrix = matrix.astype(type(dtypes.pop())(float, 0.0))
        matrix = matrix.sparse.to_coo()
    elif not _is_sparse(X):
        return as_array(matrix, "X")
    if matrix.ndim > 2:
        raise ValueError(f"X must have one or two dimensions, but has shape {matrix.shape}.")
    if matrix.ndim == 1:
        matrix = matrix.reshape((-1, 1))
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsc()
    parts = (as_array(part, "X") for part in (matrix.indptr, matrix.indices, matrix.data))
    return (*matrix.shape, matrix.format == "csr", *parts)


def _is_sparse(values: object) -> bool:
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


def as_array(values: ArrayLike, name: str, may_be_complex: bool = False) -> NDArray[Any]:
    """Return one or two dimensions of real numbers, without a copy if they are that already."""
    if type(values) is np.ndarray and values.dtype in _READ_IN_PLACE and 0 < values.ndim < 3:
        return values

    if labels := column_labels(values):
        return _from_frame(values, labels, name, may_be_complex)
    if str(getattr(values, "dtype", "")) == "category":
        raise ValueError(f"{name} holds categories. Encode them as numbers first.")

    refuse_nulls(values, name)

    try:
        if isinstance(values, list | tuple) and any(map(_is_masked_type, set(map(type, values)))):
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
        raise ValueError(f"{name} has a masked value in {_place(mask)}. Drop or fill such rows.")
    if array.dtype.kind in "OSUT":
        return _from_objects(np.asarray(values, dtype=object), name)
    if array.dtype in _READ_IN_PLACE or is_complex:
        return array
    native_order = array.dtype.newbyteorder("=")
    with np.errstate(over="ignore"):  # What overflows is then refused as an infinity.
        return array.astype(native_order if native_order in _READ_IN_PLACE else np.float64)


def _from_frame(frame: Any, labels: list[Any], name: str, may_be_complex: bool) -> NDArray[Any]:
    if repeated := [label for label, count in Counter(map(str, labels)).items() if count > 1]:
        raise ValueError(f"{name} has more than one column named {repeated[0]!r}.")

    # Converted as a whole, mixed columns would become Python objects, and dates numbers.
    dtypes = set(getattr(frame, "dtypes", ()))
    if len(dtypes) == 1 and any(isinstance(d, np.dtype) and d in _READ_IN_PLACE for d in dtypes):
        return as_array(np.asarray(frame), name)
    columns = [as_array(frame[label], f"{name}[{label!r}]", may_be_complex) for label in labels]
    return np.array(columns).T


def _place(index: tuple[int, ...]) -> str:
    return ", column ".join([f"row {index[0]}", *map(str, index[1:])])


def _is_masked_type(kind: type) -> bool:
    # Naming np.ma.MaskedArray would import that module, which is slow.
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _first_masked(values: Any) -> tuple[int, ...] | None:
    if not _is_masked_type(type(values)) or not (mask := values.mask).any():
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
