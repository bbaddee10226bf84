# The builds for the other instruction levels have the same interface.
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# X, y, the weights, and the number of threads.
Call: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None, int]
# The result's fields, and its warnings as (code, message).
Outcome: TypeAlias = tuple[dict[str, Any], list[tuple[str, str]]]

VERSION: str
COMPILER: str
EIGEN_VERSION: str
ELASTIC_NET_TOL: float
ELASTIC_NET_MAX_ITER: int
DLS_TOL: float
DLS_MAX_ITER: int

def ols(call: Call, fit_intercept: bool, method: str, /) -> Outcome: ...
def ridge(call: Call, alpha: float, fit_intercept: bool, method: str, /) -> Outcome: ...
def elastic_net(
    call: Call,
    alpha: float,
    l1_ratio: float,
    fit_intercept: bool,
    tol: float,
    max_iter: int,
    /,
) -> Outcome: ...
def tls(call: Call, fit_intercept: bool, method: str, /) -> Outcome: ...
def dls(call: Call, fit_intercept: bool, method: str, tol: float, max_iter: int, /) -> Outcome: ...
def predict(
    X: NDArray[Any],
    coef: NDArray[np.float64],
    intercept: float | NDArray[np.float64],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
