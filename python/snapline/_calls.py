"""What every model and every prediction does around its own work.

That is formulas, missing values, names and progress. A model's body sees none of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, wraps
from math import prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

from numpy import atleast_1d, empty, integer, ndarray, ndim

from snapline._folds import without_rows
from snapline._frames import Frame, as_frame, in_fitted_order, own_names
from snapline._progress import is_watched, showing
from snapline._reduced import Reduced, Reducible, holds_moments, is_dask
from snapline._rows import ROW_ARGUMENTS, Rows, unstacked

if TYPE_CHECKING:
    from snapline._result import Result

Function = TypeVar("Function", bound=Callable[..., Any])
Kind: TypeAlias = Literal["regression", "classifier", "batch"]

FITTING_ADVICE = 'Pass missing="drop" to skip such rows.'
_PREDICTING_ADVICE = 'Fill it in, or fit with missing="drop", which predicts NaN for such rows.'


def model(function: Function) -> Function:
    """Make a squared-loss model take all kinds of X, and serve its ``missing`` and ``progress``."""
    return _wrapped(function, "regression")


def classifier(function: Function) -> Function:
    """The same for one whose y is labels."""
    return _wrapped(function, "classifier")


def batch_model(function: Function) -> Function:
    """The same for one that makes many fits, in which a dropped row keeps its place."""
    return _wrapped(function, "batch")


def _wrapped(function: Function, kind: Kind) -> Function:
    defaults: dict[str, Any] = function.__kwdefaults__ or {}
    may_need_more = kind == "batch" or defaults.get("progress", False) is None

    @wraps(function)
    def fit(X: Any, *given: Any, **options: Any) -> Any:
        if (
            type(X) is not ndarray
            or (options and ("missing" in options or "progress" in options))
            or (may_need_more and (kind == "batch" or is_watched()))
        ):
            return _fit(function, kind, X, given, options)
        try:
            # Unpacking the arguments would show in a small fit.
            if not options and len(given) == 1:
                return function(X, given[0])
            return function(X, *given, **options)
        except ValueError as error:
            rows = Rows(X, _bound(function, given, options))
            raise rows.reworded(error, FITTING_ADVICE) from error.__cause__

    return cast(Function, fit)


def _takes_y(function: Callable[..., Any]) -> bool:
    return "y" in function.__code__.co_varnames[:2]


def _bound(
    function: Callable[..., Any], given: tuple[Any, ...], options: dict[str, Any]
) -> dict[str, Any]:
    """Return the arguments after X by name."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    names = names[names.index("X") + 1 :]
    if len(given) > len(names) or not options.keys().isdisjoint(names[: len(given)]):
        raise TypeError(
            f"{function.__name__}() got too many positional arguments. Pass its options by name."
        )
    return dict(zip(names, given, strict=False)) | options


