"""The moments of a stream of rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from snapline._calls import FITTING_ADVICE, prepare
from snapline._config import get_num_threads
from snapline._extension import native
from snapline._frames import as_frame, own_names, require_aligned
from snapline._inputs import Matrix, as_call, as_predictors, count_rows
from snapline._missing import Missing
from snapline._reduced import Reduced, Reducible
from snapline._result import load_state, stored_state
from snapline._rows import Rows

if TYPE_CHECKING:
    from snapline._snapline_baseline import Call


class Moments(Reducible):
    """All that the squared-loss models need of any number of rows, in about p^2 numbers.

    Pass it in place of X and y, as in ``ols(moments)``. The fit is the one on all its rows, to the
    accuracy of QR. ``a + b`` has the rows of both, and it pickles, so the chunks may be reduced
    anywhere and in any order. Given a list of them, `lasso_cv` and its like take each as a fold.
    """

    def __init__(self) -> None:
        self._state: dict[str, Any] = {}
        #: The result's fields that say what the data were, and how many dimensions y had.
        self._origin: dict[str, Any] = {}
        self._y_ndim = 0

    @property
    def n_samples(self) -> int:
        """The number of rows of positive weight so far."""
        return int(self._state.get("samples", 0))

    @property
    def n_features(self) -> int:
        """The number of columns of X; 0 until there has been a row."""
        return int(self._state.get("predictors", 0))

    @property
    def n_dropped(self) -> int:
        """The number of rows that ``missing="drop"`` has skipped."""
        return int(self._origin.get("n_dropped", 0))

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the columns, if a chunk had any."""
        return self._origin.get("feature_names")

    def update(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        missing: Missing = "raise",
    ) -> Self:
        """Add a chunk of any size, in place. One that is empty, or refused, changes nothing.

        Args:
            X: Dense, sparse or a data frame, with the same columns as before, in any order.
            y: One target or several; or none, if this is only for `pca`.
            sample_weight: A non-negative weight for each row.
            missing: "drop" skips the rows that have a NaN or a null.
        """
        if isinstance(X, str):
            raise TypeError("Moments take no formula, since each chunk would be coded on its own.")
        X = _in_order(X, self.feature_names, "X")
        rows = Rows(
            X,
            {
                "y": _in_order(y, self._origin.get("target_names"), "y"),
                "sample_weight": sample_weight,
            },
        )
        try:
            origin = prepare(rows, None, {"missing": missing}, may_be_empty=True)
            self._add(
                rows.X,
                rows.others.get("y"),
                rows.others.get("sample_weight"),
                origin,
                get_num_threads(),
            )
        except ValueError as error:
            raise rows.reworded(error, FITTING_ADVICE) from error.__cause__
        return self

    def _add(self, X: Any, y: Any, weights: Any, origin: dict[str, Any], threads: int) -> None:
        call = _as_chunk(X, y, weights)
        y_ndim = 0 if y is None else call[1].ndim
        state = native.moments_update(self._state, (*call[:3], threads))
        self._take(state, origin, y_ndim)

    def _take(self, state: dict[str, Any], origin: dict[str, Any], y_ndim: int) -> None:
        """Become this state, which also has some rows of that origin."""
        origin = {name: own for name, own in origin.items() if name != "dropped_rows" and own}
        if state.get("samples", 0) == self.n_samples:
            origin = {name: origin[name] for name in origin.keys() & {"missing", "n_dropped"}}
        elif not self.n_samples:
            self._y_ndim = y_ndim
        elif (y_ndim == 0) != (self._y_ndim == 0):
            raise ValueError("Either all chunks must have a y, or none.")
        if dropped := self.n_dropped + origin.get("n_dropped", 0):
            self._origin = self._origin | {"n_dropped": dropped}
        self._state, self._origin = state, origin | self._origin

    def __add__(self, other: Moments) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        _require_same_names([self, other])
        result = Moments()
        vars(result).update(vars(self))
        state = native.moments_merge(self._state, other._state, get_num_threads())
        result._take(state, other._origin, other._y_ndim)
        return result

    def __radd__(self, zero: int) -> Moments:
        """For `sum`, which starts from 0."""
        return self + Moments() if isinstance(zero, int) and zero == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"Moments(n_samples={self.n_samples}, n_features={self.n_features})"

    def __getstate__(self) -> dict[str, Any]:
        return stored_state({"state": self._state, "origin": self._origin, "y_ndim": self._y_ndim})

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = load_state(self, state)
        self._state, self._origin, self._y_ndim = (
            fields["state"],
            fields["origin"],
            fields["y_ndim"],
        )

    @classmethod
    def _reduced(cls, parts: Any) -> Reduced:
        listed = [parts] if isinstance(parts, Moments) else list(parts)
        if not all(isinstance(part, Moments) for part in listed):
            raise TypeError("A list of moments must hold nothing else.")
        _require_same_names(listed)
        whole = Moments()
        for part in listed:
            whole._take({"samples": whole.n_samples + part.n_samples}, part._origin, part._y_ndim)
        has_y = whole._y_ndim > 0 or not whole.n_samples
        y = np.empty((0,) * max(whole._y_ndim, 1)) if has_y else None
        return Reduced([part._state for part in listed], y, whole._origin)


def _as_chunk(X: Any, y: Any, weights: Any) -> Call:
    """The extension always takes a y, so one that is left out is zeros."""
    require_aligned({"X": X, "y": y, "sample_weight": weights})
    return as_call(
        X, np.broadcast_to(0.0, count_rows(as_predictors(X))) if y is None else y, weights
    )


def _in_order(values: Any, names: tuple[str, ...] | None, argument: str) -> Any:
    frame = as_frame(values, argument)
    if names is None or (own := own_names(frame or values, argument)) is None:
        return frame or values
    if odd := set(names).symmetric_difference(own):
        name = min(odd)
        had = "lacks" if name in names else "has"
        raise ValueError(f"{argument} {had} the column {name!r}, unlike the chunks before it.")
    return frame.select(names) if frame else values


def _require_same_names(parts: list[Moments]) -> None:
    for field in ("feature_names", "target_names"):
        found = list(dict.fromkeys(part._origin[field] for part in parts if field in part._origin))
        if len(found) > 1:
            raise ValueError(
                f"These moments have other columns: {found[0]!r:.200} and {found[1]!r:.200}."
            )
