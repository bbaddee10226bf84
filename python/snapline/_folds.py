"""Turns the ways to ask for cross-validation into what the extension takes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_array
from snapline._frames import as_frame, require_aligned

if TYPE_CHECKING:
    from snapline._snapline_baseline import Folds


class Splitter(Protocol):
    """One of scikit-learn's splitters."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[Any]: ...


CrossValidation: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
Rule: TypeAlias = Literal["min", "1se"]


def as_folds(cv: CrossValidation | str, X: object, y: object, groups: Any, rows: int) -> "Folds":
    """Return a count as it is, and anything else as a list of (train, test) row numbers."""
    if isinstance(cv, type):
        raise TypeError(f"cv must be a splitter, not its class: pass {cv.__name__}().")
    is_splitter = hasattr(cv, "split") and not isinstance(cv, str | bytes)
    if groups is not None:
        if not is_splitter:
            raise ValueError("groups is for a splitter that uses it, such as cv=GroupKFold().")
        if np.shape(groups)[:1] != (rows,):
            raise ValueError(f"groups has shape {np.shape(groups)}, but there are {rows} rows.")
        require_aligned({"X": X, "y": y, "groups": groups})
    if isinstance(cv, int | np.integer):
        return int(cv)
    splits: Any = cv
    if is_splitter:
        X, y = _for_splitter(X), _for_splitter(y)
        splits = splits.split(X, y) if groups is None else splits.split(X, y, groups)
    if not isinstance(splits, Iterable) or isinstance(splits, str | bytes):
        raise TypeError(f"cv must be a count, a splitter or (train, test) pairs, not {cv!r:.40}.")

    def as_row_numbers(part: ArrayLike, fold: int) -> NDArray[Any]:
        array = np.asarray(part)
        if array.dtype == bool and array.shape == (rows,):
            require_aligned({"X": X, "y": y, f"a mask in fold {fold} of cv": part})
            return np.flatnonzero(array)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise TypeError(
                f"cv must give row numbers, or a mask of {rows} booleans, but fold {fold} has "
                f"{array.dtype} values of shape {array.shape}."
            )
        return array

    folds = []
    for fold, split in enumerate(splits):
        if not hasattr(split, "__len__") or len(split) != 2:
            raise TypeError(
                f"cv must give (train, test) pairs, but fold {fold} is not one. "
                "For a single split, pass [(train, test)]."
            )
        train, test = (as_row_numbers(part, fold) for part in split)
        folds.append((train, test))
    return folds


def without_rows(cv: Any, kept: NDArray[np.bool_], X: object, y: object) -> Any:
    """Renumber listed folds, which refer to the input, for the rows that are kept."""
    if hasattr(cv, "split") or not isinstance(cv, Iterable):
        return cv
    dropped = np.flatnonzero(~kept)

    def renumbered(rows: NDArray[Any]) -> NDArray[Any]:
        if len(beyond := rows[(rows < 0) | (rows >= len(kept))]):
            raise ValueError(f"cv has the row {beyond[0]}, but X has {len(kept)} rows.")
        rows = rows[~np.isin(rows, dropped)].astype(np.int64)
        return np.asarray(rows - np.searchsorted(dropped, rows))

    folds: Any = as_folds(cv, X, y, None, len(kept))
    return [(renumbered(train), renumbered(test)) for train, test in folds]


def _for_splitter(values: object) -> object:
    if (frame := as_frame(values)) is None:
        return values
    return frame.native if frame.library else as_array(frame, "X")


def is_one_standard_error(rule: Rule) -> bool:
    if not isinstance(rule, str) or rule not in ("min", "1se"):
        raise ValueError(f'rule must be "min" or "1se", but is {rule!r:.40}.')
    return rule == "1se"
