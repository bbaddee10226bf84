"""Ordinary least squares and ridge regression."""

from __future__ import annotations

from typing import Literal

from numpy.typing import ArrayLike

from snapline._extension import native
from snapline._inputs import Matrix, as_call
from snapline._result import LinearFit


class OlsFit(LinearFit, shown=("rank",)):
    """The result of `ols`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        rank: The rank of the columns of X, centred if there is an intercept. It is None if it is
            not known, which happens only on a sparse X of over 2,000 columns.
    """

    rank: int | None


class RidgeFit(LinearFit, shown=("alpha",)):
    """The result of `ridge`: a `LinearFit`, with `coef`, `intercept` and so on, and `alpha`."""

    alpha: float


def ols(
    X: Matrix,
    y: ArrayLike,
    *,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd"] = "auto",
    tol: float = native.OLS_TOL,
    max_iter: int = native.OLS_MAX_ITER,
) -> OlsFit:
    """Minimise the weighted residual sum of squares.

    An ill-conditioned fit is refined to the digits that the data allow. If the columns are
    dependent, the result is the minimiser of least norm, with a `RankWarning` that names them.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
        y: The target, (n,), or several, (n, k).
        positive: Whether to keep every coefficient at 0 or above.
        fit_intercept: Whether to fit an intercept.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of
            over 2,000 columns it takes conjugate gradients.
        tol, max_iter: When conjugate gradients, or a fit under ``positive``, stop.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate.
    """
    settings = fit_intercept, method, positive, tol, max_iter
    return OlsFit._from_native(native.ols(as_call(X, y, sample_weight), settings), X)


def ridge(
    X: Matrix,
    y: ArrayLike,
    *,
    alpha: float = 1.0,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd"] = "auto",
    tol: float = native.OLS_TOL,
    max_iter: int = native.OLS_MAX_ITER,
) -> RidgeFit:
    """Minimise ``RSS + alpha * |coef|^2``.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
        y: The target, (n,), or several, (n, k).
        alpha: The weight of the penalty; 0 gives `ols`.
        standardize: Whether to penalise each coefficient times its column's standard deviation.
            The result is still in the units of the data.
        positive: Whether to keep every coefficient at 0 or above.
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of
            over 2,000 columns it takes conjugate gradients.
        tol, max_iter: When conjugate gradients, or a fit under ``positive``, stop.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate.
    """
    settings = fit_intercept, method, positive, tol, max_iter
    outcome = native.ridge(as_call(X, y, sample_weight), settings, alpha, standardize)
    return RidgeFit._from_native(outcome, X)
