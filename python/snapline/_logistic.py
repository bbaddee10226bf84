"""Logistic regression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._calls import by_row, classifier
from snapline._config import get_num_threads
from snapline._elastic_net import as_penalty_factor
from snapline._errors import NotAvailableError
from snapline._extension import native
from snapline._frames import require_aligned
from snapline._inference import InferredFit, special
from snapline._inputs import Matrix, as_call, as_row_values
from snapline._labels import as_classes, in_class_order
from snapline._missing import Missing
from snapline._result import Floats, Result, lazy, statistic
from snapline._summary import Summary, summarise_logistic

if TYPE_CHECKING:
    from snapline._snapline_baseline import Call, Inference, LogisticSettings

TOL = native.LOGISTIC_TOL
MAX_ITER = native.LOGISTIC_MAX_ITER

Multiclass: TypeAlias = Literal["multinomial", "ovr"]
ClassWeight: TypeAlias = ArrayLike | Mapping[Any, float] | Literal["balanced"] | None


class Classifier(Result):
    """What a logistic fit and a path of them share. A path's results have an axis for its alphas
    after that of the rows.
    """

    classes: NDArray[Any]
    multiclass: Multiclass
    l1_ratio: float
    null_deviance: float
    weight_sum: float

    def _shape(self) -> tuple[int, tuple[int, ...]]:
        """Return the number of columns, and the axes that come before that of the classes."""
        raise NotImplementedError

    @by_row
    def decision_function(self, X: Matrix, *, offset: ArrayLike | None = None) -> Floats:
        """Return ``X @ coef.T + intercept + offset``, (rows, K).

        With two classes, that is the log odds of the second, (rows,). The offset is 0 if none is
        given, even if the fit had one.
        """
        scores = self._by_class(X, offset, as_probabilities=False)
        return scores[..., 0] if len(self.classes) == 2 else scores

    @by_row
    def predict_proba(self, X: Matrix, *, offset: ArrayLike | None = None) -> Floats:
        """Return the probability of each of ``classes``, (rows, K)."""
        return self._by_class(X, offset, as_probabilities=True)

    @by_row
    def predict(self, X: Matrix, *, offset: ArrayLike | None = None) -> NDArray[Any]:
        """Return the label of the likeliest class for each row."""
        scores = self.decision_function(X, offset=offset)
        return self.classes.take(scores > 0 if len(self.classes) == 2 else scores.argmax(axis=-1))

    def _by_class(self, X: Matrix, offset: ArrayLike | None, as_probabilities: bool) -> Floats:
        columns, axes = self._shape()
        rows = self._new_rows(X, columns)
        values = native.logistic_scores(
            vars(self),
            rows,
            as_row_values(offset, "offset", X),
            as_probabilities,
            get_num_threads(),
        )
        return values.reshape(len(values), *axes, values.shape[1] // max(axes, default=1))


class LogisticFit(Classifier, InferredFit, shown=("classes", "alpha")):
    """The result of `logistic`, for K classes. It is immutable, holds no rows, and pickles.

    A fit without a penalty has `stderr`, `conf_int`, `test`, `summary` and the like, with z in
    place of t and, for three or more classes, an axis for them first. Otherwise, asking for those
    raises `NotAvailableError`. Weights count as repeated rows.

    Attributes:
        classes: The sorted labels.
        coef, intercept: (K, p) and (K,), or with two classes (p,) and a number.
        multiclass, alpha, l1_ratio: As they were given.
        deviance: Twice the weighted sum of the log-losses; under "ovr", of all K models.
        null_deviance: That of the best fit without X.
        weight_sum: The sum of the weights, with the class weights.
        rank: Of the columns of X, centred if there is an intercept; None under a penalty.
    """

    alpha: float
    deviance: float
    rank: int | None

    rss: Any = property(lambda fit: fit.deviance, doc="The sum of the squared deviance residuals.")
    r2: Any = property(
        lambda fit: 1 - fit.deviance / fit.null_deviance if fit.null_deviance else 1.0,
        doc="McFadden's: 1 - deviance / null_deviance.",
    )
    zvalues: Any = property(lambda fit: fit.tvalues, doc="``coef / stderr``, as is `tvalues`.")
    df_model: int = statistic("df_model", "The free parameters m, less the intercepts.")
    df_resid: float = statistic("df_resid", "weight_sum - m.")
    log_likelihood: float = statistic("log_likelihood", "-deviance / 2.")
    aic: float = statistic("aic", "deviance + 2 m.")
    bic: float = statistic("bic", "deviance + m log(weight_sum).")

    def _shape(self) -> tuple[int, tuple[int, ...]]:
        return self.coef.shape[-1], ()

    def _infer(self) -> Inference:
        return native.logistic_inference(vars(self), get_num_threads())

    @property
    def _test_df(self) -> float:
        return np.inf

    @lazy
    def _statistics(self) -> dict[str, Any]:
        return native.logistic_statistics(vars(self))

    @property
    def lr_statistic(self) -> float:
        """The likelihood-ratio statistic for X explaining nothing: the fall in the deviance."""
        return max(self.null_deviance - self.deviance, 0.0)

    @lazy
    def lr_pvalue(self) -> float:
        """Of that test, from chi-squared on `df_model` degrees of freedom."""
        if self.multiclass == "ovr" and self.coef.ndim == 2:
            raise NotAvailableError('The models of multiclass="ovr" have no joint likelihood.')
        df = self.df_model
        return float(special().chdtrc(df, self.lr_statistic)) if df else 1.0

    @lazy
    def condition_number(self) -> float:
        """Of the scaled, centred columns, with each row weighted by the variance of its class."""
        return self._inference.condition_number(get_num_threads())

    @by_row
    def predict_interval(
        self, X: Matrix, *, level: float = 0.95, offset: ArrayLike | None = None
    ) -> Floats:
        """Return a confidence interval for each row's probability of the second class, (rows, 2).

        It is from 0 to 1 for a row that breaks a dependence that the fitted columns had.
        """
        inference = self._inference
        if self.coef.ndim == 2:
            raise NotAvailableError("Intervals for probabilities need a fit of two classes.")
        rows = self._new_rows(X, len(self.coef))
        errors = inference.prediction_errors(rows, True, None, get_num_threads())[:, 0]
        scores = self._interval(self.decision_function(X, offset=offset), errors, level)
        return np.asarray(special().expit(scores))

    def summary(self, level: float = 0.95) -> Summary:
        """Return a table of the coefficients and statistics, with intervals of this coverage."""
        return summarise_logistic(self, level)


def as_problem(
    X: Matrix,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    multiclass: Multiclass,
    class_weight: ClassWeight,
    offset: ArrayLike | None,
    penalty_factor: ArrayLike | None,
    standardize: bool,
    fit_intercept: bool,
    tol: float,
    max_iter: int,
) -> tuple[NDArray[Any], Call, LogisticSettings]:
    """Return the classes, and what the extension's fits, paths and cross-validations take first."""
    if type(y) is not np.ndarray or type(X) is not np.ndarray or sample_weight is not None:
        require_aligned({"X": X, "y": y, "sample_weight": sample_weight, "offset": offset})
    classes, numbers = as_classes(y, "y")
    weights: NDArray[Any] | bool | None = None
    if isinstance(class_weight, str):
        if class_weight != "balanced":
            raise ValueError(
                f'class_weight must be "balanced" or weights, not {class_weight!r:.40}.'
            )
        weights = True
    elif class_weight is not None:
        weights = in_class_order(class_weight, classes, "class_weight", default=1.0)
    settings = (
        fit_intercept,
        standardize,
        multiclass,
        weights,
        as_row_values(offset, "offset", X),
        as_penalty_factor(penalty_factor, X),
        tol,
        max_iter,
    )
    return classes, as_call(X, numbers, sample_weight), settings


