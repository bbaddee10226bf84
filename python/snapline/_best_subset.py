"""The best subset of the columns."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._calls import model
from snapline._extension import native
from snapline._frames import Columns, as_positions
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import Floats, LinearFit


class BestSubsetFit(LinearFit, shown=("support", "proven")):
    """The result of `best_subset`: a `LinearFit` whose `coef` is zero outside the support.

    Attributes:
        support: The positions of the chosen columns, ascending.
        supports, rss_by_size: The best columns of each size from 0, and their RSS. Sizes that are
            too small for ``include`` have None and infinity.
        criterion, alpha: What weighs RSS against size; one of them is None.
        criterion_by_size: Its value at each size, or with alpha, the objective's.
        proven: Whether no other subset has a lower RSS, beyond rounding, at any of the sizes.
            If not, these are only the best that were found.
    """

    support: NDArray[np.intp]
    supports: tuple[NDArray[np.intp] | None, ...]
    rss_by_size: Floats
    criterion: str | None
    alpha: float | None
    criterion_by_size: Floats
    proven: bool


@model
def best_subset(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    size: int | None = None,
    max_size: int | None = None,
    criterion: Literal["bic", "aic", "cp", "bicc", "ebic"] | None = None,
    alpha: float | None = None,
    include: Columns = (),
    time_limit: float | None = native.SUBSET_TIME_LIMIT,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> BestSubsetFit:
    """Find the columns of least RSS for each size, choose a size, and fit least squares to it.

    Branch and bound proves each subset the best. Where that is out of reach, the result is the best
    that a search with swaps finds, with ``proven=False`` and a `ConvergenceWarning`.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,).
        size: How many columns to choose.
        max_size: The largest size to search. By default it is p if there are more rows than
            columns, and otherwise n / log(p + 1). But with ``size`` and a wide X, or p > 40,
            it is ``size``.
        criterion: What chooses the size if neither ``size`` nor ``alpha`` does. By default it is
            "bic" if n >= 2 p. BIC fits noise with fewer rows, so it is then "bicc", corrected for
            small samples, or if n <= p "ebic", which allows for the number of subsets.
        alpha: Chooses the size that minimises ``RSS / 2n + alpha * size``.
        include: The positions or names of columns that are in every subset. They count to its size.
        time_limit: The seconds after which the search gives up, or None for no limit.
        fit_intercept: Whether to fit an intercept, which does not count to the size.
        sample_weight: A non-negative weight for each row.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show a bar. By default, on a terminal or in a notebook, after 2 s.
    """
    call, forced = as_call(X, y, sample_weight), as_positions(include, X, "include")
    choice = size, max_size, criterion, alpha
    outcome = native.best_subset(call, fit_intercept, *choice, forced, time_limit)
    return BestSubsetFit._from_native(outcome, X)
