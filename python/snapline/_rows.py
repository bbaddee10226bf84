"""The arguments of a call that have a row for each observation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from snapline._arrays import any_masked, as_array, as_vector, is_sparse
from snapline._errors import DROP_OR_FILL, NoSolutionError, NotNumbersError, bad_value
from snapline._frames import Frame, as_frame, own_names, require_aligned
from snapline._messages import formula_for, quoted, with_names
from snapline._missing import (
    Mask,
    emptiest_column,
    incomplete_column,
    incomplete_rows,
    keep_rows,
    with_gaps,
)

if TYPE_CHECKING:
    from snapline._formula import Formula

ROW_ARGUMENTS = ("y", "sample_weight", "cluster", "groups", "offset")


class StackHeight(int):
    """In place of labels: so many groups of one size follow one another."""


def _stack_of(values: Any) -> Any:
    if not isinstance(values, list | tuple):
        return np.asanyarray(values)
    if len({np.shape(own) for own in values}) > 1:
        raise ValueError(
            "Stacked groups must be of one size. Pass their rows, and groups, instead."
        )
    return np.ma.stack(values) if any_masked(values) else np.array(values)


def unstacked(X: Any, arguments: dict[str, Any]) -> Any:
    """Return an X of (groups, rows, columns) as rows, and change the other arguments to suit."""
    X = _stack_of(X)
    if arguments.get("groups") is not None:
        raise ValueError(
            "X has three dimensions, so its first is that of the groups. Leave groups out."
        )
    for name in ("y", "sample_weight"):
        if arguments.get(name) is None:
            continue
        values = _stack_of(arguments[name])
        if values.shape != X.shape[:2]:
            raise ValueError(f"{name} must have shape {X.shape[:2]}, but has {values.shape}.")
        arguments[name] = values.reshape(-1)
    arguments["groups"] = StackHeight(len(X))
    return X.reshape(X.shape[0] * X.shape[1], X.shape[2])


class Rows:
    """X and the other arguments, by name, from which rows are dropped together.

    Attributes:
        kept: Which rows of the input are left, or None if all are.
    """

    def __init__(self, X: Any, arguments: dict[str, Any]) -> None:
        self.X: Any = as_frame(X) or X
        self.others = {
            name: arguments[name] for name in ROW_ARGUMENTS if arguments.get(name) is not None
        }
        self.kept: Mask | None = None

    @property
    def dropped(self) -> NDArray[np.intp]:
        return np.flatnonzero([] if self.kept is None else ~self.kept)

    def drop(self, gaps: Mask) -> None:
        if not gaps.any():
            return
        require_aligned({"X": self.X, **self.others})
        self.X = keep_rows(self.X, ~gaps)
        for name, values in self.others.items():
            if not isinstance(values, int | float | np.number):
                self.others[name] = keep_rows(values, ~gaps)
        kept = np.ones(len(gaps), bool) if self.kept is None else self.kept.copy()
        kept[np.flatnonzero(kept)[gaps]] = False
        self.kept = kept

    def drop_incomplete(
        self, must_leave_some: bool, also: NDArray[np.intp] | None = None
    ) -> Mask | None:
        """Return which rows went. ``also`` lists some that go in any case."""
        gaps = incomplete_rows(self.X, "X")
        if gaps is None:
            return None
        for name, values in self.others.items():
            own = incomplete_rows(values, name, are_labels=name in ("cluster", "groups"))
            if own is None:
                continue
            if len(own) != len(gaps):
                raise ValueError(f"{name} has {len(own)} rows, but X has {len(gaps)}.")
            gaps = gaps | own
        if also is not None:
            gaps[also[also < len(gaps)]] = True
        if must_leave_some and len(gaps) and gaps.all():
            is_named = isinstance(self.X, Frame) and self.X.names
            hint = f" In X, {emptiest_column(self.X)!r} has the most." if is_named else ""
            raise ValueError(f"Every row has a missing value, so none is left.{hint}")
        self.drop(gaps)
        return gaps

    def apply(
        self,
        formula: Formula,
        drops: bool,
        with_target: bool,
        must_leave_some: bool = False,
        also: NDArray[np.intp] | None = None,
    ) -> None:
        """Replace the table that is X with the formula's columns.

        Incomplete rows go first, so that they have no part in its levels, means and knots.
        """
        table = self.X
        for name, values in self.others.items():
            if isinstance(values, str):
                self.others[name] = formula.column(table, values, name)
        require_aligned({"the data": table, **self.others})
        self.X = table.select(formula.variables(with_target), "The data")
        if drops:
            self.drop_incomplete(must_leave_some, also)
            if self.kept is not None and formula.reaches_across_rows:
                raise ValueError(
                    "The formula has a lag or the like, which would reach across the rows that are "
                    "dropped for missing values. Make that a column of the data instead."
                )
        else:
            _refuse_gaps(self.X)
        is_learning = not formula.has_learnt
        while True:
            table = self.X
            if with_target:
                self.others["y"] = formula.target(table)
            self.X = formula.predictors(table)
            gaps = self.drop_incomplete(must_leave_some) if drops else None
            if gaps is None or not gaps.any() or not is_learning or formula.reaches_across_rows:
                break
            # Terms such as log(-1) made more gaps, so what was learnt is not of the rows now left.
            formula.forget()
            self.X = table.filter(~gaps)
        if is_learning:
            formula.warn_of_lost_terms()

    def reopen(self, X: Any, groups: Any) -> None:
        """Put the dropped rows back in their places, without weight.

        Args:
            X, groups: As they were given. X is None if that is not what the model gets.
        """
        if self.kept is None:
            return
        predictors = self if X is None else Rows(X, {})
        if X is not None:
            predictors.drop_incomplete(must_leave_some=False)
        if is_sparse(X) or predictors.kept is None:
            self.X = as_frame(X) or X
        elif isinstance(table := predictors.X, Frame):  # Each column keeps its own precision.
            columns = {
                name: predictors.restore(as_array(table.column(name), f"X[{name!r}]"))
                for name in table.names
            }
            self.X = Frame.of_arrays(columns, len(self.kept))
        else:
            self.X = predictors.restore(as_array(predictors.X, "X"))
        weights = self.others.get("sample_weight")
        self.others |= {
            "y": self.restore(as_array(self.others.get("y"), "y")),
            "sample_weight": self.kept
            if weights is None
            else np.where(self.kept, self.restore(as_vector(weights, "sample_weight")), 0),
        }
        self.others |= {} if groups is None else {"groups": groups}
        self.kept = None

    def restore(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give results a row for each of the input's."""
        if self.kept is None:
            return values
        return with_gaps(values, np.flatnonzero(self.kept), len(self.kept))

    def reworded(self, error: ValueError, advice: str, caller: str | None = None) -> ValueError:
        """Give an error the rows' numbers in the input, the columns' names, and the way out.

        Args:
            advice: For a missing value.
            caller: The function to show with a formula, if X needs one.
        """
        argument, row = vars(error).pop("argument", None), vars(error).pop("row", -1)
        is_of_columns = isinstance(error, NoSolutionError) or argument == "penalty_factor"
        if argument is None and not is_of_columns:
            return error
        message = str(error)
        if row >= 0 and self.kept is not None:
            before, place, after = message.rpartition(f" in row {row}")
            message = before + place.replace(str(row), str(np.flatnonzero(self.kept)[row])) + after
        if is_of_columns or (argument == "X" and isinstance(self.X, Frame)):
            message = with_names(message, own_names(self.X))
        elif argument == "y" and (targets := as_frame(self.others.get("y"), "y")):
            message = with_names(message, targets.names)
        if str(argument).partition("[")[0] in ("X", *ROW_ARGUMENTS):
            message = message.replace(DROP_OR_FILL, advice)
        if not isinstance(error, NotNumbersError):
            error.args = (message,)
            return error
        if caller and str(argument).startswith("X") and (names := own_names(self.X)):
            table = as_frame(self.X) or Frame.of_arrays({names[0]: self.X}, len(self.X))
            y = self.others.get("y")
            target = "" if y is None else " + ".join(map(quoted, own_names(y, "y") or ["y"]))
            formula = formula_for(table, target).replace('"', '\\"')
            message += (
                f' Use a formula, on a frame that has all its columns: {caller}("{formula}", frame)'
            )
        return ValueError(message).with_traceback(error.__traceback__)


def _refuse_gaps(table: Frame) -> None:
    gaps = incomplete_rows(table, "X")
    if gaps is not None and gaps.any():
        row = int(gaps.argmax())
        name = next(name for name in table.names if incomplete_column(table.column(name))[row])
        message = f"The data have a missing value in row {row}, column {name!r}. {DROP_OR_FILL}"
        raise bad_value(message, f"X[{name!r}]", row)
