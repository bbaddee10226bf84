"""The lasso and the elastic net."""

from numpy.typing import ArrayLike

from snapline._extension import native
from snapline._inputs import as_call
from snapline._result import LinearFit, PerTarget


class ElasticNetFit(LinearFit):
    """The result of `elastic_net` or `lasso`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        alpha, l1_ratio: The penalty.
        duality_gap: A bound on how far the objective is above its minimum, up to rounding.
        converged: Whether the gap of every target met ``tol``.
        n_iter: The most iterations that any target took.
    """

    alpha: float
    l1_ratio: float
    duality_gap: PerTarget
    converged: bool
    n_iter: int

    _shown = ("alpha", "l1_ratio", "converged")


def elastic_net(
    X: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float = 1.0,
    l1_ratio: float = 0.5,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = native.ELASTIC_NET_TOL,
    max_iter: int = native.ELASTIC_NET_MAX_ITER,
) -> ElasticNetFit:
    """Minimise ``RSS / 2n + alpha * (l1_ratio * |coef|_1 + (1 - l1_ratio) * |coef|^2 / 2)``.

    n is the sum of the weights. Coordinate descent finds the support and exact steps finish, so
    the coefficients are usually far more accurate than ``tol``.

    Args:
        X: The predictors, (n, p), of any real dtype and layout. A 1-D X is one column.
        y: The target, (n,), or several, (n, k), each fitted on its own.
        alpha: The weight of the penalty; 0 gives `ols`.
        l1_ratio: The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        tol: The largest duality gap, relative to the objective at zero.
        max_iter: The most sweeps and exact steps for one target. A fit that stops short
            has ``converged=False`` and gives a `ConvergenceWarning`.
    """
    call = as_call(X, y, sample_weight)
    outcome = native.elastic_net(call, alpha, l1_ratio, fit_intercept, tol, max_iter)
    return ElasticNetFit._from_native(outcome, X)


def lasso(
    X: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float = 1.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = native.ELASTIC_NET_TOL,
    max_iter: int = native.ELASTIC_NET_MAX_ITER,
) -> ElasticNetFit:
    """Minimise ``RSS / 2n + alpha * |coef|_1``, where n is the sum of the weights.

    This is `elastic_net` with ``l1_ratio=1``, and the arguments are described there. Columns are
    not standardised, so the penalty bears hardest on those with the smallest spread.
    """
    call = as_call(X, y, sample_weight)
    outcome = native.elastic_net(call, alpha, 1.0, fit_intercept, tol, max_iter)
    return ElasticNetFit._from_native(outcome, X)
