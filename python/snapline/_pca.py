"""Principal components."""

from __future__ import annotations

from typing import Any, overload

from numpy.typing import ArrayLike

from snapline._arrays import as_array
from snapline._calls import by_row, model
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._inputs import Matrix, as_predictors, as_weights
from snapline._missing import Missing
from snapline._result import Floats, Result
from snapline._rows import Rows


class PcaFit(Result):
    """The result of `pca`.

    Attributes:
        components: Orthonormal rows, (components, p), each with its largest entry positive. Those
            beyond the rank of X are arbitrary, and have no variance.
        explained_variance: The variance along each, with n - 1 in its denominator.
        explained_variance_ratio: That as a share of the total.
        singular_values: Of the centred, scaled and weighted X.
        mean, scale: What is taken from each column, and what it is then divided by.
        n_samples: The number of rows of positive weight.
    """

    components: Floats
    explained_variance: Floats
    explained_variance_ratio: Floats
    singular_values: Floats
    mean: Floats
    scale: Floats
    n_samples: int

    _shown = ("n_components", "explained_variance_ratio")

    @property
    def n_components(self) -> int:
        """The number of components that were kept."""
        return len(self.components)

    @by_row
    def transform(self, X: Matrix) -> Floats:
        """Return the scores of these rows, (rows, components)."""
        rows = self._new_rows(X, len(self.mean))
        return native.pca_transform(vars(self), rows, get_num_threads())

    def inverse_transform(self, Z: ArrayLike) -> Floats:
        """Return the rows, in the units of X, that have these scores and no other part."""
        rows = Rows(Z, {})
        if self.missing == "drop":
            rows.drop_incomplete(must_leave_some=False)
        return rows.restore(
            native.pca_inverse_transform(vars(self), as_array(rows.X, "Z"), get_num_threads())
        )


@overload
def pca(
    X: str,
    frame: Any,
    /,
    n_components: int | float | None = None,
    *,
    standardize: bool = False,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> PcaFit: ...
@overload
def pca(
    X: Matrix,
    n_components: int | float | None = None,
    *,
    standardize: bool = False,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> PcaFit: ...
@model  # type: ignore[misc]
def pca(
    X: Matrix,
    n_components: int | float | None = None,
    *,
    standardize: bool = False,
    sample_weight: ArrayLike | None = None,
    missing: Missing = "raise",
) -> PcaFit:
    """Find the directions in which the centred rows vary most.

    Args:
        X: The data, (n, p), dense or sparse, of any real dtype.
            Or a data frame; or a formula, and then the next argument is the frame.
        n_components: How many to keep, by default the lesser of n and p. A share between 0 and 1
            keeps the fewest that explain so much of the variance.
        standardize: Whether to divide each column by its standard deviation first.
        sample_weight: A non-negative weight for each row.
        missing: "drop" skips the rows that have a NaN or a null.
    """
    weights = as_weights(sample_weight, X)
    outcome = native.pca(as_predictors(X), weights, n_components, standardize, get_num_threads())
    return PcaFit._from_native(outcome, X)
