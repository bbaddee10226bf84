"""The base of every regression's result."""

import warnings
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._config import get_num_threads
from snapline._errors import ConvergenceWarning, RankWarning
from snapline._extension import native
from snapline._frames import column_names, in_fitted_order
from snapline._inputs import as_array

if TYPE_CHECKING:
    from snapline._snapline_baseline import Outcome

#: A float, or an array of them if y was 2-D. A union would make type checkers refuse either use.
PerTarget: TypeAlias = Any

#: Of the pickled state. A change to any result's fields raises it and adds a migration.
_FORMAT_VERSION = 1
_WARNINGS = {"rank": RankWarning, "convergence": ConvergenceWarning}


class LinearFit:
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
    """

    coef: NDArray[np.float64]
    intercept: PerTarget
    rss: PerTarget
    r2: PerTarget
    n_samples: int
    feature_names: tuple[str, ...] | None
    method: str

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} is made by a model's function, such as ols(X, y).")

    @classmethod
    def _from_native(cls, outcome: "Outcome", X: object) -> Self:
        """Must be called by the public function itself, for warnings to point at its caller."""
        fields, raised = outcome
        for code, message in raised:
            warnings.warn(message, _WARNINGS[code], stacklevel=3)
        fields["feature_names"] = column_names(X)
        fit = object.__new__(cls)
        object.__setattr__(fit, "__dict__", fields)
        return fit

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return ``X @ coef.T + intercept``. A 1-D X is one column, as it is in a fit.

        If the fit and X both come from data frames, columns are matched by name.
        """
        rows = as_array(in_fitted_order(X, self.feature_names), "X")
        if rows.ndim == 1 and self.coef.shape[-1] > 1:
            raise ValueError(
                f"X has one dimension, so it is one column, but the fit has {self.coef.shape[-1]}. "
                "For a single row, pass X[[i]], or frame.iloc[[i]]."
            )
        return native.predict(rows, self.coef, self.intercept, get_num_threads())

    def __repr__(self) -> str:
        shown = ("coef", "intercept", *self._shown, "r2", "method")
        return f"{type(self).__name__}({', '.join(f'{n}={_brief(vars(self)[n])}' for n in shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be deleted.")

    def __getstate__(self) -> dict[str, Any]:
        return {"format": _FORMAT_VERSION, "fields": dict(vars(self))}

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


def _brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if not isinstance(value, np.ndarray):
        return repr(value)
    items = [_brief(item) for item in value[:3]]
    items += ["..."] if len(value) > 6 else []
    items += [_brief(item) for item in value[max(3, len(value) - 3) :]]
    return f"[{', '.join(items)}]"
