"""The lasso and the elastic net along a grid of alphas."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_number_or_vector
from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._elastic_net import MAX_ITER, TOL, ElasticNetFit, l1_settings
from snapline._extension import native
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import Fit, Path, Result, lazy


class SparsePath(Path[Fit]):
    """A path that stores only the coefficients that are not zero.

    Attributes:
        n_features: The number of columns of X.
        unconverged: The positions of the fits that did not meet ``tol``.
        coef_starts, coef_columns, coef_values: The non-zero coefficients, as in a CSR matrix.
    """

    n_iters: NDArray[np.int64]
    l1_ratio: float
    n_features: int
    unconverged: NDArray[np.int64]
    coef_starts: NDArray[np.int32]
    coef_columns: NDArray[np.int32]
    coef_values: NDArray[np.float64]

    @lazy
    def coefs(self) -> NDArray[np.float64]:
        """The coefficients as a dense array, (alphas, p), which is made on first use."""
        return self._dense(self.coef_starts).reshape(*self.intercepts.shape, self.n_features)

    @property
    def sparse_coefs(self) -> Any:
        """The coefficients as a new `scipy.sparse.csr_array`, (alphas, p)."""
        from scipy.sparse import csr_array  # It takes longer to import than snapline may.

        parts = self.coef_values, self.coef_columns, self.coef_starts
        return csr_array(parts, shape=(self.intercepts.size, self.n_features), copy=True)

    @property
    def df(self) -> NDArray[np.int64]:
        """The number of non-zero coefficients in each fit."""
        return np.diff(self.coef_starts[:: self.intercepts[0].size]).astype(np.int64)

    @property
    def converged(self) -> bool:
        """Whether every fit met ``tol``."""
        return len(self.unconverged) == 0

    def _dense(self, starts: NDArray[np.int32]) -> NDArray[np.float64]:
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        stored = slice(starts[0], starts[-1])
        dense = np.zeros((len(starts) - 1, self.n_features))
        dense[rows, self.coef_columns[stored]] = self.coef_values[stored]
        return dense

    def _solver_fields(self, i: int) -> dict[str, Any]:
        intercept = self.intercepts[i]
        starts = self.coef_starts[i * intercept.size : (i + 1) * intercept.size + 1]
        return {
            "coef": self._dense(starts).reshape(*intercept.shape, self.n_features),
            "converged": i not in self.unconverged,
            "n_iter": int(self.n_iters[i]),
            "l1_ratio": self.l1_ratio,
        }


class Curves(Result):
    """What cross-validation adds to a fit, which has ``converged`` only if every fold's path has.

    Attributes:
        alphas: The grid at the chosen ``l1_ratio``.
        cv_mean, cv_se: The mean over the folds of the test error, and its standard error.
        alpha_min: The alpha of least ``cv_mean``.
        alpha_1se: The largest alpha whose ``cv_mean`` is within one standard error of that.
        l1_ratios: The ratios that were tried.
        alphas_by_ratio, cv_mean_by_ratio, cv_se_by_ratio: A row for each of them.
    """

    alphas: NDArray[np.float64]
    cv_mean: NDArray[np.float64]
    cv_se: NDArray[np.float64]
    alpha_min: float
    alpha_1se: float
    l1_ratios: NDArray[np.float64]
    alphas_by_ratio: NDArray[np.float64]
    cv_mean_by_ratio: NDArray[np.float64]
    cv_se_by_ratio: NDArray[np.float64]


class ElasticNetPath(SparsePath[ElasticNetFit]):
    """The fits at descending alphas. ``path[i]`` is one of them, as an `ElasticNetFit`.

    Attributes:
        alphas, intercepts, rss, r2, duality_gaps, n_iters: A value for each fit.
        l1_ratio, n_samples, feature_names: As in each fit.
    """

    duality_gaps: NDArray[np.float64]

    _shown = ("alphas", "df", "l1_ratio", "converged")

    @by_row
    def predict(self, X: Matrix) -> NDArray[np.float64]:
        """Return the predictions of every fit, (rows, alphas)."""
        return native.predict_path(
            self._new_rows(X, self.n_features), vars(self), get_num_threads()
        )

    def _fit_at(self, i: int) -> ElasticNetFit:
        own = {"method": "coordinate_descent", "duality_gap": float(self.duality_gaps[i])}
        return ElasticNetFit._frozen(self._common_fields(i) | self._solver_fields(i) | own)


@model
def elastic_net_path(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    l1_ratio: float = 0.5,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> ElasticNetPath:
    """Fit `elastic_net` to one target at every alpha of a grid, which is never cut short.

    The other arguments are described there; ``tol`` and ``max_iter`` hold at each alpha.

    Args:
        alphas: The values, which are sorted, or a count. That many are spaced evenly in their
            logarithms, from the least alpha that leaves out every penalised column. With
            ``l1_ratio=0`` there is none, and the grid is that of 0.001.
        eps: With a count, the last alpha over the first.
        progress: Whether to show a bar. By default, on a terminal or in a notebook, after 2 s.
    """
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    grid = as_number_or_vector(alphas, "alphas")
    outcome = native.elastic_net_path(call, settings, grid, eps, l1_ratio)
    return ElasticNetPath._from_native(outcome, X)


@model
def lasso_path(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> ElasticNetPath:
    """Fit `lasso` at every alpha of a grid. This is `elastic_net_path` with ``l1_ratio=1``."""
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    grid = as_number_or_vector(alphas, "alphas")
    return ElasticNetPath._from_native(native.elastic_net_path(call, settings, grid, eps, 1.0), X)