def _fit(
    function: Callable[..., Any],
    kind: Kind,
    X: Any,
    given: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    name, defaults = function.__name__, function.__kwdefaults__ or {}
    text = X if isinstance(X, str) else None
    if text is not None:
        X, given = (
            (given[0], given[1:])
            if given
            else (options.pop("data" if "data" in options else "y", None), ())
        )
        X = as_table(X, f"a formula, as in {name}({text!r:.40}, frame)")
        options = {"y": None} | options if _takes_y(function) else options
    arguments = _bound(function, given, options)
    if holds_moments(X) or is_dask(X):
        X = _reduce(function, kind, X, arguments)
    elif "groups" in defaults and kind == "batch" and _is_stacked(X):
        X = unstacked(X, arguments)
    rows = Rows(X, arguments)
    try:
        origin = X.origin if isinstance(X, Reduced) else prepare(rows, text, arguments)
        if "fit_intercept" in defaults and text is not None:
            arguments["fit_intercept"] = origin["coding"]["has_intercept"]
        if rows.kept is not None and "cv" in arguments:
            arguments["cv"] = without_rows(arguments["cv"], rows.kept, X, arguments.get("y"))
        if kind == "batch":
            groups = arguments.get("groups")
            rows.reopen(
                None if text else X,
                X.column(groups) if text and isinstance(groups, str) else groups,
            )
        with showing(name, options.get("progress", defaults.get("progress", False))):
            result = function(rows.X, **arguments | rows.others)
    except ValueError as error:
        raise rows.reworded(
            error, FITTING_ADVICE, None if text else f"sl.{name}"
        ) from error.__cause__
    return result._with_origin(origin)


def _is_stacked(X: Any) -> bool:
    return (ndim(X[0]) + 1 if isinstance(X, list | tuple) and X else getattr(X, "ndim", 0)) == 3


def _reduce(function: Callable[..., Any], kind: Kind, X: Any, arguments: dict[str, Any]) -> Reduced:
    """Turn moments or Dask data into what a model's body takes, and suit its arguments to that."""
    name, default_cv = function.__name__, (function.__kwdefaults__ or {}).get("cv")
    source = "Dask data" if is_dask(X) else "moments"
    if kind == "batch" or (
        kind == "classifier" and (not is_dask(X) or "alphas" in function.__code__.co_varnames)
    ):
        raise ValueError(f"{name} needs the rows in memory, not {source}.")
    _checked_missing(arguments)
    for option in () if is_dask(X) else ("y", "sample_weight"):
        if arguments.get(option) is not None:
            raise ValueError(f"Leave out {option}: the moments have it already, from their update.")
    for option in ("cluster", "groups", "offset"):
        if arguments.get(option) is not None:
            raise ValueError(f"{option} needs the rows in memory, not {source}.")
    if arguments.get("cov", "classical") != "classical":
        raise ValueError(f"cov={arguments['cov']!r:.20} needs the rows in memory, not {source}.")

    parts = len(X) if isinstance(X, list | tuple) else 1
    cv = arguments.get("cv", parts if parts > 1 else "gcv" if default_cv == "loo" else default_cv)
    if default_cv is not None:
        is_count = isinstance(cv, int | integer) and cv >= 2 and (parts == 1 or cv == parts)
        if not is_count and not isinstance(cv, str):
            raise ValueError(
                f"cv must be a count of folds on {source}, from 2, and one for each of a list."
            )
        arguments["cv"] = cv
    if is_dask(X):
        from snapline._dask import reduce_partitions

        if arguments.get("y") is None and _takes_y(function):
            raise TypeError("y must be given.")
        reduced = reduce_partitions(
            X, arguments, None if isinstance(cv, str) else cv, kind == "classifier"
        )
    else:
        first = X if isinstance(X, Reducible) else X[0]
        reduced = first._reduced(sum(X) if parts > 1 and default_cv is None else X)
    arguments.pop("sample_weight", None)
    if _takes_y(function):
        if reduced.y is None:
            raise ValueError(f"These moments have no y, so they serve pca, but not {name}.")
        arguments["y"] = reduced.y
    return reduced


def as_table(data: Any, user: str) -> Frame:
    if is_dask(data):
        raise ValueError("A formula needs the rows in memory, not Dask data.")
    from snapline._formula import table_of  # This also names the extra, if that is missing.

    frame = as_frame(table_of(data) if isinstance(data, Mapping) else data, "The data")
    if frame is None:
        raise TypeError(f"A data frame must go with {user}, not {type(data).__name__}.")
    return frame


def _checked_missing(arguments: dict[str, Any]) -> str:
    missing = arguments.get("missing", "raise")
    if not isinstance(missing, str) or missing not in ("raise", "drop"):
        raise ValueError(f'missing must be "raise" or "drop", but is {missing!r:.40}.')
    return missing


def prepare(
    rows: Rows,
    text: str | None,
    arguments: dict[str, Any],
    coding: dict[str, Any] | None = None,
    may_be_empty: bool = False,
) -> dict[str, Any]:
    """Get rows ready for a fit, and return the result's fields that say where they came from.

    Args:
        text: The formula, if there is one.
        coding: What it has learnt from earlier rows.
    """
    missing = _checked_missing(arguments)
    origin: dict[str, Any] = {"library": rows.X.library} if isinstance(rows.X, Frame) else {}
    if text is not None:
        from snapline._formula import Formula

        named = {name: own for name, own in rows.others.items() if isinstance(own, str)}
        formula = Formula(text, coding) if coding else Formula.parse(text, rows.X, named, arguments)
        rows.apply(formula, missing == "drop", "y" in arguments, must_leave_some=not may_be_empty)
        origin |= {"formula": text, "coding": formula.coding}
    elif missing == "drop":
        rows.drop_incomplete(must_leave_some=not may_be_empty)
    if missing == "drop":
        origin |= {"missing": missing, "dropped_rows": rows.dropped, "n_dropped": len(rows.dropped)}
    if names := own_names(rows.X):
        targets = origin["coding"]["targets"] if text else own_names(rows.others.get("y"), "y")
        origin |= {"feature_names": names, "target_names": targets}
    return origin


def by_row(method: Function) -> Function:
    """Make a result's method take rows as its fit did, and answer for each that it was given."""

    @wraps(method)
    def answer(self: Result, X: Any, *given: Any, **options: Any) -> Any:
        if type(X) is Frame:  # Another of these methods has got it ready.
            return method(self, X, *given, **options)
        if type(X) is not ndarray or given or options or self.formula or self.missing == "drop":
            return _answer(method, self, X, _bound(method, given, options))
        try:
            return method(self, X)
        except ValueError as error:
            raise Rows(X, {}).reworded(error, _PREDICTING_ADVICE) from error.__cause__

    return cast(Function, answer)


def rows_for(fit: Result, X: Any, arguments: dict[str, Any], are_fitted: bool = False) -> Rows:
    """Get rows ready for a result. Its formula supplies a y or an offset that is None.

    Args:
        are_fitted: Whether they are the fit's own, with its weights, and less all that it dropped.
    """
    also = fit.dropped_rows if are_fitted else None
    if fit.coding is not None:
        X = as_table(X, "a fit that has a formula")
        implied = {"offset", "groups", *["sample_weight"] * are_fitted}
        for name in implied & fit.coding["named"].keys() & arguments.keys():
            if arguments[name] is None:
                arguments = arguments | {name: fit.coding["named"][name]}
    elif fit.feature_names and isinstance(X, Mapping):
        columns = {str(name): atleast_1d(values) for name, values in X.items()}
        X = Frame.of_arrays(columns, max(map(len, columns.values()), default=0))
    elif (
        fit.feature_names
        and not as_frame(X)
        and (names := own_names(X))
        and len(fit.feature_names) == 1
    ):
        Frame.of_arrays({names[0]: X}, len(X)).select(fit.feature_names)  # Refuses another name.
    rows = Rows(in_fitted_order(X, None if fit.coding else fit.feature_names), arguments)
    try:
        if fit.formula is not None and fit.coding is not None:
            from snapline._formula import Formula

            with_target = "y" in arguments and arguments["y"] is None
            rows.apply(
                Formula(fit.formula, fit.coding), fit.missing == "drop", with_target, also=also
            )
        elif fit.missing == "drop":
            rows.drop_incomplete(must_leave_some=False, also=also)
    except ValueError as error:
        raise rows.reworded(error, _PREDICTING_ADVICE) from error.__cause__
    return rows


def _answer(method: Callable[..., Any], fit: Result, X: Any, arguments: dict[str, Any]) -> Any:
    if is_dask(X) and arguments.keys().isdisjoint(ROW_ARGUMENTS) and not fit.formula:
        from snapline._dask import on_each_partition

        example = empty((0, len(fit.feature_names) if fit.feature_names else prod(X.shape[1:])))
        return on_each_partition(
            partial(getattr(fit, method.__name__), **arguments), X, example, fit.missing == "drop"
        )
    code = method.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    arguments = {name: None for name in parameters if name in ROW_ARGUMENTS} | arguments
    # Only the rows that were fitted come with both a y and weights.
    rows = rows_for(fit, X, arguments, are_fitted={"y", "sample_weight"} <= arguments.keys())
    try:
        result = method(fit, rows.X, **arguments | rows.others)
    except ValueError as error:
        raise rows.reworded(error, _PREDICTING_ADVICE) from error.__cause__
    if rows.kept is None:
        return result
    if isinstance(result, tuple):
        return tuple(map(rows.restore, result))
    return rows.restore(result) if isinstance(result, ndarray) else result._restored(rows.restore)
