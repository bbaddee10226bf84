"""Turns labels of any type, of clusters or of classes, into numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapline._frames import column_labels, refuse_nulls


def as_groups(values: Any, name: str) -> NDArray[np.int64]:
    """Return integers that are equal where the labels are."""
    labels = _as_column(values, name)
    if _are_integers(labels):
        return labels.astype(np.int64, copy=False)
    return _first_rows(labels, name)


def as_classes(values: Any, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the sorted labels, and each row's position among them."""
    labels = _as_column(values, name)
    if not _are_integers(labels):
        numbers, codes = _count_up(_first_rows(labels, name))
        found = np.asarray(labels)[numbers]
        try:
            order = np.argsort(found)
        except TypeError:
            kinds = " and ".join(sorted({type(label).__name__ for label in found}))
            raise TypeError(f"{name} must have labels that can be sorted, not {kinds}.") from None
        return _narrowest(found[order]), np.argsort(order)[codes]
    if labels.size and int(labels.min()) >= 0 and int(labels.max()) <= labels.size:
        numbers, codes = _count_up(labels.astype(np.int64, copy=False))
        return numbers.astype(labels.dtype), codes
    return np.unique(labels, return_inverse=True)


def _count_up(small: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """`np.unique` with its inverse, without the sort, which would take a good part of a fit."""
    is_used = np.bincount(small) > 0
    return np.flatnonzero(is_used), small if is_used.all() else (np.cumsum(is_used) - 1)[small]


def _narrowest(labels: NDArray[Any]) -> NDArray[Any]:
    """Give objects that are all numbers, or all text, the dtype that NumPy would."""
    if labels.dtype != object or len(set(map(type, labels))) != 1 or not np.isscalar(labels[0]):
        return labels
    narrow = np.array(labels.tolist())
    # Integers that no one dtype holds would be rounded.
    return labels if isinstance(labels[0], int) and narrow.dtype.kind == "f" else narrow


def _are_integers(labels: NDArray[Any]) -> bool:
    return type(labels) is np.ndarray and labels.dtype.kind in "biu"


def _as_column(values: Any, name: str) -> NDArray[Any]:
    if len(columns := column_labels(values) or []) == 1:
        values = values[columns[0]]
    refuse_nulls(values, name)
    # In a list, NumPy would unpack tuples, and turn numbers and NaN into text beside any text.
    is_list = isinstance(values, list | tuple)
    labels = np.fromiter(values, object) if is_list else np.asanyarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"{name} must be one column, with a label for each row, but has shape {labels.shape}."
        )
    return labels


def _first_rows(labels: NDArray[Any], name: str) -> NDArray[np.int64]:
    """For each row, the first that has its label."""
    firsts: dict[Any, int] = {}
    try:
        rows = [firsts.setdefault(label, row) for row, label in enumerate(labels.tolist())]
    except TypeError as error:
        raise TypeError(f"{name} must have one label for each row, but has an {error}.") from None
    for label, row in firsts.items():
        if label is None or str(label != label) != "False":  # pandas' NA is neither true nor false.
            raise ValueError(f"{name} has a missing label in row {row}.")
    return np.array(rows, np.int64)
