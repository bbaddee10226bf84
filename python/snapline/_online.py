"""Logistic regression on a stream of batches."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._extension import native
from snapline._frames import column_names, in_fitted_order, require_aligned
from snapline._inputs import Matrix, as_call
from snapline._labels import as_classes
from snapline._logistic import LogisticFit
from snapline._result import brief, load_state, stored_state


class OnlineLogistic:
    """Binary or multinomial logistic regression by averaged stochastic gradient.

    Its memory does not grow with the rows, and it pickles at any point. The columns need no
    scaling, and there is no learning rate. The rows should come in random order.

    Args:
        classes: Every label that the stream may have, in any order.
        alpha: The weight of a ridge penalty, as in `logistic`.
        fit_intercept: The intercept is never penalised.

    Attributes:
        classes: The sorted labels.
        feature_names: The names of the first batch's columns if it was a data frame, or None.
    """

    def __init__(
        self, classes: ArrayLike, alpha: float = 0.0, *, fit_intercept: bool = True
    ) -> None:
        if isinstance(classes, int):
            raise TypeError(f"classes must list the labels, as range({classes}) does.")
        listed: Any = list(classes) if isinstance(classes, set | frozenset) else classes
        self.classes: NDArray[Any] = as_classes(listed, "classes")[0]
        self.feature_names: tuple[str, ...] | None = None
        self._state = native.online_start(len(self.classes), alpha, fit_intercept)

    @property
    def n_samples(self) -> int:
        """The number of rows of positive weight so far."""
        return int(self._state.get("rows", 0))

    def update(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from a batch of any size. One that is empty, or refused, changes nothing.

        Args:
            X: Dense or sparse. If it and the first batch are data frames, columns go by name.
            y: One of ``classes`` for each row.
            sample_weight: How many times each row counts.
        """
        require_aligned({"X": X, "y": y, "sample_weight": sample_weight})
        found, positions = as_classes(y, "y")
        numbers = {label: k for k, label in enumerate(self.classes.tolist())}
        if unknown := [label for label in found.tolist() if label not in numbers]:
            raise ValueError(f"y has the label {unknown[0]!r:.40}, which is not among classes.")
        own = np.array([numbers[label] for label in found.tolist()], np.int32)[positions]
        call = as_call(in_fitted_order(X, self.feature_names), own, sample_weight)
        names = self.feature_names if self.n_samples or not len(own) else column_names(X)
        self._state, self.feature_names = native.online_update(self._state, call), names
        return self

    def result(self) -> LogisticFit:
        """Return the fit so far, which has no inference. Updates can go on afterwards.

        Its ``deviance`` is that of each row just before it was learnt from.
        """
        fields = {"classes": self.classes, "feature_names": self.feature_names}
        return LogisticFit._from_fields(native.online_result(self._state) | fields)

    def __repr__(self) -> str:
        return f"OnlineLogistic(classes={brief(self.classes)}, n_samples={self.n_samples})"

    def __getstate__(self) -> dict[str, Any]:
        return stored_state(
            {"classes": self.classes, "feature_names": self.feature_names, "state": self._state}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = load_state(self, state)
        self.classes, self.feature_names = fields["classes"], fields["feature_names"]
        self._state = fields["state"]
