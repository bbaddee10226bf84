"""The best subset of the columns."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._extension import native
from snapline._frames import Columns, as_positions
from snapline._inputs import Matrix, as_call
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


def best_subset(
    X: Matrix,
    y: ArrayLike,
    *,
    size: int | None = None,
    max_size: int | None = None,
    criterion: Literal["bic", "aic", "cp", "ebic"] | None = None,
    alpha: float | None = None,
    include: Columns = (),
    time_limit: float | None = native.SUBSET_TIME_LIMIT,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
) -> BestSubsetFit:
    """Find the columns of least RSS for each size, choose a size, and fit least squares to it.

    Branch and bound proves each subset the best. Where that is out of reach, the result is the best
    that a search with swaps finds, with ``proven=False`` and a `ConvergenceWarning`.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
        y: The target, (n,).
        size: How many columns to choose.
        max_size: The largest size to search. By default it is p if there are more rows than
            columns, and otherwise n / log(p). But with ``size`` and a wide X, or over 40 columns,
            it is ``size``.
        criterion: What chooses the size if neither ``size`` nor ``alpha`` does. By default it is
            "bic" if there are more rows than columns. Otherwise it is "ebic", the extended BIC,
            which allows for how well the best of very many subsets fits noise.
        alpha: Chooses the size that minimises ``RSS / 2n + alpha * size``.
        include: The positions or names of columns that are in every subset. They count to its size.
        time_limit: The seconds after which the search gives up, or None for no limit.
        fit_intercept: Whether to fit an intercept, which does not count to the size.
        sample_weight: A non-negative weight for each row.
    """
    call, forced = as_call(X, y, sample_weight), as_positions(include, X, "include")
    choice = size, max_size, criterion, alpha
    outcome = native.best_subset(call, fit_intercept, *choice, forced, time_limit)
    return BestSubsetFit._from_native(outcome, X)
