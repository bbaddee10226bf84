"""The lasso and the elastic net, with the penalty chosen by cross-validation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from snapline._arrays import as_number_or_vector
from snapline._calls import model
from snapline._elastic_net import MAX_ITER, TOL, ElasticNetFit, l1_settings
from snapline._extension import native
from snapline._folds import CrossValidation, Rule, as_folds, is_one_standard_error
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._paths import Curves, ElasticNetPath

if TYPE_CHECKING:
    from snapline._snapline_baseline import L1Settings, Outcome


class ElasticNetCvFit(ElasticNetFit, Curves, shown=("alpha", "l1_ratio", "converged")):
    """The `ElasticNetFit` on all rows at the chosen ``alpha`` and ``l1_ratio``, with `Curves`.

    The error is the weighted mean square.

    Attributes:
        path: The fits on all rows along ``alphas``.
    """

    path: ElasticNetPath


@model
def elastic_net_cv(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    l1_ratio: float | ArrayLike = 0.5,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    cv: CrossValidation = native.FOLDS,
    rule: Rule = "min",
    random_state: int = 0,
    groups: ArrayLike | None = None,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> ElasticNetCvFit:
    """Fit `elastic_net` at the alpha that predicts held-out rows best.

    The grid comes from all rows, as in `elastic_net_path`, which has the other arguments. Centring
    and standardising are redone in each fold.

    Args:
        l1_ratio: One ratio, or several, each with a grid of its own. The one with the least error
            is chosen, and then the rule applies.
        cv: A number of shuffled folds, a scikit-learn splitter, or (train, test) pairs of row
            numbers or masks.
        rule: "min" takes ``alpha_min``, and "1se" takes ``alpha_1se``.
        random_state: The seed of the shuffle, which is that of scikit-learn's ``KFold``.
        groups: Passed on to a splitter, such as ``GroupKFold``.
    """
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    outcome = _validate(
        X, y, sample_weight, settings, l1_ratio, alphas, eps, cv, rule, random_state, groups
    )
    return ElasticNetCvFit._from_native(outcome, X)


@model
def lasso_cv(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    cv: CrossValidation = native.FOLDS,
    rule: Rule = "min",
    random_state: int = 0,
    groups: ArrayLike | None = None,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> ElasticNetCvFit:
    """Fit `lasso` at the best alpha. This is `elastic_net_cv` with ``l1_ratio=1``."""
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    outcome = _validate(
        X, y, sample_weight, settings, 1.0, alphas, eps, cv, rule, random_state, groups
    )
    return ElasticNetCvFit._from_native(outcome, X)


def _validate(
    X: Matrix,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    settings: L1Settings,
    l1_ratio: float | ArrayLike,
    alphas: int | ArrayLike,
    eps: float,
    cv: CrossValidation,
    rule: Rule,
    random_state: int,
    groups: ArrayLike | None,
) -> Outcome:
    call = as_call(X, y, sample_weight)
    fields, raised = native.elastic_net_cv(
        call,
        settings,
        as_number_or_vector(alphas, "alphas"),
        eps,
        as_number_or_vector(l1_ratio, "l1_ratio"),
        as_folds(cv, X, y, groups, rows=len(call[1])),
        random_state,
        is_one_standard_error(rule),
    )
    fields["path"] = ElasticNetPath._from_fields(fields["path"])
    return fields, raised
