"""The bridge penalty, which is any power of the coefficients."""

from __future__ import annotations

from numpy.typing import ArrayLike

from snapline._calls import model
from snapline._elastic_net import as_start
from snapline._extension import native
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import LinearFit


class BridgeFit(LinearFit, shown=("alpha", "q", "is_global", "converged")):
    """The result of `bridge`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        alpha, q: The penalty.
        is_global: False for q < 1, where the objective is not convex. No change to a single
            coefficient then improves the fit, but a change to several might.
    """

    alpha: float
    q: float
    is_global: bool


@model
def bridge(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alpha: float = 1.0,
    q: float = 1.0,
    standardize: bool = False,
    init: ArrayLike | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = native.BRIDGE_TOL,
    max_iter: int = native.BRIDGE_MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> BridgeFit:
    """Minimise ``RSS / 2n + alpha * sum(|coef| ** q)``, where n is the sum of the weights.

    ``q=1`` is `lasso`, and ``q=2`` is `ridge` with 2n times this alpha. For q < 1 the result is a
    coordinate-wise minimum: the best of those that are reached from zero and from a lasso.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,), or several, (n, k), each fitted on its own.
        alpha: The weight of the penalty; 0 gives `ols`.
        q: The power, above 0. At 1 and below, coefficients can be exactly zero.
        standardize: Whether to penalise each coefficient times its column's standard deviation.
            The result is still in the units of the data.
        init: Coefficients to start from instead. For q < 1 they decide which minimum is found.
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        tol: The most that minimising over one coefficient may move the fitted values, as a share
            of the centred target's norm.
        max_iter: The most sweeps and steps for one target. A fit that stops short has
            ``converged=False`` and gives a `ConvergenceWarning`.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.
    """
    call, start = as_call(X, y, sample_weight), as_start(init, X)
    outcome = native.bridge(call, fit_intercept, standardize, alpha, q, start, tol, max_iter)
    return BridgeFit._from_native(outcome, X)
