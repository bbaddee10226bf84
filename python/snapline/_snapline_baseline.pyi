# The builds for the other instruction levels have the same interface.
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# An array, or a sparse matrix as (rows, columns, by_rows, starts, indices, values).
Predictors: TypeAlias = NDArray[Any] | tuple[Any, ...]
# X, y, the weights, and the number of threads.
Call: TypeAlias = tuple[Predictors, NDArray[Any], NDArray[Any] | None, int]
# fit_intercept, method, positive, tol, max_iter.
LeastSquaresSettings: TypeAlias = tuple[bool, str, bool, float, int]
# fit_intercept, standardize, positive, penalty_factor, tol, max_iter.
L1Settings: TypeAlias = tuple[bool, bool, bool, NDArray[Any] | None, float, int]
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
DLS_TOL: float
DLS_MAX_ITER: int

def ols(call: Call, settings: LeastSquaresSettings, /) -> Outcome: ...
def ridge(
    call: Call, settings: LeastSquaresSettings, alpha: float, standardize: bool, /
) -> Outcome: ...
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
def predict_path(
    X: Predictors,
    columns: int,
    coef_starts: NDArray[np.int32],
    coef_columns: NDArray[np.int32],
    coef_values: NDArray[np.float64],
    intercepts: NDArray[np.float64],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
def tls(call: Call, fit_intercept: bool, method: str, /) -> Outcome: ...
def dls(call: Call, fit_intercept: bool, method: str, tol: float, max_iter: int, /) -> Outcome: ...
def predict(
    X: Predictors,
    coef: NDArray[np.float64],
    intercept: float | NDArray[np.float64],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
