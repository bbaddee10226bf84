"""The bases of all results."""

from __future__ import annotations

from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    NoReturn,
    Self,
    TypeAlias,
    TypeVar,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapline._calls import by_row
from snapline._config import get_num_threads
from snapline._errors import NotAvailableError
from snapline._extension import native
from snapline._frames import own_names
from snapline._inputs import Matrix, as_call, as_complex, as_complex_call, as_predictors
from snapline._messages import warn, with_names
from snapline._missing import Missing
from snapline._tables import Library, coef_frame, coef_html

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from snapline._snapline_baseline import Call, Outcome, Predictors

Floats: TypeAlias = NDArray[np.float64]
#: A float, or an array of them if y was 2-D. A union would make type checkers refuse either use.
PerTarget: TypeAlias = Any

#: Of the pickled state. A change to any result's fields raises it and adds a migration.
_FORMAT_VERSION = 1
#: The fields that say what the data were. They are stored only where they differ from the default.
_ORIGIN = (
    "feature_names",
    "target_names",
    "library",
    "formula",
    "coding",
    "missing",
    "n_dropped",
    "dropped_rows",
)
_FLOAT64 = np.dtype(np.float64)
_NO_ROWS = np.frombuffer(b"", np.intp)

_new, _set = object.__new__, object.__setattr__

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """A property of a `Result` that is computed on first use, is read-only, and is not pickled."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self._key = f"_{compute.__name__}_cached"
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, result: None, owner: type) -> Self: ...
    @overload
    def __get__(self, result: Result, owner: type) -> Value: ...
    def __get__(self, result: Result | None, owner: type) -> Any:
        if result is None:
            return self
        if self._key not in vars(result):
            try:
                vars(result)[self._key] = _freeze(self._compute(result))
            except ValueError as error:  # With no arguments to blame, `hasattr` should say no.
                if type(error) is not ValueError:
                    raise
                raise NotAvailableError(*error.args) from None
        return vars(result)[self._key]


class Result:
    """Immutable fields that pickle. Those that start with an underscore are not stored.

    A field named ``retained`` holds what other values are computed from. It is not for direct use,
    and nor is ``coding``, which is what a formula has learnt.

    Attributes:
        feature_names, target_names: Those of the columns of X and y, if they had any.
        library: The package that X came from, if it was a data frame.
        formula, missing: As they were given.
        n_dropped, dropped_rows: How many rows ``missing="drop"`` skipped, and their positions,
            which a stream does not keep.
    """

    feature_names: tuple[str, ...] | None = None
    target_names: tuple[str, ...] | None = None
    library: Library | None = None
    formula: str | None = None
    coding: dict[str, Any] | None = None
    missing: Missing = "raise"
    n_dropped: int = 0
    dropped_rows: NDArray[np.intp] = _NO_ROWS

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} is made by a model's function, such as ols(X, y).")

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        result = _new(cls)
        _set(result, "__dict__", fields)
        return result

    @classmethod
    def _frozen(cls, fields: dict[str, Any]) -> Self:
        return cls._from_fields(_freeze(fields))

    @classmethod
    def _from_native(cls, outcome: Outcome, X: object) -> Self:
        fields, raised = outcome
        for code, message in raised:
            warn(code, with_names(message, own_names(X)))
        result = _new(cls)  # As `_from_fields`, whose call would show in a small fit.
        _set(result, "__dict__", fields)
        return result

    def _with_origin(self, origin: dict[str, Any]) -> Self:
        """Completes a result that is still being made."""
        _freeze(origin.get("dropped_rows"))
        vars(self).update(origin)
        if "path" in vars(self):
            vars(vars(self)["path"]).update(origin)
        return self

    @property
    def _origin(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in _ORIGIN if name in vars(self)}

    def _as_rows(self, X: Matrix) -> Predictors:
        return as_predictors(X)

    def _new_rows(self, X: Matrix, columns: int) -> Predictors:
        rows = self._as_rows(X)
        if columns > 1 and getattr(rows if isinstance(rows, np.ndarray) else X, "ndim", 2) == 1:
            raise ValueError(
                f"X has one dimension, so it is one column, but the fit has {columns}. "
                "For a single row, pass X[[i]], or frame.iloc[[i]]."
            )
        return rows

    def __repr__(self) -> str:
        names = (*self._shown, "n_dropped") if self.n_dropped else self._shown
        shown = (f"{name}={brief(getattr(self, name))}" for name in names)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: {name!r} cannot be deleted.")

    def __getstate__(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return stored_state(fields)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(load_state(self, state))


def stored_state(fields: dict[str, Any]) -> dict[str, Any]:
    return {"format": _FORMAT_VERSION, "fields": fields}


def load_state(owner: object, state: dict[str, Any]) -> dict[str, Any]:
    if state.get("format") != _FORMAT_VERSION:
        raise ValueError(
            f"This {type(owner).__name__} was stored in format {state.get('format')!r}, but "
            f"snapline {native.VERSION} reads format {_FORMAT_VERSION}. Upgrade snapline."
        )
    return _freeze(dict(state["fields"]))


def statistic(name: str, meaning: str) -> Any:
    """Return a property for an entry of a result's ``_statistics``."""
    return property(lambda fit: fit._statistics[name], doc=meaning)


