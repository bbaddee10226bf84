"""Total and data least squares, for predictors that are measured with error."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_vector
from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._frames import Columns, as_frame, as_positions, column_names, in_column_order
from snapline._inference import InferredFit
from snapline._inputs import Matrix, as_call
from snapline._missing import Missing
from snapline._result import Floats
from snapline._summary import Summary, number, summarise

if TYPE_CHECKING:
    from snapline._snapline_baseline import Inference


class ErrorsInVariablesFit(InferredFit):
    """A `LinearFit` that corrects X, with `stderr`, `conf_int`, `summary` and the like.

    Those follow Fuller's large-sample formula, for independent, normal errors whose variances are
    inverse to the weights. Complex fits have none.

    Attributes:
        correction_norm: The Frobenius norm of the weighted correction, with each column over its
            noise scale.
        noise_scale: For each column of X, and then y, the size of its errors; 0 if it is exact.
    """

    correction_norm: float
    noise_scale: Floats

    _title: ClassVar[str]

    def _infer(self) -> Inference:
        return native.corrected_inference(vars(self), get_num_threads())

    @by_row
    def corrections(self, X: Matrix, y: ArrayLike | None = None) -> tuple[Floats, Floats]:
        """Return the smallest (dX, dy) for which ``predict(X + dX)`` is ``y + dy``.

        They are arrays of the shapes of X and y. After a formula, X is the frame, y may be left
        out, and dX has a column for each of ``feature_names``.
        """
        call = self._as_call(X, y, None)
        of_x, of_y = native.corrections(vars(self), call)
        if self.feature_names and (frame := as_frame(X)):
            names = frame.all_names
            fitted, of_x = of_x, np.zeros((len(of_x), len(names)), of_x.dtype)
            of_x[:, [names.index(name) for name in self.feature_names]] = fitted
        return of_x[:, 0] if getattr(call[0], "ndim", 2) == 1 else of_x, of_y.reshape(call[1].shape)

    def summary(self, level: float = 0.95) -> Summary:
        """Return the table of coefficients: text, which a notebook shows as HTML."""
        df = self._inference.degrees_of_freedom()
        scales = [f"{scale:.4g}" if scale else "exact" for scale in self.noise_scale]
        facts = [
            ("Standard errors", f"large-sample, with t on {df:,} degrees of freedom"),
            ("Noise scales", f"{', '.join(scales[:-1])}; of y, {scales[-1]}"),
            ("Correction norm", number(self.correction_norm)),
        ]
        return summarise(self, self._title, [(facts, [])], level)


class TlsFit(ErrorsInVariablesFit, shown=("correction_norm",)):
    """The result of `tls`."""

    _title = "Total least squares"


class DlsFit(ErrorsInVariablesFit, shown=("correction_norm", "converged")):
    """The result of `dls`. Its correction to y is zero."""

    _title = "Data least squares"


def _as_scales(noise_scale: Any, X: Matrix) -> NDArray[Any]:
    """Put a labelled series in the order of the columns. The label that is left over is y's."""
    names = column_names(X)
    if names and hasattr(noise_scale, "iloc"):
        others = [label for label in map(str, noise_scale.index) if label not in names]
        noise_scale = in_column_order(noise_scale, (*names, *others), "noise_scale")
    return as_vector(noise_scale, "noise_scale")


@model
def tls(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    exact_columns: Columns = (),
    noise_scale: ArrayLike | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["auto", "eigen", "svd"] = "auto",
    missing: Missing = "raise",
) -> TlsFit:
    """Find the smallest correction to X and y that makes the model fit exactly.

    Without ``noise_scale``, the errors of all columns are taken to be of equal size, so the answer
    depends on their units.

    Args:
        X: The predictors, (n, p), dense or sparse, real or complex. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,).
        exact_columns: The positions or names of columns of X that have no errors.
        noise_scale: The standard deviation of the errors in each column of X and then in y, up to
            a common factor. With one predictor, this is Deming regression. A pandas series is
            matched to a frame by name, and the label that is left over is y's.
        fit_intercept: Whether to fit an intercept, whose column takes no correction.
        sample_weight: A non-negative weight for each row's squared correction.
        method: "auto" takes the eigensolver where the Gram matrix is accurate enough, and the SVD
            elsewhere.
        missing: "drop" skips the rows that have a NaN or a null.

    Raises:
        NoSolutionError: If there is no smallest correction, or more than one.
    """
    call = as_call(X, y, sample_weight, may_be_complex=True)
    scales = None if noise_scale is None else _as_scales(noise_scale, X)
    exact = as_positions(exact_columns, X, "exact_columns")
    return TlsFit._from_native(native.tls(call, fit_intercept, method, exact, scales), X)


@model
def dls(
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    exact_columns: Columns = (),
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    method: Literal["alternating", "gradient"] = "alternating",
    step_size: float | None = None,
    tol: float = native.DLS_TOL,
    max_iter: int = native.DLS_MAX_ITER,
    missing: Missing = "raise",
    progress: bool | None = False,
) -> DlsFit:
    """Find the smallest correction to X alone that makes the model fit exactly.

    That is the minimum of ``RSS / |coef|^2``. The errors of all columns of X are taken to be of
    equal size, so the answer depends on their units.

    Args:
        X: The predictors, (n, p), dense or sparse, real or complex. A 1-D X is one column.
            Or a data frame, Dask data or `Moments`; or a formula, and then y is the frame.
        y: The target, (n,), which is taken as exact.
        exact_columns: The positions or names of columns of X that have no errors.
        fit_intercept: Whether to fit an intercept, whose column takes no correction.
        sample_weight: A non-negative weight for each row's squared correction.
        method: Safeguarded alternating minimisation, or gradient descent.
        step_size: For "gradient", a fixed step on columns of unit variance. By default it adapts.
        tol: Stop once a step changes the coefficients by about this little, relatively.
        max_iter: The most steps. A fit that stops short has ``converged=False``
            and gives a `ConvergenceWarning`.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.

    Raises:
        NoSolutionError: If there is no smallest correction, or more than one.
    """
    call = as_call(X, y, sample_weight, may_be_complex=True)
    exact = as_positions(exact_columns, X, "exact_columns")
    outcome = native.dls(call, fit_intercept, method, exact, tol, max_iter, step_size)
    return DlsFit._from_native(outcome, X)
