"""Total and data least squares, for predictors that are measured with error."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from snapline._extension import native
from snapline._inputs import as_call
from snapline._result import LinearFit

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class TlsFit(LinearFit):
    """The result of `tls`."""

    correction_norm: float
    """The Frobenius norm of the weighted correction to X and y."""

    _shown = ("correction_norm",)


class DlsFit(LinearFit):
    """The result of `dls`."""

    correction_norm: float
    """The Frobenius norm of the weighted correction to X."""
    converged: bool
    n_iter: int

    _shown = ("correction_norm", "converged")


def tls(
    X: ArrayLike,
    y: ArrayLike,
    *,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "eigen", "svd"] = "auto",
) -> TlsFit:
    """Find the smallest correction to X and y that makes the model fit exactly.

    The errors of all columns are taken to be of equal size, so the answer depends on their units.

    Args:
        X: The predictors, (n, p), of any real dtype and layout. A 1-D X is one column.
        y: The target, (n,).
        fit_intercept: Whether to fit an intercept, whose column takes no correction.
        sample_weight: A non-negative weight for each row's squared correction.
        method: "auto" takes the eigensolver where the Gram matrix is accurate enough, and the SVD
            elsewhere.

    Raises:
        NoSolutionError: If there is no smallest correction, or more than one.
    """
    return TlsFit._from_native(native.tls(as_call(X, y, sample_weight), fit_intercept, method), X)


def dls(
    X: ArrayLike,
    y: ArrayLike,
    *,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["alternating"] = "alternating",
    tol: float | None = None,
    max_iter: int | None = None,
) -> DlsFit:
    """Find the smallest correction to X alone that makes the model fit exactly.

    That is the minimum of ``RSS / |coef|^2``. The errors of all columns of X are taken to be of
    equal size, so the answer depends on their units.

    Args:
        X: The predictors, (n, p), of any real dtype and layout. A 1-D X is one column.
        y: The target, (n,), which is taken as exact.
        fit_intercept: Whether to fit an intercept, whose column takes no correction.
        sample_weight: A non-negative weight for each row's squared correction.
        method: Safeguarded alternating minimisation.
        tol: Stop once a step changes the coefficients by less, relatively; 1e-12 by default.
        max_iter: The most steps; 200 by default. A fit that reaches it has ``converged=False``
            and gives a `ConvergenceWarning`.

    Raises:
        NoSolutionError: If there is no smallest correction, or more than one.
    """
    outcome = native.dls(as_call(X, y, sample_weight), fit_intercept, method, tol, max_iter)
    return DlsFit._from_native(outcome, X)
