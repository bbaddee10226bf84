"""The lasso and the elastic net."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_array, as_vector
from snapline._calls import model
from snapline._extension import native
from snapline._frames import column_names, in_column_order
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import LinearFit, PerTarget

if TYPE_CHECKING:
    from snapline._snapline_baseline import L1Settings

TOL = native.ELASTIC_NET_TOL
MAX_ITER = native.ELASTIC_NET_MAX_ITER


class ElasticNetFit(LinearFit, shown=("alpha", "l1_ratio", "converged")):
    """The result of `elastic_net` or `lasso`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        alpha, l1_ratio: The penalty.
        duality_gap: A bound on how far the objective is above its minimum, up to rounding.
    """

    alpha: float
    l1_ratio: float
    duality_gap: PerTarget


def l1_settings(
    X: Matrix,
    fit_intercept: bool,
    standardize: bool,
    positive: bool,
    penalty_factor: ArrayLike | None,
    tol: float,
    max_iter: int,
) -> L1Settings:
    """Return the options that the fits, paths and cross-validations of the extension share."""
    return fit_intercept, standardize, positive, as_penalty_factor(penalty_factor, X), tol, max_iter


def as_penalty_factor(values: ArrayLike | None, X: Matrix) -> NDArray[Any] | None:
    if values is None:
        return None
    return as_vector(in_column_order(values, column_names(X), "penalty_factor"), "penalty_factor")


def as_start(init: ArrayLike | None, X: Matrix) -> NDArray[Any] | None:
    if isinstance(init, LinearFit | float | int):
        raise TypeError("init must have a coefficient for each column. Pass a fit's coef.")
    return (
        None if init is None else as_array(in_column_order(init, column_names(X), "init"), "init")
    )


@model
def elastic_net(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alpha: float = 1.0,
    l1_ratio: float = 0.5,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    init: ArrayLike | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> ElasticNetFit:
    """Minimise ``RSS / 2n + alpha * sum(f * (l1_ratio * |coef| + (1 - l1_ratio) * coef^2 / 2))``.

    n is the sum of the weights, and f the penalty factors. Except on a large sparse support, exact
    steps finish the fit, so the coefficients are far more accurate than ``tol``.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,), or several, (n, k), each fitted on its own.
        alpha: The weight of the penalty; 0 gives `ols`.
        l1_ratio: The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
        penalty_factor: A multiplier for each column, used as it is; 0 leaves it unpenalised.
        standardize: Whether to penalise each coefficient times its column's standard deviation.
            The result is still in the units of the data.
        positive: Whether to keep every coefficient at 0 or above.
        init: Coefficients to start from, such as the ``coef`` of a similar fit.
        fit_intercept: Whether to fit an intercept, which is never penalised.
        sample_weight: A non-negative weight for each row.
        tol: The largest duality gap, relative to the objective at zero.
        max_iter: The most sweeps and steps for one target. A fit that stops short has
            ``converged=False`` and gives a `ConvergenceWarning`.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.
    """
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    start = as_start(init, X)
    return ElasticNetFit._from_native(native.elastic_net(call, settings, alpha, l1_ratio, start), X)


@model
def lasso(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    alpha: float | None = None,
    bound: float | None = None,
    penalty_factor: ArrayLike | None = None,
    standardize: bool = False,
    positive: bool = False,
    init: ArrayLike | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> ElasticNetFit:
    """Minimise ``RSS / 2n + alpha * |coef|_1``, or RSS subject to ``|coef|_1 <= bound``.

    This is `elastic_net` with ``l1_ratio=1``, and the other arguments are described there.

    Args:
        alpha: The weight of the penalty; 1 if neither it nor ``bound`` is given.
        bound: The limit on the penalty's sum, with any factors and standardisation, for one target.
            The result has the ``alpha`` that gives the same fit, or 0 if the bound is slack.
    """
    if alpha is not None and bound is not None:
        raise ValueError("Pass alpha or bound, not both.")
    call = as_call(X, y, sample_weight)
    settings = l1_settings(X, fit_intercept, standardize, positive, penalty_factor, tol, max_iter)
    start = as_start(init, X)
    return ElasticNetFit._from_native(native.lasso(call, settings, alpha, bound, start), X)


def soft_threshold(values: ArrayLike, threshold: ArrayLike) -> Any:
    """Move each value towards zero by ``threshold``, stopping there.

    This is the lasso on orthonormal columns. The arguments broadcast, and numbers give a number.
    """
    arrays = []
    for name, argument in (("values", values), ("threshold", threshold)):
        array = np.asanyarray(argument)
        flat = as_array(argument if hasattr(argument, "toarray") else array.reshape(-1), name)
        if not np.isfinite(flat).all():
            raise ValueError(f"{name} must be finite.")
        arrays.append(flat.reshape(array.shape))
    try:
        np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise ValueError(
            f"values and threshold must broadcast, but have shapes {shapes}."
        ) from None
    return native.soft_threshold(*arrays)
