# The builds for the other instruction levels have the same interface.
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# An array, a list of columns, or if sparse (rows, columns, by_rows, starts, indices, values).
# A dictionary stands for moments.
Predictors: TypeAlias = NDArray[Any] | list[NDArray[Any]] | tuple[Any, ...] | dict[str, Any]
# X, y, the weights, and the number of threads.
Call: TypeAlias = tuple[Predictors, NDArray[Any], NDArray[Any] | None, int]
# fit_intercept, method, positive, tol, max_iter.
LeastSquaresSettings: TypeAlias = tuple[bool, str, bool, float, int]
# fit_intercept, standardize, positive, penalty_factor, tol, max_iter.
L1Settings: TypeAlias = tuple[bool, bool, bool, NDArray[Any] | None, float, int]
# fit_intercept, standardize, multiclass, class_weight or True for balanced, offset,
# penalty_factor, tol, max_iter.
LogisticSettings: TypeAlias = tuple[
    bool,
    bool,
    str,
    NDArray[Any] | bool | None,
    NDArray[Any] | None,
    NDArray[Any] | None,
    float,
    int,
]
# A count, or each fold's training and test rows.
Folds: TypeAlias = int | list[tuple[NDArray[Any], NDArray[Any]]]
# The result's fields, and its warnings as (code, message).
Outcome: TypeAlias = tuple[dict[str, Any], list[tuple[str, str]]]

VERSION: str
COMPILER: str
EIGEN_VERSION: str
OLS_TOL: float
OLS_MAX_ITER: int
ELASTIC_NET_TOL: float
ELASTIC_NET_MAX_ITER: int
BRIDGE_TOL: float
BRIDGE_MAX_ITER: int
SUBSET_TIME_LIMIT: float
LOGISTIC_TOL: float
LOGISTIC_MAX_ITER: int
ALPHAS: int
EPS: float
FOLDS: int
DLS_TOL: float
DLS_MAX_ITER: int

Floats: TypeAlias = NDArray[np.float64]
# The fields of a result.
Fields: TypeAlias = dict[str, Any]

class Inference:
    def degrees_of_freedom(self) -> int: ...
    def standard_errors(self) -> Floats: ...
    def intercept_errors(self) -> Floats: ...
    def t_values(self) -> Floats: ...
    def covariance(self, target: int, threads: int, /) -> Floats: ...
    def f_statistic(self, threads: int, /) -> Floats: ...
    def condition_number(self, threads: int, /) -> float: ...
    def prediction_errors(
        self, X: Predictors, of_mean: bool, weights: NDArray[Any] | None, threads: int, /
    ) -> Floats: ...
    def test(
        self, contrasts: NDArray[Any], values: NDArray[Any], threads: int, /
    ) -> tuple[Floats, Floats, Floats, Floats]: ...

class RidgeAnalysis:
    df: float
    def singular_values(self) -> Floats: ...
    def shrinkage(self) -> Floats: ...
    def sigma(self) -> Floats: ...
    def covariance(self, target: int, threads: int, /) -> Floats: ...
    def bias(self, true_coef: NDArray[Any], threads: int, /) -> Floats: ...