@classifier
def logistic(
    X: Matrix,
    y: ArrayLike,
    *,
    alpha: float = 0.0,
    l1_ratio: float = 0.0,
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
    progress: bool | None = False,
) -> LogisticFit:
    """Minimise the mean log-loss + alpha sum_j f_j (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2).

    By default there is no penalty, so this is the maximum-likelihood fit, with standard errors. The
    columns need no scaling.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame or Dask data; or a formula, and then y is the frame.
        y: A label of any type for each row.
        alpha: The weight of the penalty. It is 1 / (C n) for scikit-learn's C.
        l1_ratio: The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
        multiclass: For three or more classes, one joint model, or each class against the rest.
        class_weight: Multiplies the weights of each class's rows: a value for each in sorted order,
            or a dict or series by label, with 1 for those left out. "balanced" evens them out.
        offset: A known part of each row's score, (n,), or for three or more classes (n, K).
        penalty_factor: The f_j, used as they are; 0 leaves a column unpenalised.
        standardize: Penalise each coefficient times its column's standard deviation.
        fit_intercept: The intercept is never penalised.
        sample_weight: How many times each row counts.
        tol: The size of the last Newton step, in coefficients of standardised columns.
        max_iter: The most steps.
        missing: "drop" skips the rows that have a NaN or a null.
        progress: Whether to show that the fit is running, and for how long.

    Raises:
        NoSolutionError: If columns that have no penalty separate the classes.
    """
    shared = multiclass, class_weight, offset, penalty_factor, standardize, fit_intercept
    classes, call, settings = as_problem(X, y, sample_weight, *shared, tol, max_iter)
    fields, raised = native.logistic(call, settings, alpha, l1_ratio)
    fields["classes"] = classes
    return LogisticFit._from_native((fields, raised), X)
