"""Total and data least squares, for predictors that are measured with error."""

from __future__ import annotations

from typing import Literal

from numpy.typing import ArrayLike

from snapline._extension import native
from snapline._inputs import Matrix, as_call
from snapline._result import LinearFit


class TlsFit(LinearFit, shown=("correction_norm",)):
    """The result of `tls`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        correction_norm: The Frobenius norm of the weighted correction to X and y.
    """

    correction_norm: float


class DlsFit(LinearFit, shown=("correction_norm", "converged")):
    """The result of `dls`: a `LinearFit`, with `coef`, `intercept` and so on.

    Attributes:
        correction_norm: The Frobenius norm of the weighted correction to X.
        converged, n_iter: Whether it met ``tol``, and in how many steps.
    """

    correction_norm: float


def tls(
    X: Matrix,
    y: ArrayLike,
    *,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "eigen", "svd"] = "auto",
) -> TlsFit:
    """Find the smallest correction to X and y that makes the model fit exactly.

    The errors of all columns are taken to be of equal size, so the answer depends on their units.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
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
    X: Matrix,
    y: ArrayLike,
    *,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["alternating"] = "alternating",
    tol: float = native.DLS_TOL,
    max_iter: int = native.DLS_MAX_ITER,
) -> DlsFit:
    """Find the smallest correction to X alone that makes the model fit exactly.

    That is the minimum of ``RSS / |coef|^2``. The errors of all columns of X are taken to be of
    equal size, so the answer depends on their units.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
        y: The target, (n,), which is taken as exact.
        fit_intercept: Whether to fit an intercept, whose column takes no correction.
        sample_weight: A non-negative weight for each row's squared correction.
        method: Safeguarded alternating minimisation.
        tol: Stop once a step changes the coefficients by about this little, relatively.
        max_iter: The most steps. A fit that stops short has ``converged=False``
            and gives a `ConvergenceWarning`.

    Raises:
        NoSolutionError: If there is no smallest correction, or more than one.
    """
    outcome = native.dls(as_call(X, y, sample_weight), fit_intercept, method, tol, max_iter)
    return DlsFit._from_native(outcome, X)
