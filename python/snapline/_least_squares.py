"""Ordinary least squares and ridge regression."""

from typing import Literal

from numpy.typing import ArrayLike

from snapline._extension import native
from snapline._inputs import as_call
from snapline._result import LinearFit


class OlsFit(LinearFit):
    """The result of `ols`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        rank: The rank of the columns of X, centred if there is an intercept.
    """

    rank: int

    _shown = ("rank",)


class RidgeFit(LinearFit):
    """The result of `ridge`: a `LinearFit`, with `coef`, `intercept` and so on, and `alpha`."""

    alpha: float

    _shown = ("alpha",)


def ols(
    X: ArrayLike,
    y: ArrayLike,
    *,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd"] = "auto",
) -> OlsFit:
    """Minimise the weighted residual sum of squares.

    An ill-conditioned fit is refined to the digits that the data allow. If the columns are
    dependent, the result is the minimiser of least norm, with a `RankWarning` that names them.

    Args:
        X: The predictors, (n, p), of any real dtype and layout. A 1-D X is one column.
        y: The target, (n,), or several, (n, k).
        fit_intercept: Whether to fit an intercept.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate.
    """
    return OlsFit._from_native(native.ols(as_call(X, y, sample_weight), fit_intercept, method), X)


def ridge(
    X: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float = 1.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd"] = "auto",
) -> RidgeFit:
    """Minimise ``RSS + alpha * |coef|^2``.

    Args:
        X: The predictors, (n, p), of any real dtype and layout. A 1-D X is one column.
        y: The target, (n,), or several, (n, k).
        alpha: The weight of the penalty; 0 gives `ols`.
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate.
    """
    outcome = native.ridge(as_call(X, y, sample_weight), alpha, fit_intercept, method)
    return RidgeFit._from_native(outcome, X)
