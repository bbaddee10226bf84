"""Ordinary least squares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._frames import require_aligned
from snapline._inference import InferredFit
from snapline._inputs import Matrix, as_call
from snapline._labels import as_groups
from snapline._missing import Missing
from snapline._result import Floats, PerTarget, Result, lazy, statistic
from snapline._summary import Summary, summarise_ols

if TYPE_CHECKING:
    from collections.abc import Callable

    from snapline._snapline_baseline import Inference


class Diagnostics(Result):
    """The result of a fit's `diagnostics`. With k targets, the residuals and distances are (n, k).

    Where the leverage is 1, the row fits itself, and only its plain residual is not NaN.

    Attributes:
        leverage: The diagonal of the hat matrix.
        residuals: y less its prediction.
        standardized_residuals: Each over its standard error.
        studentized_residuals: The same with sigma from the other rows, so t distributed.
        cooks_distance: How far the fit would move without the row.
        vif: For each column, 1 / (1 - R^2) on the others; infinite if it depends on them.
        feature_names: As in the fit.
    """

    leverage: Floats
    residuals: Floats
    standardized_residuals: Floats
    studentized_residuals: Floats
    cooks_distance: Floats
    vif: Floats

    _shown = ("leverage", "studentized_residuals", "cooks_distance", "vif")

    def _restored(self, restore: Callable[[Floats], Floats]) -> Diagnostics:
        fields = {
            name: values if name in ("vif", "feature_names") else restore(values)
            for name, values in vars(self).items()
        }
        return Diagnostics._frozen(fields)


class OlsFit(InferredFit, shown=("rank",)):
    """The result of `ols`: a `LinearFit`, with `stderr`, `conf_int`, `summary` and the like.

    Weights are precisions: n below is ``n_samples``, W the sum of the weights, and m the rank plus
    1 for an intercept. Under ``positive``, on complex data, and on a sparse X of over 2,000
    columns, there is no inference, and asking for it raises `NotAvailableError`.

    Attributes:
        rank: The rank of the columns of X, centred if there is an intercept. It is None if it is
            not known, which happens only on a sparse X of over 2,000 columns.
    """

    rank: int | None

    df_resid: int = statistic("df_resid", "n - m.")
    sigma: PerTarget = statistic("sigma", "The root of RSS / (n - m): the noise at a weight of 1.")
    adjusted_r2: PerTarget = statistic("adjusted_r2", "r2, with each sum over its df.")
    log_likelihood: PerTarget = statistic("log_likelihood", "At its maximum, for normal noise.")
    aic: PerTarget = statistic("aic", "2 m - 2 log_likelihood.")
    bic: PerTarget = statistic("bic", "m log(n) - 2 log_likelihood.")
    train_error: PerTarget = statistic("train_error", "RSS / W.")
    expected_test_error: PerTarget = statistic(
        "expected_test_error", "train_error + 2 sigma^2 m / W, for new noise at the same rows."
    )

    def _infer(self) -> Inference:
        return native.ols_inference(vars(self), get_num_threads())

    @lazy
    def _statistics(self) -> dict[str, Any]:
        return native.ols_statistics(vars(self))

    @property
    def cov_type(self) -> str:
        """The kind of covariance that the errors and tests use: ``cov``, or "cluster"."""
        return str((self.retained or {}).get("covariance", "classical"))

    @lazy
    def f_statistic(self) -> PerTarget:
        """Of the test that X explains nothing. NaN if there are too few clusters to test it."""
        return self._by_target(self._inference.f_statistic(get_num_threads()))

    @lazy
    def f_pvalue(self) -> PerTarget:
        """Of that test."""
        return self._by_target(self._upper_tail(np.atleast_1d(self.f_statistic), self.rank or 0))

    @lazy
    def condition_number(self) -> float:
        """Of the centred columns scaled to unit norm; infinite if they are dependent."""
        return self._inference.condition_number(get_num_threads())

    @by_row
    def predict_interval(
        self,
        X: Matrix,
        kind: Literal["observation", "mean"] = "observation",
        level: float = 0.95,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """Return an interval around each prediction, (rows, 2); with k targets, (rows, k, 2).

        It is infinite for a row that breaks a dependence that the fitted columns had.

        Args:
            kind: Whether it is to hold a new observation, or the mean of such.
            level: The share of cases in which it does.
            sample_weight: The weight of each new observation; 1 by default.
        """
        return self._prediction_interval(X, kind, level, sample_weight)

    @by_row
    def diagnostics(
        self, X: Matrix, y: ArrayLike | None = None, *, sample_weight: ArrayLike | None = None
    ) -> Diagnostics:
        """Return the leverage and influence of each row. Pass the data that were fitted.

        After a formula, that is just the frame. Rows that were dropped have NaN.
        """
        fields = native.ols_diagnostics(vars(self), self._as_call(X, y, sample_weight))
        return Diagnostics._from_fields(fields | {"feature_names": self.feature_names})

    def summary(self, level: float = 0.95) -> Summary:
        """Return the table of coefficients and statistics: text, which a notebook shows as HTML."""
        return summarise_ols(self, level)


@model
def ols(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    cov: Literal["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "cluster"] = "classical",
    lags: int | None = None,
    cluster: ArrayLike | None = None,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "cholesky", "qr", "svd", "gradient"] = "auto",
    step_size: float | None = None,
    tol: float = native.OLS_TOL,
    max_iter: int = native.OLS_MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> OlsFit:
    """Minimise the weighted residual sum of squares.

    An ill-conditioned fit is refined to the digits that the data allow. If the columns are
    dependent, the result is the minimiser of least norm, with a `RankWarning` that names them.

    Args:
        X: The predictors, (n, p), dense or sparse, real or complex. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,), or several, (n, k).
        cov: What the standard errors allow for. "HC0" to "HC3": unequal variances, with growing
            small-sample corrections. "HAC": correlation between nearby rows too.
        lags: For "HAC", how many rows apart the errors may be correlated.
        cluster: A label of any type for each row. Errors may be correlated within a cluster.
        positive: Whether to keep every coefficient at 0 or above.
        fit_intercept: Whether to fit an intercept.
        sample_weight: A non-negative weight for each row.
        method: "auto" takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of
            over 2,000 columns it takes conjugate gradients. "gradient" is gradient descent.
        step_size: For "gradient", a fixed step on columns of unit variance. By default it adapts.
        tol, max_iter: When those two, or a fit under ``positive``, stop.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.

    Raises:
        NoSolutionError: If "cholesky" was asked for and would be inaccurate, or if a fixed
            step diverges.
    """
    call = as_call(X, y, sample_weight, may_be_complex=True)
    labels = None
    if cluster is not None:
        require_aligned({"X": X, "y": y, "cluster": cluster})
        labels = as_groups(cluster, "cluster")
    settings = fit_intercept, method, positive, tol, max_iter
    return OlsFit._from_native(native.ols(call, settings, cov, lags, labels, step_size), X)
