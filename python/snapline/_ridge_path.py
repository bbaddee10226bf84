"""Ridge regression along a grid of alphas, and at the best of them."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from snapline._arrays import as_number_or_vector
from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._folds import CrossValidation, Rule, as_folds, is_one_standard_error
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import Floats, Path
from snapline._ridge import RidgeFit


class RidgePath(Path[RidgeFit]):
    """The fits at descending alphas. ``path[i]`` is one of them, as a `RidgeFit`.

    With k targets, ``coefs`` is (alphas, k, p), and the other values of a target are (alphas, k).

    Attributes:
        alphas, df, coefs, intercepts, rss, r2: A value, or a row, for each fit.
        residual_norms: The roots of ``rss``, which stay in range where that does not.
        n_samples, feature_names, method: As in each fit.
    """

    df: Floats
    coefs: Floats
    residual_norms: Floats
    method: str
    retained: dict[str, Any]

    _shown = ("alphas", "df", "method")

    @by_row
    def predict(self, X: Matrix) -> Floats:
        """Return every fit's predictions, (rows, alphas); with k targets, (rows, alphas, k)."""
        p = self.coefs.shape[-1]
        coefs, intercepts = self.coefs.reshape(-1, p), self.intercepts.reshape(-1)
        predictions = native.predict(self._new_rows(X, p), coefs, intercepts, get_num_threads())
        return predictions.reshape(len(predictions), *self.intercepts.shape)

    def _fit_at(self, i: int) -> RidgeFit:
        fields = self._common_fields(i) | {
            "coef": self.coefs[i],
            "method": self.method,
            "converged": True,
            "n_iter": 0,
            "retained": self.retained | {"residual_norms": np.asarray(self.residual_norms[i])},
        }
        return RidgeFit._frozen(fields)


class RidgeCvFit(RidgeFit, shown=("alpha",)):
    """The `RidgeFit` on all rows at the chosen ``alpha``.

    Attributes:
        alphas: The grid.
        cv_mean, cv_se: The weighted test MSE, averaged over any targets, and its standard error:
            over the folds, or over the rows in leave-one-out. GCV has none, so it is 0.
        alpha_min: The alpha of least ``cv_mean``.
        alpha_1se: The largest alpha whose ``cv_mean`` is within one standard error of that.
        path: The fits on all rows along ``alphas``.
    """

    alphas: Floats
    cv_mean: Floats
    cv_se: Floats
    alpha_min: float
    alpha_1se: float
    path: RidgePath


@model
def ridge_path(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> RidgePath:
    """Fit `ridge`, which describes the other arguments, at every alpha, from one decomposition.

    Args:
        alphas: The values, which are sorted, or a count. That many are spaced evenly in their
            logarithms, across the squared singular values of X.
        eps: With a count, the factor by which the grid goes beyond those at each end. It goes lower
            still if the data fit so well that even that would shrink too much.
        progress: Whether to show a bar. By default, on a terminal or in a notebook, after 2 s.
    """
    call = as_call(X, y, sample_weight)
    grid = as_number_or_vector(alphas, "alphas")
    return RidgePath._from_native(native.ridge_path(call, fit_intercept, standardize, grid, eps), X)


@model
def ridge_cv(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    cv: Literal["loo", "gcv"] | CrossValidation = "loo",
    rule: Rule = "min",
    random_state: int = 0,
    groups: ArrayLike | None = None,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> RidgeCvFit:
    """Fit `ridge` at the alpha that predicts held-out rows best, which is one for all targets.

    The grid is that of `ridge_path`. If the least error is at its edge, there is a `GridWarning`,
    unless that edge is least squares, or as good as that in the default grid.

    Args:
        cv: "loo" for exact leave-one-out, or "gcv" for generalised cross-validation; with
            ``standardize``, both keep the deviations of all rows. Or folds, as in `elastic_net_cv`.
            On `Moments` or Dask data, which have no single rows, the default is "gcv".
        rule, random_state, groups: As in `elastic_net_cv`.
    """
    if isinstance(cv, str) and cv not in ("loo", "gcv"):
        raise ValueError(f'cv must be "loo", "gcv" or folds, but is {cv!r:.40}.')
    call = as_call(X, y, sample_weight)
    folds = (
        cv if isinstance(cv, str) and groups is None else as_folds(cv, X, y, groups, len(call[1]))
    )
    grid = as_number_or_vector(alphas, "alphas")
    one_error = is_one_standard_error(rule)
    fields, raised = native.ridge_cv(
        call, fit_intercept, standardize, grid, eps, folds, random_state, one_error
    )
    fields["path"] = RidgePath._from_fields(fields["path"])
    return RidgeCvFit._from_native((fields, raised), X)
