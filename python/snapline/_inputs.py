"""Turns X, y and what else has a row for each observation into the arguments of the extension.

Only types and dimensions are checked here. Values and sizes are checked in C++.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_array, as_columns, is_sparse
from snapline._config import get_num_threads
from snapline._frames import Frame, as_frame, require_aligned
from snapline._reduced import Reduced, Reducible

if TYPE_CHECKING:
    from snapline._snapline_baseline import Call, Predictors


class SparseMatrix(Protocol):
    """One of SciPy's sparse arrays or matrices."""

    def tocsc(self) -> Any: ...


Matrix: TypeAlias = ArrayLike | SparseMatrix | Reducible | Sequence[Reducible]

_FLOAT64 = np.dtype(np.float64)


def as_call(
    X: Matrix, y: Any, sample_weight: ArrayLike | None, may_be_complex: bool = False
) -> Call:
    """Return the arguments that every model of the extension takes first."""
    weights = None if sample_weight is None else as_array(sample_weight, "sample_weight")
    # The calls below would be a tenth of a small fit.
    if (
        type(X) is ndarray
        and type(y) is ndarray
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
    if name == "X" and is_sparse(values):
        raise TypeError(f"{name} must be dense if the data are complex. Use .toarray().")
    array = as_array(values, name, may_be_complex=True)
    is_single = array.dtype.char in "efF"
    return np.ascontiguousarray(array, np.complex64 if is_single else np.complex128)


def count_rows(rows: Predictors) -> int:
    if isinstance(rows, tuple):
        return int(rows[0])
    return len(rows[0] if isinstance(rows, list) else rows)


def as_new_weights(
    sample_weight: ArrayLike | None, X: object, rows: Predictors
) -> NDArray[Any] | None:
    """Return the weights of rows that are to be predicted, which may be one number for all."""
    if isinstance(sample_weight, int | float | np.number):
        return np.full(count_rows(rows), sample_weight, float)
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
    return as_array(values.toarray() if is_sparse(values) else values, name)


def as_predictors(X: Matrix) -> Predictors:
    """Return X as an array, a list of columns, or the compressed parts of a sparse matrix."""
    matrix: Any = X
    if type(X) is np.ndarray:
        return as_array(X, "X")
    if type(matrix) is Reduced:
        return {"parts": matrix.parts, "are_classes": matrix.are_classes, "ask": matrix.ask}
    if frame := as_frame(X):
        if not _is_sparse_frame(frame):
            return as_columns(frame, "X")
        matrix = frame.native[[frame.labels[name] for name in frame.names]]
        if len(dtypes := set(matrix.dtypes)) > 1:  # Booleans beside numbers would become objects.
            matrix = matrix.astype(type(dtypes.pop())(float, 0.0))
        matrix = matrix.sparse.to_coo()
    elif not is_sparse(X):
        return as_array(matrix, "X")
    if matrix.ndim > 2:
        raise ValueError(f"X must have one or two dimensions, but has shape {matrix.shape}.")
    if matrix.ndim == 1:
        matrix = matrix.reshape((-1, 1))
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsc()
    parts = (as_array(part, "X") for part in (matrix.indptr, matrix.indices, matrix.data))
    return (*matrix.shape, matrix.format == "csr", *parts)


def _is_sparse_frame(frame: Frame) -> bool:
    """Whether this is a pandas frame that stores only its non-zeros."""
    if frame.library != "pandas" or not frame.names:
        return False
    dtypes = frame.dtypes
    if not frame.is_whole:
        by_name = dict(zip(frame.all_names, dtypes, strict=True))
        dtypes = [by_name[name] for name in frame.names]
    return all(str(getattr(dtype, "fill_value", "")) in ("0", "0.0", "False") for dtype in dtypes)
