"""Logistic regression on a stream of batches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._calls import FITTING_ADVICE, as_table, prepare
from snapline._extension import native
from snapline._frames import in_fitted_order, require_aligned
from snapline._inputs import Matrix, as_call
from snapline._labels import as_classes
from snapline._logistic import LogisticFit
from snapline._missing import Missing
from snapline._result import brief, load_state, stored_state
from snapline._rows import Rows

if TYPE_CHECKING:
    from snapline._snapline_baseline import Call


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
    """

    def __init__(
        self, classes: ArrayLike, alpha: float = 0.0, *, fit_intercept: bool = True
    ) -> None:
        if isinstance(classes, int):
            raise TypeError(f"classes must list the labels, as range({classes}) does.")
        listed: Any = list(classes) if isinstance(classes, set | frozenset) else classes
        self.classes: NDArray[Any] = as_classes(listed, "classes")[0]
        self._origin: dict[str, Any] = {}
        self._state = native.online_start(len(self.classes), alpha, fit_intercept)

    @property
    def n_samples(self) -> int:
        """The number of rows of positive weight so far."""
        return int(self._state.get("rows", 0))

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the first batch's columns if it was a data frame, or None."""
        return self._origin.get("feature_names")

    def update(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        missing: Missing = "raise",
    ) -> Self:
        """Learn from a batch of any size. One that is empty, or refused, changes nothing.

        Args:
            X: Dense or sparse. If it and the first batch are data frames, columns go by name. Or
                a formula, the same at each call, and then y is the frame. The first batch fixes its
                levels, unless they are listed, as in ``C(g, levels=["a", "b"])``.
            y: One of ``classes`` for each row.
            sample_weight: How many times each row counts.
            missing: "drop" skips the rows that have a NaN or a null.
        """
        text = X if isinstance(X, str) else None
        if self.n_samples and text != self._origin.get("formula"):
            raise ValueError(
                f"The formula is {text!r}, but was {self._origin.get('formula')!r} so far."
            )
        arguments: dict[str, Any] = {
            "y": None if text else y,
            "sample_weight": sample_weight,
            "missing": missing,
        }
        arguments["fit_intercept"] = bool(self._state["has_intercept"])
        rows = Rows(
            as_table(y, "a formula") if text else in_fitted_order(X, self.feature_names), arguments
        )
        try:
            origin = prepare(rows, text, arguments, self._origin.get("coding"), may_be_empty=True)
            state = native.online_update(self._state, self._as_call(rows))
        except ValueError as error:
            raise rows.reworded(
                error, FITTING_ADVICE, None if text else "update"
            ) from error.__cause__
        origin.pop("dropped_rows", None)  # They would grow with the stream.
        if self.n_samples or not state.get("rows"):
            origin = self._origin.copy()
        if missing == "drop":
            dropped = self._origin.get("n_dropped", 0) + len(rows.dropped)
            origin |= {"missing": missing, "n_dropped": dropped}
        self._state, self._origin = state, origin
        return self

    def _as_call(self, rows: Rows) -> Call:
        require_aligned({"X": rows.X, **rows.others})
        found, positions = as_classes(rows.others.get("y"), "y")
        numbers = {label: k for k, label in enumerate(self.classes.tolist())}
        if unknown := [label for label in found.tolist() if label not in numbers]:
            raise ValueError(f"y has the label {unknown[0]!r:.40}, which is not among classes.")
        own = np.array([numbers[label] for label in found.tolist()], np.int32)[positions]
        return as_call(rows.X, own, rows.others.get("sample_weight"))

    def result(self) -> LogisticFit:
        """Return the fit so far, which has no inference. Updates can go on afterwards.

        Its ``deviance`` is that of each row just before it was learnt from.
        """
        fields = self._origin | {"classes": self.classes}
        return LogisticFit._from_fields(native.online_result(self._state) | fields)

    def __repr__(self) -> str:
        return f"OnlineLogistic(classes={brief(self.classes)}, n_samples={self.n_samples})"

    def __getstate__(self) -> dict[str, Any]:
        return stored_state(self._origin | {"classes": self.classes, "state": self._state})

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = load_state(self, state)
        self.classes, self._state = fields.pop("classes"), fields.pop("state")
        self._origin = fields
