"""Linear discriminant analysis."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike, NDArray

from snapline._calls import by_row, classifier
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._frames import require_aligned
from snapline._inputs import Matrix, as_call
from snapline._labels import as_classes, in_class_order
from snapline._missing import Missing
from snapline._result import Floats, PerTarget, Result
from snapline._tables import Library, coef_frame, coef_html

if TYPE_CHECKING:
    from collections.abc import Callable

    from snapline._snapline_baseline import Fields, Predictors


class LdaFit(Result):
    """The result of `lda`, for K classes. It is immutable, holds no training rows, and pickles.

    Attributes:
        classes: The sorted labels.
        means: Of each class, (K, p). NaN for one that has no weight, which is never predicted.
        priors, shrinkage: As they were used.
        coef, intercept: ``X @ coef.T + intercept`` is `decision_function` up to a constant for each
            row. They are (K, p) and (K,), or with two classes (p,) and a number.
        centre: The mean of ``means`` under the priors.
        directions: All of Fisher's directions as columns, of which `scalings` has the first.
        centroids: The scores of ``means`` along them.
        explained_variance_ratio: Each one's share of the variance between the classes.
        n_components: The number of directions that `transform` uses.
        n_samples: The number of rows of positive weight.
    """

    classes: NDArray[Any]
    means: Floats
    priors: Floats
    shrinkage: float
    coef: Floats
    intercept: PerTarget
    centre: Floats
    directions: Floats
    centroids: Floats
    explained_variance_ratio: Floats
    n_components: int
    n_samples: int

    _shown = ("classes", "priors", "shrinkage", "explained_variance_ratio")

    @property
    def scalings(self) -> Floats:
        """The directions of `transform`, (p, n_components), the most telling first."""
        return self.directions[:, : self.n_components]

    @by_row
    def transform(self, X: Matrix) -> Floats:
        """Return ``(X - centre) @ scalings``: uncorrelated, of variance 1 within the classes."""
        return self._on_rows(native.lda_transform, X)

    @by_row
    def decision_function(self, X: Matrix) -> Floats:
        """Return each class's log probability less the largest in its row, (rows, K).

        With two classes, return the log odds of the second, (rows,).
        """
        odds = self._on_rows(native.lda_log_odds, X)
        return odds[:, 1] - odds[:, 0] if len(self.classes) == 2 else odds

    @by_row
    def predict_proba(self, X: Matrix) -> Floats:
        """Return the probability of each of ``classes``, (rows, K)."""
        return self._on_rows(native.lda_probabilities, X)

    @by_row
    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the label of the likeliest class for each row."""
        return self.classes.take(self._on_rows(native.lda_classes, X))

    def coef_table(self, *, library: Library | None = None) -> Any:
        """Return ``intercept`` and ``coef`` as a data frame, as `LinearFit.coef_table` does."""
        return coef_frame(self, None, library)

    def _repr_html_(self) -> str:
        return coef_html(self, repr(self))

    def _on_rows(
        self, method: Callable[[Fields, Predictors, int], NDArray[Any]], X: Matrix
    ) -> NDArray[Any]:
        return method(vars(self), self._new_rows(X, len(self.centre)), get_num_threads())


@classifier
def lda(
    X: Matrix,
    y: ArrayLike,
    *,
    priors: ArrayLike | Mapping[Any, float] | None = None,
    shrinkage: float | Literal["auto"] | None = None,
    n_components: int | None = None,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> LdaFit:
    """Classify by normal classes that share one covariance, and find Fisher's projection.

    The covariance may be singular. A direction that separates the classes, and has no variance
    within them, decides.

    Args:
        X: The predictors, (n, p), dense or sparse, of any real dtype. A 1-D X is one column.
            Or a data frame or Dask data; or a formula, and then y is the frame.
        y: A label of any type for each row.
        priors: One for each class, in sorted order, or a dict or series by label. By default, the
            classes' shares of the weight.
        shrinkage: From 0 to 1, how far to draw the covariance towards the identity times its mean
            variance. "auto" draws it towards its own diagonal, as far as Ledoit and Wolf advise.
        n_components: How many directions `transform` gives. The classifier always uses all.
        sample_weight: How many times each row counts.
        missing: "drop" skips the rows that have a NaN or a null.
    """
    require_aligned({"X": X, "y": y, "sample_weight": sample_weight})
    classes, numbers = as_classes(y, "y")
    shares = None if priors is None else in_class_order(priors, classes, "priors")
    fields, raised = native.lda(as_call(X, numbers, sample_weight), shares, shrinkage, n_components)
    return LdaFit._from_native((fields | {"classes": classes}, raised), X)
