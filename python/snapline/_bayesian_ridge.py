"""Ridge regression as a Gaussian posterior."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._inputs import Matrix, as_call, as_new_weights
from snapline._missing import Missing
from snapline._result import Floats, LinearFit, lazy


class BayesianRidgeFit(LinearFit, shown=("noise_variance", "prior_variance")):
    """The result of `bayesian_ridge`: a `LinearFit` whose ``coef`` is the mean of the posterior.

    Attributes:
        noise_variance, prior_variance: As given, or as the evidence chose them.
        alpha, df: Their ratio, at which `ridge` gives the same fit, and its degrees of freedom.
        log_evidence: The logarithm of the density of y, given X and the two variances.
    """

    noise_variance: float
    prior_variance: float
    alpha: float
    df: float
    log_evidence: float
    retained: dict[str, Any]

    @lazy
    def cov(self) -> Floats:
        """The covariance of the posterior of ``coef``, (p, p)."""
        return native.posterior_covariance(vars(self), get_num_threads())

    @by_row
    def predict_std(self, X: Matrix, *, sample_weight: ArrayLike | None = None) -> Floats:
        """Return the standard deviation of a new observation at each row, noise included.

        Args:
            sample_weight: The weight of each new observation; 1 by default.
        """
        rows = self._new_rows(X, self.coef.shape[-1])
        weights = as_new_weights(sample_weight, X, rows)
        return native.posterior_spreads(vars(self), rows, weights, get_num_threads())

    def sample(
        self, size: int = 1, *, random_state: int | np.random.Generator | None = None
    ) -> Floats:
        """Return draws of ``coef`` from the posterior, (size, p).

        Args:
            random_state: A seed or a NumPy generator. By default, each call gives new draws.
        """
        if not hasattr(size, "__index__"):
            raise TypeError(f"size must be an integer, not {type(size).__name__}.")
        if size < 0:
            raise ValueError(f"size must be at least 0, but is {size}.")
        shape = operator.index(size), self.coef.shape[-1]
        normals = np.random.default_rng(random_state).standard_normal(shape)
        return native.posterior_draws(vars(self), normals, get_num_threads()).T


@model
def bayesian_ridge(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    noise_variance: float | None = None,
    prior_variance: float | None = None,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> BayesianRidgeFit:
    """Find the posterior for normal noise, and independent normal priors of mean zero.

    A variance that is left out maximises the evidence. The variances have no priors of their own,
    so nothing depends on the units of y.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,).
        noise_variance: That of a row of weight 1.
        prior_variance: That of each coefficient.
        standardize: Whether the prior is on each coefficient times its column's standard deviation.
        fit_intercept: Whether to fit an intercept, which has a flat prior.
        sample_weight: A non-negative precision for each row.
        missing: "drop" skips the rows that have a NaN or a null.
    """
    call = as_call(X, y, sample_weight)
    outcome = native.bayesian_ridge(
        call, fit_intercept, standardize, noise_variance, prior_variance
    )
    return BayesianRidgeFit._from_native(outcome, X)
