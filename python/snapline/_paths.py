"""The lasso and the elastic net along a grid of alphas."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._config import get_num_threads
from snapline._elastic_net import MAX_ITER, TOL, ElasticNetFit, l1_settings
from snapline._extension import native
from snapline._inputs import Matrix, as_call, as_number_or_vector
from snapline._result import Path, lazy


class ElasticNetPath(Path[ElasticNetFit]):
    """The fits at descending alphas. ``path[i]`` is one of them, as an `ElasticNetFit`.

    Attributes:
        alphas, intercepts, rss, r2, duality_gaps, n_iters: A value for each fit.
        l1_ratio, n_samples, feature_names: As in each fit.
        n_features: The number of columns of X.
        unconverged: The positions of the fits whose gaps did not meet ``tol``.
        coef_starts, coef_columns, coef_values: The non-zero coefficients, as in a CSR matrix.
    """

    duality_gaps: NDArray[np.float64]
    n_iters: NDArray[np.int64]
    l1_ratio: float
    n_features: int
    unconverged: NDArray[np.int64]
    coef_starts: NDArray[np.int32]
    coef_columns: NDArray[np.int32]
    coef_values: NDArray[np.float64]

    _shown = ("alphas", "df", "l1_ratio", "converged")

    @lazy
    def coefs(self) -> NDArray[np.float64]:
        """The coefficients as a dense array, (alphas, p), which is made on first use."""
        coefs = np.zeros((len(self), self.n_features))
        coefs[np.repeat(np.arange(len(self)), self.df), self.coef_columns] = self.coef_values
        return coefs

    @property
    def sparse_coefs(self) -> Any:
        """The coefficients as a new `scipy.sparse.csr_array`, (alphas, p)."""
        from scipy.sparse import csr_array  # It takes longer to import than snapline may.

        parts = self.coef_values, self.coef_columns, self.coef_starts
        return csr_array(parts, shape=(len(self), self.n_features), copy=True)

    @property
    def df(self) -> NDArray[np.int64]:
        """The number of non-zero coefficients in each fit."""
        return np.diff(self.coef_starts).astype(np.int64)

    @property
    def converged(self) -> bool:
        """Whether every fit met ``tol``."""
        return len(self.unconverged) == 0

    def predict(self, X: Matrix) -> NDArray[np.float64]:
        """Return the predictions of every fit, (rows, alphas)."""
        rows = self._new_rows(X, self.n_features)
        coefs = self.n_features, self.coef_starts, self.coef_columns, self.coef_values
        return native.predict_path(rows, *coefs, self.intercepts, get_num_threads())

    def _fit_at(self, i: int) -> ElasticNetFit:
        stored = slice(*self.coef_starts[i : i + 2])
        coef = np.zeros(self.n_features)
        coef[self.coef_columns[stored]] = self.coef_values[stored]
        fields = self._common_fields(i) | {
            "coef": coef,
            "method": "coordinate_descent",
            "converged": i not in self.unconverged,
            "n_iter": int(self.n_iters[i]),
            "l1_ratio": self.l1_ratio,
            "duality_gap": float(self.duality_gaps[i]),
        }
        return ElasticNetFit._frozen(fields)


def elastic_net_path(
    X: Matrix,
    y: ArrayLike,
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
) -> ElasticNetPath:
    """Fit `elastic_net` to one target at every alpha of a grid, which is never cut short.

    The other arguments are described there; ``tol`` and ``max_iter`` hold at each alpha.

    Args:
        alphas: The values, which are sorted, or a count. That many are spaced evenly in their
            logarithms, from the least alpha that leaves out every penalised column. With
            ``l1_ratio=0`` there is none, and the grid is that of 0.001.
        eps: With a count, the last alpha over the first.
    """
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    grid = as_number_or_vector(alphas, "alphas")
    outcome = native.elastic_net_path(call, settings, grid, eps, l1_ratio)
    return ElasticNetPath._from_native(outcome, X)


def lasso_path(
    X: Matrix,
    y: ArrayLike,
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
) -> ElasticNetPath:
    """Fit `lasso` at every alpha of a grid. This is `elastic_net_path` with ``l1_ratio=1``."""
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    grid = as_number_or_vector(alphas, "alphas")
    return ElasticNetPath._from_native(native.elastic_net_path(call, settings, grid, eps, 1.0), X)