class LinearFit(Result):
    """A fitted linear model. It is immutable, holds no training rows, and pickles.

    With a 2-D y of k columns, ``coef`` is (k, p), and the other values of a target are (k,).

    Attributes:
        coef: The coefficients, in the units of the data; complex if those are.
        intercept: Zero if none was fitted.
        rss: The weighted residual sum of squares.
        r2: 1 - RSS / TSS, with TSS about the mean, or about zero if there is no intercept.
        n_samples: The number of rows of positive weight.
        method: The route that was taken.
        converged: Whether an iterative route met its tolerance.
        n_iter: The most iterations that any target took; 0 for a direct route.
        loss_history: After gradient descent, the objective at the start and after each step.
    """

    coef: NDArray[np.float64]
    intercept: PerTarget
    rss: PerTarget
    r2: PerTarget
    n_samples: int
    method: str
    converged: bool
    n_iter: int
    loss_history: Floats | None = None

    def __init_subclass__(cls, shown: tuple[str, ...] = ()) -> None:
        cls._shown = ("coef", "intercept", *shown, "r2", "method")

    @by_row
    def predict(self, X: Matrix) -> NDArray[np.float64]:
        """Return ``X @ coef.T + intercept``. A 1-D X is one column, as it is in a fit.

        If the fit and X both come from data frames, columns are matched by name. After a
        formula, X is a frame with its variables. After ``missing="drop"``, a row with a gap is NaN.
        """
        # The general calls would be a quarter of a small prediction.
        if type(X) is np.ndarray and X.ndim == 2 and X.dtype is self.coef.dtype is _FLOAT64:
            return native.predict(X, self.coef, self.intercept, get_num_threads())
        return self._predict_rows(self._new_rows(X, self.coef.shape[-1]))

    def coef_table(self, level: float = 0.95, *, library: Library | None = None) -> Any:
        """Return a data frame with a row for each term, and any errors, tests and intervals.

        Args:
            level: The coverage of the intervals.
            library: "pandas", "polars" or "pyarrow". By default that of the data, or else pandas.
        """
        return coef_frame(self, level, library)

    def _repr_html_(self) -> str:
        return coef_html(self, repr(self))

    def _errors_and_tests(self, level: float) -> dict[str, tuple[Any, Any]]:
        """Return the further columns of `coef_table`: the intercept's values, and the rest."""
        return {}

    @property
    def _is_complex(self) -> bool:
        return self.coef.dtype.kind == "c"

    def _as_rows(self, X: Matrix) -> Predictors:
        return as_complex(X, "X") if self._is_complex else as_predictors(X)

    def _as_call(self, X: Matrix, y: ArrayLike | None, sample_weight: ArrayLike | None) -> Call:
        if y is None:
            raise TypeError("y must be given, since the fit has no formula.")
        return (as_complex_call if self._is_complex else as_call)(X, y, sample_weight)

    def _predict_rows(self, rows: Predictors) -> NDArray[np.float64]:
        predict = native.predict_complex if self._is_complex else native.predict
        return predict(rows, self.coef, self.intercept, get_num_threads())

    def _by_target(self, values: NDArray[Any]) -> Any:
        """Drop the first axis, which is that of the targets, unless y had one."""
        return values if self.coef.ndim == 2 else _plain(values[0])

    def _stack_targets(self, compute: Callable[[int, int], Floats]) -> Floats:
        """Call compute(target, threads) for each target."""
        if self.coef.ndim == 1:
            return compute(0, get_num_threads())
        return np.array([compute(k, get_num_threads()) for k in range(len(self.coef))])


Fit = TypeVar("Fit", bound=LinearFit)


class Path(Result, Generic[Fit]):
    """Fits at descending alphas."""

    alphas: Floats
    intercepts: Floats
    rss: Floats
    r2: Floats
    n_samples: int

    def _fit_at(self, i: int) -> Fit:
        raise NotImplementedError

    def _common_fields(self, i: int) -> dict[str, Any]:
        return self._origin | {
            "intercept": _plain(self.intercepts[i]),
            "rss": _plain(self.rss[i]),
            "r2": _plain(self.r2[i]),
            "n_samples": self.n_samples,
            "alpha": float(self.alphas[i]),
        }

    def __len__(self) -> int:
        return len(self.alphas)

    def __iter__(self) -> Iterator[Fit]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, position: int) -> Fit:
        if not isinstance(position, int | np.integer):
            raise TypeError(f"A path is indexed by one position, not by {position!r:.40}.")
        if not -len(self) <= position < len(self):
            raise IndexError(f"The path has {len(self)} fits, so there is none at {position}.")
        return self._fit_at(int(position) % len(self))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _freeze(value: Value) -> Value:
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, dict):
        _freeze(tuple(value.values()))
    elif isinstance(value, tuple):
        for part in value:
            _freeze(part)
    return value


def brief(value: object) -> str:
    if isinstance(value, float | complex):
        return f"{value:.6g}"
    if not isinstance(value, np.ndarray):
        return str(value) if isinstance(value, np.datetime64) else repr(_plain(value))
    items = [brief(item) for item in value[:3]]
    items += ["..."] if len(value) > 6 else []
    items += [brief(item) for item in value[max(3, len(value) - 3) :]]
    return f"[{', '.join(items)}]"
