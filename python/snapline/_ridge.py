"""Ridge regression, and Tikhonov's generalisation of it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from snapline._arrays import as_array, as_vector
from snapline._calls import model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._frames import column_names, in_column_order, in_fitted_order
from snapline._inputs import Matrix, as_call, as_dense
from snapline._missing import Missing
from snapline._result import Floats, LinearFit, PerTarget, lazy

if TYPE_CHECKING:
    from snapline._snapline_baseline import RidgeAnalysis


class RidgeFit(LinearFit, shown=("alpha",)):
    """The result of `ridge` or `tikhonov`: a `LinearFit`, with `alpha`, and more on first use.

    Under ``positive``, on complex data, and on a sparse X of over 2,000 columns, asking for more
    raises `NotAvailableError`. A ridge fit with more columns than rows has no `cov` or `bias`.
    """

    alpha: float
    retained: dict[str, Any] | None

    @lazy
    def _analysis(self) -> RidgeAnalysis:
        return native.ridge_analysis(vars(self), get_num_threads())

    @property
    def df(self) -> float:
        """The effective degrees of freedom, without the intercept's: the sum of `shrinkage`."""
        return self._analysis.df

    @lazy
    def singular_values(self) -> Floats:
        """Of the centred, weighted and, if asked, standardised X, descending.

        Those of `tikhonov` are generalised: how far X stretches a direction, over how far L does.
        """
        return self._analysis.singular_values()

    @lazy
    def shrinkage(self) -> Floats:
        """The share of least squares that is kept along each: ``s^2 / (s^2 + alpha)``."""
        return self._analysis.shrinkage()

    @lazy
    def sigma(self) -> PerTarget:
        """The noise at a weight of 1: the root of RSS / (n_samples - df - 1 for an intercept)."""
        return self._by_target(self._analysis.sigma())

    @lazy
    def cov(self) -> Floats:
        """The sampling covariance of ``coef`` for noise of that size. It leaves out the bias."""
        return self._stack_targets(self._analysis.covariance)

    def bias(self, true_coef: ArrayLike) -> Floats:
        """Return the expected ``coef`` less ``true_coef``, if that is the truth."""
        truth = as_array(in_column_order(true_coef, self.feature_names, "true_coef"), "true_coef")
        return self._analysis.bias(truth, get_num_threads()).T


@model
def ridge(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alpha: float | None = None,
    df: float | None = None,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd"] = "auto",
    tol: float = native.OLS_TOL,
    max_iter: int = native.OLS_MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> RidgeFit:
    """Minimise ``RSS + alpha * |coef|^2``.

    Args:
        X: The predictors, (n, p), dense or sparse, real or complex. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,), or several, (n, k).
        alpha: The weight of the penalty; 0 gives `ols`. It is 1 if neither it nor ``df`` is given.
        df: The effective degrees of freedom to leave, up to the rank of X. The result has the
            ``alpha`` that does so.
        standardize: Whether to penalise each coefficient times its column's standard deviation.
            The result is still in the units of the data.
        positive: Whether to keep every coefficient at 0 or above.
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of
            over 2,000 columns it takes conjugate gradients.
        tol, max_iter: When conjugate gradients, or a fit under ``positive``, stop.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate.
    """
    if alpha is not None and df is not None:
        raise ValueError("Pass alpha or df, not both.")
    call = as_call(X, y, sample_weight, may_be_complex=True)
    settings = fit_intercept, method, positive, tol, max_iter
    return RidgeFit._from_native(native.ridge(call, settings, alpha, df, standardize), X)


@model
def tikhonov(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    L: Matrix,
    alpha: float | Literal["gcv"] = 1.0,
    prior_mean: ArrayLike | None = None,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> RidgeFit:
    """Minimise ``RSS + alpha * |L @ (coef - prior_mean)|^2``.

    If a direction is in the null spaces of both X and L, the result is the minimiser of least
    norm, with a `RankWarning`. The other arguments are as in `ridge`.

    Args:
        L: Any matrix of p columns, such as a `difference_operator`. It may be singular.
        alpha: The weight of the penalty, or "gcv" to choose it by generalised cross-validation.
        prior_mean: The coefficients that the fit is drawn towards; zeros by default.
    """
    call = as_call(X, y, sample_weight)
    names = column_names(X)
    operator = np.atleast_2d(as_dense(in_fitted_order(L, names, "L"), "L"))
    if prior_mean is not None:
        prior_mean = as_vector(in_column_order(prior_mean, names, "prior_mean"), "prior_mean")
    outcome = native.tikhonov(call, fit_intercept, standardize, operator, alpha, prior_mean)
    return RidgeFit._from_native(outcome, X)


def difference_operator(size: int, order: int = 1) -> Floats:
    """Return the (size - order, size) matrix that takes differences of neighbours, ``order`` times.

    As the L of `tikhonov`, it smooths: polynomials of a lower degree are not penalised.
    """
    return native.difference_operator(size, order)
