"""Penalised logistic regression along a grid of alphas, and with alpha chosen from one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snapline._arrays import as_number_or_vector
from snapline._calls import classifier
from snapline._extension import native
from snapline._folds import CrossValidation, Rule, as_folds, is_one_standard_error
from snapline._inputs import Matrix
from snapline._logistic import (
    MAX_ITER,
    TOL,
    Classifier,
    ClassWeight,
    LogisticFit,
    Multiclass,
    as_problem,
)
from snapline._missing import Missing
from snapline._paths import Curves, SparsePath
from snapline._result import Floats


class LogisticPath(Classifier, SparsePath[LogisticFit]):
    """The fits at descending alphas. ``path[i]`` is one of them, as a `LogisticFit`.

    With K of three or more classes, `coefs` is (alphas, K, p), ``intercepts`` is (alphas, K), and
    `sparse_coefs` has K rows for each alpha.

    Attributes:
        alphas, intercepts, deviances, n_iters: A value for each fit.
        classes, multiclass, l1_ratio, null_deviance, n_samples, weight_sum: As in each fit.
    """

    deviances: Floats

    rss: Any = property(lambda path: path.deviances, doc="That of each fit: its deviance.")
    r2: Any = property(lambda path: np.array([fit.r2 for fit in path]), doc="That of each fit.")

    _shown = ("classes", "alphas", "df", "l1_ratio", "converged")

    def _shape(self) -> tuple[int, tuple[int, ...]]:
        return self.n_features, (len(self),)

    def _fit_at(self, i: int) -> LogisticFit:
        shared = ("classes", "multiclass", "null_deviance", "n_samples", "weight_sum")
        intercept = self.intercepts[i]
        fields = {name: getattr(self, name) for name in shared} | {
            "intercept": intercept if intercept.ndim else float(intercept),
            "alpha": float(self.alphas[i]),
            "deviance": float(self.deviances[i]),
            "method": "newton",
            "rank": None,
            "retained": None,
        }
        return LogisticFit._frozen(fields | self._origin | self._solver_fields(i))


class LogisticCvFit(LogisticFit, Curves, shown=("classes", "alpha", "l1_ratio", "converged")):
    """The `LogisticFit` on all rows at the chosen ``alpha`` and ``l1_ratio``, with `Curves`.

    The error is the weighted mean log-loss of `predict_proba`.

    Attributes:
        path: The fits on all rows along ``alphas``.
    """

    path: LogisticPath


@classifier
def logistic_path(
    X: Matrix,
    y: ArrayLike,
    *,
    l1_ratio: float = 1.0,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    multiclass: Multiclass = "multinomial",
    class_weight: ClassWeight = None,
    offset: ArrayLike | None = None,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> LogisticPath:
    """Fit `logistic` at every alpha of a grid, which is never cut short.

    The other arguments are described there; ``tol`` and ``max_iter`` hold at each alpha.

    Args:
        alphas, eps: As in `elastic_net_path`.
        progress: Whether to show a bar. By default, on a terminal or in a notebook, after 2 s.
    """
    shared = multiclass, class_weight, offset, penalty_factor, standardize, fit_intercept
    classes, call, settings = as_problem(X, y, sample_weight, *shared, tol, max_iter)
    grid = as_number_or_vector(alphas, "alphas")
    fields, raised = native.logistic_path(call, settings, grid, eps, l1_ratio)
    return LogisticPath._from_native((fields | {"classes": classes}, raised), X)


@classifier
def logistic_cv(
    X: Matrix,
    y: ArrayLike,
    *,
    l1_ratio: float | ArrayLike = 1.0,
    alphas: int | ArrayLike = native.ALPHAS,
    eps: float = native.EPS,
    cv: CrossValidation = native.FOLDS,
    rule: Rule = "min",
    random_state: int = 0,
    groups: ArrayLike | None = None,
    multiclass: Multiclass = "multinomial",
    class_weight: ClassWeight = None,
    offset: ArrayLike | None = None,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = None,
) -> LogisticCvFit:
    """Fit `logistic` at the alpha whose log-loss on held-out rows is least.

    The grid and the class weights come from all rows. Standardising is redone in each fold, whose
    training rows must have every class. The other arguments are those of `logistic_path`.

    Args:
        l1_ratio, cv, rule, random_state, groups: As in `elastic_net_cv`, except that a number of
            folds gives those of scikit-learn's shuffled ``StratifiedKFold``.
    """
    shared = multiclass, class_weight, offset, penalty_factor, standardize, fit_intercept
    classes, call, settings = as_problem(X, y, sample_weight, *shared, tol, max_iter)
    fields, raised = native.logistic_cv(
        call,
        settings,
        as_number_or_vector(alphas, "alphas"),
        eps,
        as_number_or_vector(l1_ratio, "l1_ratio"),
        as_folds(cv, X, call[1], groups, rows=len(call[1])),
        random_state,
        is_one_standard_error(rule),
    )
    path = LogisticPath._from_fields(fields["path"] | {"classes": classes})
    return LogisticCvFit._from_native((fields | {"classes": classes, "path": path}, raised), X)
