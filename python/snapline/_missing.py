"""Finds and removes the rows that have missing values, in any container."""

from __future__ import annotations

from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snapline._arrays import any_masked, is_masked_type, is_missing, is_sparse, plain_numbers
from snapline._frames import Frame, as_frame, as_series

Missing: TypeAlias = Literal["raise", "drop"]
Mask: TypeAlias = NDArray[np.bool_]


def incomplete_rows(values: Any, name: str, are_labels: bool = False) -> Mask | None:
    """Return None for what has no rows. The model refuses that, or takes it for all rows."""
    if frame := as_frame(values, name):
        mask = np.zeros(frame.rows, bool)
        for own in frame.names:
            mask |= incomplete_column(frame.column(own))
        return mask
    if is_sparse(values):
        entries = values.tocoo()
        mask = np.zeros(values.shape[0], bool)
        mask[(entries.row if values.ndim == 2 else entries.col)[np.isnan(entries.data)]] = True
        return mask
    if isinstance(values, list | tuple) and are_labels:
        values = np.fromiter(values, object)
    elif isinstance(values, list | tuple):
        values = np.ma.asarray(values) if any_masked(values) else np.array(values, object)
    return incomplete_column(values) if np.shape(values) else None


def incomplete_column(values: Any) -> Mask:
    if (numbers := plain_numbers(values)) is not None:
        values = numbers
    elif (series := as_series(values)) is not None:
        nulls = np.asarray(series.is_null().to_numpy(), bool)
        return nulls | np.isnan(series.to_numpy()) if series.dtype.is_float() else nulls
    array = np.asarray(values)
    if array.dtype.kind in "fcmM":
        gaps = np.isnan(array)
    elif array.dtype.kind in "OT":
        gaps = np.asarray(np.frompyfunc(is_missing, 1, 1)(array.astype(object)), bool)
    else:
        gaps = np.zeros(array.shape, bool)
    if is_masked_type(type(values)):
        gaps |= values.mask
    return np.asarray(gaps.any(axis=tuple(range(1, gaps.ndim))) if gaps.ndim > 1 else gaps)


def keep_rows(values: Any, mask: Mask) -> Any:
    if frame := as_frame(values):
        return frame.filter(mask)
    if (series := as_series(values)) is not None:
        return series[np.flatnonzero(mask)].to_native()
    if isinstance(values, list | tuple):
        return list(compress(values, mask)) or np.empty((0, *np.shape(values)[1:]))
    if is_sparse(values):
        return values.tocsr()[mask]
    return (
        values
        if hasattr(values, "__getitem__") and hasattr(values, "dtype")
        else np.asarray(values)
    )[mask]


def with_gaps(values: NDArray[Any], positions: NDArray[np.intp], rows: int) -> NDArray[Any]:
    """Put results at these positions, with NaN in the other rows, or None among text labels."""
    is_number = values.dtype.kind in "fc" or (
        values.dtype.kind in "iu" and not (np.abs(values) > 2**53).any()
    )
    dtype = values.dtype if values.dtype.kind in "fc" else float if is_number else object
    whole = np.full((rows, *values.shape[1:]), np.nan if is_number else None, dtype)
    whole[positions] = values
    return whole


def emptiest_column(frame: Frame) -> str:
    return max(frame.names, key=lambda name: int(incomplete_column(frame.column(name)).sum()))
