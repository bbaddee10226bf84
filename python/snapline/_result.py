"""The bases of all results."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snapline._config import get_num_threads
from snapline._errors import ConvergenceWarning, RankWarning
from snapline._extension import native
from snapline._frames import column_names, in_fitted_order
from snapline._inputs import Matrix, as_predictors

if TYPE_CHECKING:
    from snapline._snapline_baseline import Outcome, Predictors

#: A float, or an array of them if y was 2-D. A union would make type checkers refuse either use.
PerTarget: TypeAlias = Any

#: Of the pickled state. A change to any result's fields raises it and adds a migration.
_FORMAT_VERSION = 1
_WARNINGS = {"rank": RankWarning, "convergence": ConvergenceWarning}


class Result:
    """Immutable fields that pickle. Those that start with an underscore are not stored."""

    feature_names: tuple[str, ...] | None

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} is made by a model's function, such as ols(X, y).")

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        result = object.__new__(cls)
        object.__setattr__(result, "__dict__", fields)
        return result

    @classmethod
    def _from_native(cls, outcome: Outcome, X: object) -> Self:
        """Must be called by the public function itself, for warnings to point at its caller."""
        fields, raised = outcome
        for code, message in raised:
            warnings.warn(message, _WARNINGS[code], stacklevel=3)
        fields["feature_names"] = column_names(X)
        return cls._from_fields(fields)

    def _new_rows(self, X: Matrix, columns: int) -> Predictors:
        rows = as_predictors(in_fitted_order(X, self.feature_names))
        if columns > 1 and getattr(rows if isinstance(rows, np.ndarray) else X, "ndim", 2) == 1:
            raise ValueError(
                f"X has one dimension, so it is one column, but the fit has {columns}. "
                "For a single row, pass X[[i]], or frame.iloc[[i]]."
            )
        return rows

    def __repr__(self) -> str:
        shown = (f"{name}={_brief(getattr(self, name))}" for name in self._shown)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be deleted.")

    def __getstate__(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {"format": _FORMAT_VERSION, "fields": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("format") != _FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {state.get('format')!r}, but "
                f"snapline {native.VERSION} reads format {_FORMAT_VERSION}. Upgrade snapline."
            )
        vars(self).update(state["fields"])
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


class LinearFit(Result):
    """A fitted linear model. It is immutable, holds no training rows, and pickles.

    With a 2-D y of k columns, ``coef`` is (k, p), and the other values of a target are (k,).

    Attributes:
        coef: The coefficients, in the units of the data.
        intercept: Zero if none was fitted.
        rss: The weighted residual sum of squares.
        r2: 1 - RSS / TSS, with TSS about the mean, or about zero if there is no intercept.
        n_samples: The number of rows of positive weight.
        feature_names: The names of the columns of X if it was a data frame, otherwise None.
        method: The route that was taken.
        converged: Whether an iterative route met its tolerance.
        n_iter: The most iterations that any target took; 0 for a direct route.
    """

    coef: NDArray[np.float64]
    intercept: PerTarget
    rss: PerTarget
    r2: PerTarget
    n_samples: int
    method: str
    converged: bool
    n_iter: int

    def __init_subclass__(cls, shown: tuple[str, ...] = ()) -> None:
        cls._shown = ("coef", "intercept", *shown, "r2", "method")

    def predict(self, X: Matrix) -> NDArray[np.float64]:
        """Return ``X @ coef.T + intercept``. A 1-D X is one column, as it is in a fit.

        If the fit and X both come from data frames, columns are matched by name.
        """
        rows = self._new_rows(X, self.coef.shape[-1])
        return native.predict(rows, self.coef, self.intercept, get_num_threads())


def _brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if not isinstance(value, np.ndarray):
        return str(value) if isinstance(value, np.integer) else repr(value)
    items = [_brief(item) for item in value[:3]]
    items += ["..."] if len(value) > 6 else []
    items += [_brief(item) for item in value[max(3, len(value) - 3) :]]
    return f"[{', '.join(items)}]"
