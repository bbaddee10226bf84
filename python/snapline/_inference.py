"""Standard errors, tests and intervals, for the results that have them."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._arrays import as_array
from snapline._config import get_num_threads
from snapline._frames import in_column_order, in_fitted_order
from snapline._inputs import Matrix, as_new_weights
from snapline._result import Floats, LinearFit, PerTarget, Result, lazy

if TYPE_CHECKING:
    from snapline._snapline_baseline import Inference


# Anything lower is an error rate, passed by habit, and would give a hopelessly short interval.
_LEAST_CONFIDENCE = 0.25


class ContrastTest(Result):
    """The result of a fit's `test`. With several targets, each field has an axis for them first.

    Attributes:
        estimates, stderr: Each contrast times ``coef``, and its standard error.
        tvalues, pvalues: The two-sided t test of each hypothesis on its own.
        f_statistic, f_pvalue: The F test of all at once; NaN if they are dependent.
        df: Its degrees of freedom. The second is also that of the t tests. For `logistic` it is
            infinite, so they are z tests, and the first times F is Wald's chi-squared.
    """

    estimates: Floats
    stderr: Floats
    tvalues: Floats
    pvalues: Floats
    f_statistic: PerTarget
    f_pvalue: PerTarget
    df: tuple[int, float]

    _shown = ("estimates", "stderr", "pvalues", "f_statistic", "f_pvalue", "df")


class InferredFit(LinearFit):
    """A `LinearFit` with standard errors, which are computed on first use.

    What is not estimable, because columns are dependent or no degree of freedom is left, is NaN.
    With several targets, each value has an axis for them first.
    """

    retained: dict[str, Any] | None

    def _infer(self) -> Inference:
        raise NotImplementedError

    @lazy
    def _inference(self) -> Inference:
        return self._infer()

    @property
    def _test_df(self) -> float:
        """Infinite if the statistics are normal."""
        return self._inference.degrees_of_freedom()

    @lazy
    def stderr(self) -> Floats:
        """The standard errors of ``coef``."""
        return np.asarray(self._by_target(self._inference.standard_errors().T))

    @lazy
    def intercept_stderr(self) -> PerTarget:
        """That of the intercept; zero if none was fitted."""
        return self._by_target(self._inference.intercept_errors())

    @lazy
    def cov(self) -> Floats:
        """The covariance matrix of ``coef``."""
        return self._stack_targets(self._inference.covariance)

    @lazy
    def tvalues(self) -> Floats:
        """``coef / stderr``."""
        return np.asarray(self._by_target(self._inference.t_values().T))

    @lazy
    def pvalues(self) -> Floats:
        """Of the two-sided t test that each coefficient is zero."""
        return np.asarray(self._two_sided(self.tvalues))

    @lazy
    def intercept_tvalue(self) -> PerTarget:
        """``intercept / intercept_stderr``; NaN if none was fitted."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._by_target(np.atleast_1d(np.divide(self.intercept, self.intercept_stderr)))

    @lazy
    def intercept_pvalue(self) -> PerTarget:
        """Of the two-sided t test that the intercept is zero."""
        return self._by_target(np.atleast_1d(self._two_sided(self.intercept_tvalue)))

    def conf_int(self, level: float = 0.95) -> Floats:
        """Return the confidence interval of each coefficient, (p, 2)."""
        return self._interval(self.coef, self.stderr, level, least=_LEAST_CONFIDENCE)

    def intercept_conf_int(self, level: float = 0.95) -> Floats:
        """Return that of the intercept, (2,)."""
        return self._interval(self.intercept, self.intercept_stderr, level, least=_LEAST_CONFIDENCE)

    def _errors_and_tests(self, level: float) -> dict[str, tuple[Any, Any]]:
        if not hasattr(self, "stderr"):
            return {}
        first, rest = self.intercept_conf_int(level), self.conf_int(level)
        return {
            "stderr": (self.intercept_stderr, self.stderr),
            "z" if self._test_df == np.inf else "t": (self.intercept_tvalue, self.tvalues),
            "pvalue": (self.intercept_pvalue, self.pvalues),
            "lower": (first[..., 0], rest[..., 0]),
            "upper": (first[..., 1], rest[..., 1]),
        }

    def test(self, contrasts: ArrayLike, values: ArrayLike = 0.0) -> ContrastTest:
        """Test the hypotheses ``contrasts @ coef == values``, one by one and together.

        Args:
            contrasts: A row of p multipliers for each hypothesis. The intercept has none. A pandas
                series or a frame is matched to the columns by name.
            values: One for each hypothesis, or one for all.
        """
        ordered = in_fitted_order(contrasts, self.feature_names, "contrasts")
        ordered = in_column_order(ordered, self.feature_names, "contrasts")
        rows = np.atleast_2d(as_array(ordered, "contrasts"))
        supposed = as_array(
            np.full(len(rows), values) if np.ndim(values) == 0 else values, "values"
        )
        *by_row, f_statistic = self._inference.test(rows, supposed, get_num_threads())
        estimates, stderr, tvalues = (self._by_target(each.T) for each in by_row)
        fields = {
            "estimates": estimates,
            "stderr": stderr,
            "tvalues": tvalues,
            "pvalues": self._two_sided(tvalues),
            "f_statistic": self._by_target(f_statistic),
            "f_pvalue": self._by_target(self._upper_tail(f_statistic, len(rows))),
            "df": (len(rows), self._test_df),
        }
        return ContrastTest._frozen(fields)

    def _prediction_interval(
        self,
        X: Matrix,
        kind: Literal["observation", "mean"],
        level: float,
        sample_weight: ArrayLike | None,
    ) -> Floats:
        if not isinstance(kind, str) or kind not in ("observation", "mean"):
            raise ValueError(f'kind must be "observation" or "mean", but is {kind!r:.40}.')
        inference = self._inference
        rows = self._new_rows(X, self.coef.shape[-1])
        weights = as_new_weights(sample_weight, X, rows)
        errors = inference.prediction_errors(rows, kind == "mean", weights, get_num_threads())
        predictions = self._predict_rows(rows)
        return self._interval(predictions, errors.reshape(predictions.shape), level)

    def _interval(self, centres: Any, errors: Any, level: float, least: float = 0) -> Floats:
        if not isinstance(level, int | float | np.floating):
            raise TypeError(f"level must be a number, not {type(level).__name__}.")
        if not least < level < 1:
            raise ValueError(
                f"level must be between {least} and 1, but is {level}. "
                "It is the coverage, such as 0.95."
            )
        reach = -special().stdtrit(self._test_df, (1 - float(level)) / 2)
        return np.stack([centres - reach * errors, centres + reach * errors], axis=-1)

    def _two_sided(self, tvalues: Any) -> Any:
        return 2 * special().stdtr(self._test_df, -np.abs(tvalues))

    def _upper_tail(self, f_statistic: NDArray[Any], hypotheses: int) -> Any:
        if self._test_df == np.inf:
            return special().chdtrc(hypotheses, hypotheses * f_statistic)
        return special().fdtrc(hypotheses, self._test_df, f_statistic)


def special() -> ModuleType:
    """Return `scipy.special`, which takes longer to import than snapline may."""
    import scipy.special

    module: ModuleType = scipy.special
    return module
