"""Many small least squares fits in one call: one for each group, or for each row."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_array
from snapline._calls import batch_model, by_row
from snapline._extension import native
from snapline._frames import require_aligned
from snapline._inputs import Matrix, as_call
from snapline._labels import as_classes
from snapline._missing import Missing, incomplete_rows, keep_rows
from snapline._result import Floats, Result, lazy
from snapline._rows import StackHeight

_STATUSES = np.array(["ok", "too_few_rows", "rank_deficient", "out_of_range"])


class BatchFit(Result):
    """Fits side by side, with a row or a value for each. Those that are not "ok" have NaN.

    Attributes:
        coefs, intercepts, r2: As in `ols`, or with a penalty, `ridge`.
        stderrs, intercept_stderrs: The classical standard errors; None under a penalty, and NaN
            for a fit that has no more rows than parameters.
        n_samples: The number of rows of positive weight.
        status_codes: `status` as numbers, in its order from 0.
    """

    coefs: Floats
    intercepts: Floats
    stderrs: Floats
    intercept_stderrs: Floats
    r2: Floats
    n_samples: NDArray[np.int64]
    status_codes: NDArray[np.uint8]
    alpha: float

    @lazy
    def status(self) -> NDArray[np.str_]:
        """Each is "ok", "too_few_rows", "rank_deficient" or "out_of_range"."""
        return _STATUSES[self.status_codes]

    @property
    def n_ok(self) -> int:
        """The number of fits that are "ok"."""
        return len(self.status_codes) - int(np.count_nonzero(self.status_codes))


class GroupedFit(BatchFit):
    """The result of `grouped_ols`: a `BatchFit` with a fit for each of the sorted ``groups``."""

    groups: NDArray[Any]

    _shown = ("groups", "n_ok", "coefs")

    @by_row
    def predict(self, X: Matrix, groups: ArrayLike | None = None) -> Floats:
        """Return each row's prediction by its group's fit, which is NaN if that is not "ok".

        Args:
            groups: Each row's group. After a formula that named their column, it may be left out.
        """
        if groups is None:
            raise TypeError("groups must be given.")
        require_aligned({"X": X, "groups": groups})
        found, positions = as_classes(groups, "groups")
        numbers = {label: k for k, label in enumerate(self.groups)}
        if unknown := [label for label in found if label not in numbers]:
            raise ValueError(f"groups has {unknown[0]!s:.40}, which the fit never saw.")
        own = np.array([numbers[label] for label in found], np.intp)[positions]
        p = self.coefs.shape[1]
        # This also checks the rows, and names what is wrong with them.
        count = len(native.predict(self._new_rows(X, p), np.zeros(p), np.zeros(1), 1))
        if count != len(own):
            raise ValueError(f"groups has {len(own)} rows, but X has {count}.")
        rows = as_array(X, "X").reshape(count, p)  # type: ignore[arg-type]
        return np.asarray(np.einsum("ij,ij->i", rows, self.coefs[own]) + self.intercepts[own])


class RollingFit(BatchFit):
    """The result of `rolling_ols`: a `BatchFit` with a fit for each row.

    Attributes:
        forecast: Each row's prediction by the fit of the row before, which has not seen it.
    """

    forecast: Floats

    _shown = ("n_ok", "coefs", "forecast")


@batch_model
def grouped_ols(
    X: Matrix,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    alpha: float = 0.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> GroupedFit:
    """Fit `ols` to the rows of each group. One that cannot be fitted gets NaN and a ``status``.

    Args:
        X: The predictors, (n, p), dense. Or a data frame; or a formula, and then y is the frame.
            Or (groups, rows, p), and then y and the weights are (groups, rows).
        y: The target, (n,).
        groups: A label of any type for each row, in any order.
        alpha: The weight of a penalty, as in `ridge`.
        fit_intercept: Whether each group has an intercept.
        sample_weight: A non-negative weight for each row.
        missing: "drop" skips the rows that have a NaN or a null.
    """
    if groups is None:
        raise TypeError("groups must be given, unless X is (groups, rows, columns).")
    require_aligned({"X": X, "y": y, "groups": groups})
    call = as_call(X, y, sample_weight)
    labels, numbers = _numbered(groups, missing)
    fields = native.grouped_ols(
        call, (fit_intercept, alpha, missing == "drop"), numbers, len(labels)
    )
    return GroupedFit._from_fields(fields | {"groups": labels})


def _numbered(groups: Any, missing: Missing) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Return the sorted labels, and each row's position among them, or -1 if it has none."""
    if isinstance(groups, StackHeight):
        labels = np.arange(int(groups))
        labels.flags.writeable = False
        return labels, None
    gaps = incomplete_rows(groups, "groups", are_labels=True) if missing == "drop" else None
    if gaps is None or not gaps.any():
        return as_classes(groups, "groups")
    labels, positions = as_classes(keep_rows(groups, ~gaps), "groups")
    numbers = np.full(len(gaps), -1)
    numbers[~gaps] = positions
    return labels, numbers


@batch_model
def rolling_ols(
    X: Matrix,
    y: ArrayLike,
    *,
    window: int | None = None,
    halflife: float | None = None,
    min_rows: int | None = None,
    alpha: float = 0.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> RollingFit:
    """Fit `ols` at each row, to it and earlier rows. One that leaves the window leaves no trace.

    Args:
        X: The predictors, (n, p), dense. Or a data frame; or a formula, and then y is the frame.
        y: The target, (n,).
        window: How many rows each fit has, its own being the last. By default, all so far.
        halflife: A row's weight halves with each so many later rows.
        min_rows: The fewest rows of positive weight for a fit. By default that is one for each
            parameter, but there is no fit before the first window is complete.
        alpha: The weight of a penalty, as in `ridge`.
        fit_intercept: Whether to fit an intercept.
        sample_weight: A non-negative weight for each row.
        missing: "drop" skips the rows that have a NaN or a null. They keep their place in the
            window and in the result.
    """
    call = as_call(X, y, sample_weight)
    settings = fit_intercept, alpha, missing == "drop"
    return RollingFit._from_fields(native.rolling_ols(call, settings, window, halflife, min_rows))