def ols(
    call: Call,
    settings: LeastSquaresSettings,
    cov: str,
    lags: int | None,
    cluster: NDArray[Any] | None,
    step_size: float | None,
    /,
) -> Outcome: ...
def bridge(
    call: Call,
    fit_intercept: bool,
    standardize: bool,
    alpha: float,
    q: float,
    init: NDArray[Any] | None,
    tol: float,
    max_iter: int,
    /,
) -> Outcome: ...
def best_subset(
    call: Call,
    fit_intercept: bool,
    size: int | None,
    max_size: int | None,
    criterion: str | None,
    alpha: float | None,
    include: list[Any],
    time_limit: float | None,
    /,
) -> Outcome: ...
def ols_statistics(fit: Fields, /) -> Fields: ...
def ols_inference(fit: Fields, threads: int, /) -> Inference: ...
def ols_diagnostics(fit: Fields, call: Call, /) -> Fields: ...
def ridge(
    call: Call,
    settings: LeastSquaresSettings,
    alpha: float | None,
    df: float | None,
    standardize: bool,
    /,
) -> Outcome: ...
def ridge_analysis(fit: Fields, threads: int, /) -> RidgeAnalysis: ...
def ridge_path(
    call: Call, fit_intercept: bool, standardize: bool, alphas: int | NDArray[Any], eps: float, /
) -> Outcome: ...
def ridge_cv(
    call: Call,
    fit_intercept: bool,
    standardize: bool,
    alphas: int | NDArray[Any],
    eps: float,
    cv: str | Folds,
    random_state: int,
    one_standard_error: bool,
    /,
) -> Outcome: ...
def tikhonov(
    call: Call,
    fit_intercept: bool,
    standardize: bool,
    L: NDArray[Any],
    alpha: float | str,
    prior_mean: NDArray[Any] | None,
    /,
) -> Outcome: ...
def difference_operator(size: int, order: int, /) -> Floats: ...
def bayesian_ridge(
    call: Call,
    fit_intercept: bool,
    standardize: bool,
    noise_variance: float | None,
    prior_variance: float | None,
    /,
) -> Outcome: ...
def posterior_covariance(fit: Fields, threads: int, /) -> Floats: ...
def posterior_spreads(
    fit: Fields, X: Predictors, weights: NDArray[Any] | None, threads: int, /
) -> Floats: ...
def posterior_draws(fit: Fields, normals: Floats, threads: int, /) -> Floats: ...
def pca(
    X: Predictors,
    weights: NDArray[Any] | None,
    n_components: float | None,
    standardize: bool,
    threads: int,
    /,
) -> Outcome: ...
def pca_transform(fit: Fields, X: Predictors, threads: int, /) -> Floats: ...
def pca_inverse_transform(fit: Fields, scores: NDArray[Any], threads: int, /) -> Floats: ...
def elastic_net(
    call: Call, settings: L1Settings, alpha: float, l1_ratio: float, init: NDArray[Any] | None, /
) -> Outcome: ...
def lasso(
    call: Call,
    settings: L1Settings,
    alpha: float | None,
    bound: float | None,
    init: NDArray[Any] | None,
    /,
) -> Outcome: ...
def elastic_net_path(
    call: Call, settings: L1Settings, alphas: int | NDArray[Any], eps: float, l1_ratio: float, /
) -> Outcome: ...
def elastic_net_cv(
    call: Call,
    settings: L1Settings,
    alphas: int | NDArray[Any],
    eps: float,
    l1_ratio: float | NDArray[Any],
    cv: Folds,
    random_state: int,
    one_standard_error: bool,
    /,
) -> Outcome: ...
def soft_threshold(values: NDArray[Any], thresholds: NDArray[Any], /) -> Any: ...
def logistic(
    call: Call, settings: LogisticSettings, alpha: float, l1_ratio: float, /
) -> Outcome: ...
def logistic_path(
    call: Call,
    settings: LogisticSettings,
    alphas: int | NDArray[Any],
    eps: float,
    l1_ratio: float,
    /,
) -> Outcome: ...
def logistic_cv(
    call: Call,
    settings: LogisticSettings,
    alphas: int | NDArray[Any],
    eps: float,
    l1_ratio: float | NDArray[Any],
    cv: Folds,
    random_state: int,
    one_standard_error: bool,
    /,
) -> Outcome: ...
def logistic_scores(
    fields: Fields,
    X: Predictors,
    offset: NDArray[Any] | None,
    as_probabilities: bool,
    threads: int,
    /,
) -> Floats: ...
def logistic_inference(fields: Fields, threads: int, /) -> Inference: ...
def logistic_statistics(fields: Fields, /) -> Fields: ...
def online_start(classes: int, alpha: float, fit_intercept: bool, /) -> Fields: ...
def online_update(state: Fields, call: Call, /) -> Fields: ...
def online_result(state: Fields, /) -> Fields: ...
def predict_path(X: Predictors, fields: Fields, threads: int, /) -> NDArray[np.float64]: ...
def tls(
    call: Call,
    fit_intercept: bool,
    method: str,
    exact_columns: list[Any],
    noise_scale: NDArray[Any] | None,
    /,
) -> Outcome: ...
def dls(
    call: Call,
    fit_intercept: bool,
    method: str,
    exact_columns: list[Any],
    tol: float,
    max_iter: int,
    step_size: float | None,
    /,
) -> Outcome: ...
def corrected_inference(fit: Fields, threads: int, /) -> Inference: ...
def corrections(fit: Fields, call: Call, /) -> tuple[Floats, Floats]: ...
def predict_complex(X: Predictors, coef: NDArray[Any], intercept: Any, threads: int, /) -> Any: ...
def predict(
    X: Predictors,
    coef: NDArray[np.float64],
    intercept: float | NDArray[np.float64],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
def lda(
    call: Call,
    priors: NDArray[Any] | None,
    shrinkage: float | str | None,
    n_components: int | None,
    /,
) -> Outcome: ...
def lda_transform(fit: Fields, X: Predictors, threads: int, /) -> NDArray[Any]: ...
def lda_log_odds(fit: Fields, X: Predictors, threads: int, /) -> NDArray[Any]: ...
def lda_probabilities(fit: Fields, X: Predictors, threads: int, /) -> NDArray[Any]: ...
def lda_classes(fit: Fields, X: Predictors, threads: int, /) -> NDArray[Any]: ...
def moments_update(state: Fields, call: Call, /) -> Fields: ...
def moments_merge(left: Fields, right: Fields, threads: int, /) -> Fields: ...
def logistic_answer(question: Fields, call: Call, /) -> Floats: ...

# fit_intercept, alpha, and whether to skip rows that have a NaN.
BatchSettings: TypeAlias = tuple[bool, float, bool]

def grouped_ols(
    call: Call, settings: BatchSettings, groups: NDArray[Any] | None, count: int, /
) -> Fields: ...
def rolling_ols(
    call: Call,
    settings: BatchSettings,
    window: int | None,
    halflife: float | None,
    min_rows: int | None,
    /,
) -> Fields: ...
