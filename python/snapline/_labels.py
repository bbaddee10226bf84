"""Turns labels of any type, of clusters or of classes, into numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapline._arrays import as_vector, is_missing
from snapline._errors import DROP_OR_FILL, bad_value
from snapline._frames import as_frame, as_series


def as_groups(values: Any, name: str) -> NDArray[np.int64]:
    """Return integers that are equal where the labels are."""
    labels = _as_column(values, name)
    if _are_integers(labels):
        return labels.astype(np.int64, copy=False)
    return _first_rows(labels, name)


def as_classes(values: Any, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the sorted labels, which are read-only, and each row's position among them."""
    classes, positions = _sort_out(_as_column(values, name), name)
    classes.flags.writeable = False
    return classes, positions


def in_class_order(
    values: Any, classes: NDArray[Any], name: str, default: float | None = None
) -> NDArray[Any]:
    """Look up a mapping or a pandas series by label, unless the series' index just counts.

    With a default, classes may be left out, unless another label suggests a misspelling.
    """
    if not isinstance(values, Mapping) and not hasattr(values, "iloc"):
        return as_vector(values, name)
    missing = [label for label in classes if label not in values]
    if missing and hasattr(values, "iloc") and list(values.index) == list(range(len(values))):
        return as_vector(values, name)
    if missing and default is None:
        raise ValueError(f"{name} is by label, but lacks {missing[0]}.")
    if missing and len(values) + len(missing) > len(classes):
        raise ValueError(f"{name} lacks the class {missing[0]}, and has a label that y does not.")
    by_label: Any = getattr(values, "loc", values)
    ordered: Any = [by_label[label] if label in values else default for label in classes]
    return as_vector(ordered, name)


def _sort_out(labels: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    is_plain = type(labels) is np.ndarray and labels.size > 0 and labels.dtype.kind in "biufSU"
    if is_plain and (found := _as_two_classes(labels)):
        return found
    if is_plain and labels.dtype.kind == "f" and np.abs(labels).max() <= labels.size:
        whole = labels.astype(np.int64)
        if (whole == labels).all():
            classes, positions = _sort_out(whole, name)
            return classes.astype(labels.dtype), positions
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


def _as_two_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The usual case takes only two comparisons of each label."""
    differs = labels != labels[0]
    other = differs.argmax()
    is_other = labels == labels[other]
    if other == 0 or is_other.tobytes() != differs.tobytes():
        return None
    if labels[0] < labels[other]:
        return labels.take([0, other]), differs.view(np.uint8)
    return labels.take([other, 0]), (~differs).view(np.uint8)


def _count_up(small: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """`np.unique` with its inverse, without the sort, which would take a good part of a fit."""
    is_used = np.bincount(small) > 0
    return np.flatnonzero(is_used), small if is_used.all() else (np.cumsum(is_used) - 1)[small]


def _narrowest(labels: NDArray[Any]) -> NDArray[Any]:
    """Give objects that are all numbers, or all text, the dtype that NumPy would."""
    if labels.dtype != object or len(set(map(type, labels))) != 1 or not np.isscalar(labels[0]):
        return labels
    narrow = np.array(labels.tolist())
    # Integers that no one dtype holds would be rounded, and text would lose trailing nulls.
    is_rounded = isinstance(labels[0], int) and narrow.dtype.kind == "f"
    is_cut = narrow.dtype.kind in "SU" and narrow.tolist() != labels.tolist()
    return labels if is_rounded or is_cut else narrow


def _are_integers(labels: NDArray[Any]) -> bool:
    return type(labels) is np.ndarray and labels.dtype.kind in "biu"


def _as_column(values: Any, name: str) -> NDArray[Any]:
    if frame := as_frame(values, name):
        values = frame.column(frame.names[0]) if len(frame.names) == 1 else frame.native
    # NumPy would fill in the nulls of a dictionary-encoded Arrow column with other rows' values.
    series = as_series(values) if hasattr(values, "null_count") else None
    if series is not None and series.null_count():
        raise _missing_label(name, int(series.is_null().to_numpy().argmax()))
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
        if is_missing(label):
            raise _missing_label(name, row)
    return np.array(rows, np.int64)


def _missing_label(name: str, row: int) -> ValueError:
    return bad_value(f"{name} has a missing label in row {row}. {DROP_OR_FILL}", name, row)
