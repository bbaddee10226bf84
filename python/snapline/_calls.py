"""What every model and every prediction does around its own work.

That is formulas, missing values, names and progress. A model's body sees none of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from numpy import atleast_1d, ndarray

from snapline._folds import without_rows
from snapline._frames import Frame, as_frame, in_fitted_order, own_names
from snapline._progress import is_watched, showing
from snapline._rows import ROW_ARGUMENTS, Rows

if TYPE_CHECKING:
    from snapline._result import Result

Function = TypeVar("Function", bound=Callable[..., Any])

FITTING_ADVICE = 'Pass missing="drop" to skip such rows.'
_PREDICTING_ADVICE = 'Fill it in, or fit with missing="drop", which predicts NaN for such rows.'


def model(function: Function) -> Function:
    """Make a model's function serve the options ``missing`` and ``progress`` that it declares."""
    defaults: dict[str, Any] = function.__kwdefaults__ or {}
    may_show_progress = defaults.get("progress", False) is None

    @wraps(function)
    def fit(X: Any, *given: Any, **options: Any) -> Any:
        if (
            type(X) is not ndarray
            or (options and ("missing" in options or "progress" in options))
            or (may_show_progress and is_watched())
        ):
            return _fit(function, X, given, options)
        try:
            # Unpacking the arguments would show in a small fit.
            if not options and len(given) == 1:
                return function(X, given[0])
            return function(X, *given, **options)
        except ValueError as error:
            rows = Rows(X, _bound(function, given, options))
            raise rows.reworded(error, FITTING_ADVICE) from error.__cause__

    return cast(Function, fit)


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
    function: Callable[..., Any], X: Any, given: tuple[Any, ...], options: dict[str, Any]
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
        options = {"y": None} | options if "y" in function.__code__.co_varnames[:2] else options
    arguments = _bound(function, given, options)
    rows = Rows(X, arguments)
    try:
        origin = prepare(rows, text, arguments)
        if "fit_intercept" in defaults and text is not None:
            arguments["fit_intercept"] = origin["coding"]["has_intercept"]
        if rows.kept is not None and "cv" in arguments:
            arguments["cv"] = without_rows(arguments["cv"], rows.kept, X, arguments.get("y"))
        with showing(name, options.get("progress", defaults.get("progress", False))):
            result = function(rows.X, **arguments | rows.others)
    except ValueError as error:
        raise rows.reworded(
            error, FITTING_ADVICE, None if text else f"sl.{name}"
        ) from error.__cause__
    return result._with_origin(origin)


def as_table(data: Any, user: str) -> Frame:
    from snapline._formula import table_of  # This also names the extra, if that is missing.

    frame = as_frame(table_of(data) if isinstance(data, Mapping) else data, "The data")
    if frame is None:
        raise TypeError(f"A data frame must go with {user}, not {type(data).__name__}.")
    return frame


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
    missing = arguments.get("missing", "raise")
    if not isinstance(missing, str) or missing not in ("raise", "drop"):
        raise ValueError(f'missing must be "raise" or "drop", but is {missing!r:.40}.')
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
        implied = {"offset", "sample_weight"} if are_fitted else {"offset"}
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
