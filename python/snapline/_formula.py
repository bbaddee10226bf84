"""Formulas, through formulaic.

It parses them and codes their terms. Missing values, the intercept and unseen levels are handled
here, and all that it learns is kept as plain values, so that pickles do not depend on its classes.
"""

from __future__ import annotations

import copy
import difflib
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapline._aliases import (
    alias,
    columns_in,
    is_nested,
    strangers_in,
    with_aliases,
    without_aliases,
)
from snapline._errors import bad_value
from snapline._extras import extra
from snapline._frames import Frame, require_aligned
from snapline._messages import warn

with extra("formula", "A formula"):
    import formulaic
    import pandas as pd
    from formulaic.errors import FormulaicError
    from formulaic.materializers import PandasMaterializer
    from formulaic.parser.types import Factor

    from snapline._variables import TRANSFORMS, as_variable

_MOST_LEVELS_SHOWN = 8
_ACROSS_ROWS = re.compile(r"\b(lag|shift|diff|pct_change|rolling|expanding|ewm|cum\w+)\(")


def table_of(columns: Mapping[Any, Any]) -> Any:
    """The rows go by position, as they do between arguments."""
    require_aligned({repr(name): values for name, values in columns.items()})
    if all(np.ndim(values) == 0 for values in columns.values()):
        return pd.DataFrame([columns])
    return pd.DataFrame({name: getattr(own, "array", own) for name, own in columns.items()})


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        yield
    except (FormulaicError, SyntaxError) as error:
        plain = without_aliases(re.sub(r"\x1b\[[\d;]*m", "", str(error)))
        raise ValueError(f"In the formula {text!r}: {plain}") from error


class Formula:
    """Turns a table into a target and predictors. The first table decides their coding.

    Attributes:
        coding: What that is: the ``variables`` that it reads; the ``named`` columns of weights and
            the like; ``has_intercept``; the names of the ``targets`` and ``predictors``; the
            ``levels`` of each factor, or None for numbers; and the ``state`` of its transforms.
    """

    def __init__(self, text: str, coding: dict[str, Any]) -> None:
        self._text, self.coding = text, copy.deepcopy(coding)
        self._left, right = _sides(text, coding["variables"], tuple(coding["named"].values()))
        self._right = [term for term in right if term != "1" or coding["has_intercept"]]

    @classmethod
    def parse(
        cls, text: str, table: Frame, named: dict[str, str], arguments: dict[str, Any]
    ) -> Formula:
        """A dot stands for the columns that are neither on the left nor ``named``."""
        left, right = _sides(text, table.names, tuple(named.values()))
        if bool(left) != ("y" in arguments):
            rule = (
                'must have no left side here, as in "~ a + b"'
                if left
                else 'needs a left side, as in "y ~ x"'
            )
            raise ValueError(f"The formula {text!r} {rule}.")
        if all(term == "1" for term in right):
            raise ValueError(f"The formula {text!r} has no predictors.")
        wanted = arguments.get("fit_intercept")
        if wanted is not None and not isinstance(wanted, bool | np.bool_):
            raise TypeError(f"fit_intercept must be True or False, not {type(wanted).__name__}.")
        if wanted and "1" not in right:
            raise ValueError(f"The formula {text!r} has no intercept, but fit_intercept is True.")
        aliased = with_aliases(text, table.labels)
        for name in [*strangers_in(aliased), *columns_in(aliased)]:
            cls.column(table, name, "The formula")
        read = _read_by([*left, *right])
        coding = {
            "variables": tuple(name for name in table.names if name in read),
            "named": named,
            "has_intercept": "1" in right and (wanted is None or bool(wanted)),
            "targets": tuple(without_aliases(factor.expr) for factor in _factors(left)) or None,
            "predictors": None,
            "levels": {},
            "state": {},
        }
        return cls(text, coding)

    @staticmethod
    def column(table: Frame, name: str, user: str) -> Any:
        if name not in table.labels:
            near = difflib.get_close_matches(name, table.labels, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"{user} names the column {name!r}, which the data lack.{hint}")
        return table.column(name)

    def variables(self, with_target: bool) -> tuple[str, ...]:
        read = _read_by([*self._left, *self._right] if with_target else self._right)
        return tuple(name for name in self.coding["variables"] if name in read)

    @property
    def reaches_across_rows(self) -> bool:
        return _ACROSS_ROWS.search(self._text) is not None

    @property
    def has_learnt(self) -> bool:
        return self.coding["predictors"] is not None

    def forget(self) -> None:
        self.coding |= {"predictors": None, "levels": {}, "state": {}}

    def warn_of_lost_terms(self) -> None:
        for expr, levels in self.coding["levels"].items():
            name = without_aliases(expr)
            if levels and len(levels) == 1 and self.coding["has_intercept"]:
                warn("rank", f"{name} has only the level {levels[0]!r}, so it gives no column.")

    def target(self, table: Frame) -> Any:
        """Labels stay labels, for the classifiers."""
        if any(len(term.factors) > 1 for term in self._left):
            raise ValueError(f"The left side of {self._text!r} must list targets, as in y1 + y2.")
        columns = {}
        for factor in _factors(self._left):
            name = without_aliases(factor.expr)
            if factor.eval_method is Factor.EvalMethod.LOOKUP:
                columns[name] = self.column(table, name, "The formula")
            else:
                term = formulaic.parser.types.Term([factor])
                values = self._evaluate([term], table)[1][factor.expr]
                columns[name] = np.asarray(values)
        if len(columns) == 1:
            return next(iter(columns.values()))
        return Frame.of_arrays(columns, table.rows)

    def predictors(self, table: Frame) -> Frame:
        known = self.coding["predictors"]
        if table.rows == 0:
            return Frame.of_arrays({name: np.empty(0) for name in known or ["none"]}, 0)
        matrix, factors = self._evaluate(self._right, table)
        coded = [
            (name, column.to_numpy()) for name, column in matrix.items() if name != "Intercept"
        ]
        columns = {without_aliases(name): values for name, values in coded}
        if len(columns) < len(coded):
            raise ValueError(
                f"In {self._text!r}, a column has the name of another term. Rename it."
            )

        encoded = matrix.model_spec.encoder_state
        levels = {expr: state.get("categories") for expr, (_, state) in encoded.items()}
        gaps = np.zeros(table.rows, bool)
        for expr, own in levels.items():
            if known and (own is None) != (self.coding["levels"].get(expr) is None):
                held = "numbers" if own else "categories"
                raise ValueError(f"{without_aliases(expr)} held {held} in the fit, but not now.")
            # Left alone, both a gap and a new level would be coded as the baseline.
            if own is not None:
                gaps |= _check_levels(without_aliases(expr), factors[expr], own)
        if known is None:
            self.coding |= {"predictors": tuple(columns), "levels": levels}
        elif tuple(columns) != known:
            raise ValueError(
                f"{self._text!r} gives other columns for these data than it did in the fit."
            )
        if gaps.any():
            columns = {name: np.where(gaps, np.nan, values) for name, values in columns.items()}
        return Frame.of_arrays(columns, table.rows)

    def _evaluate(self, terms: list[Any], table: Frame) -> tuple[Any, dict[str, Any]]:
        """Return the coded terms, and each factor's values before that."""
        levels = self.coding["levels"]
        read = _read_by(terms)
        # NumPy would add booleans as a logical or.
        counted = _read_by(term for term in terms if re.search(r"[-+*]", str(term)))
        variables = {
            alias(name): as_variable(
                table.column(name), levels.get(alias(name)) is not None, name in counted
            )
            for name in table.names
            if name in read
        }
        kinds = {
            expr: (Factor.Kind.NUMERICAL, {})
            if own is None
            else (Factor.Kind.CATEGORICAL, {"categories": own})
            for expr, own in levels.items()
        }
        spec = formulaic.ModelSpec(
            formulaic.SimpleFormula(terms, _ordering="none"),
            na_action="ignore",
            output="pandas",
            transform_state=self.coding["state"],
            encoder_state=kinds,
        )
        data = pd.DataFrame(variables, index=pd.RangeIndex(table.rows), copy=False)
        materializer = PandasMaterializer(data, context=TRANSFORMS)
        # What it would warn of, a new level or the logarithm of 0, is refused afterwards.
        with _blaming(self._text), warnings.catch_warnings(action="ignore"):
            try:
                matrix = materializer.get_model_matrix(spec)
            finally:  # Its own complaint about such a factor, if it has one, is obscure.
                _require_numbers(materializer.factor_cache)
        self.coding["state"] |= matrix.model_spec.transform_state
        values = {expr: own.values.__wrapped__ for expr, own in materializer.factor_cache.items()}
        return matrix, values


@lru_cache(maxsize=32)
def _sides(
    text: str, columns: tuple[str, ...], named: tuple[str, ...]
) -> tuple[list[Any], list[Any]]:
    """Return the terms on the left and on the right, in aliases."""
    aliased = with_aliases(text, set(columns))
    tildes = (found.start() for found in re.finditer("~", aliased))
    middle = next((place for place in tildes if not is_nested(aliased, place)), 0)
    taken = {*named, *columns_in(aliased[:middle])}
    context = {
        "__formulaic_variables_available__": [alias(name) for name in columns if name not in taken]
    }
    with _blaming(text):
        parsed = formulaic.Formula(aliased, _context=context)
    sides = getattr(parsed, "lhs", []), getattr(parsed, "rhs", parsed)
    if not all(isinstance(side, list | formulaic.SimpleFormula) for side in sides):
        raise ValueError(f"The formula {text!r} has several parts, but only one is taken.")
    return list(sides[0]), list(sides[1])


def _factors(terms: list[Any]) -> list[Any]:
    return [factor for term in terms for factor in term.factors]


def _read_by(terms: Iterable[Any]) -> set[str]:
    return {name for term in terms for name in columns_in(str(term))}


def _require_numbers(factors: dict[str, Any]) -> None:
    for expr, factor in factors.items():
        kind = getattr(getattr(factor.values, "dtype", None), "kind", "f")
        if factor.metadata.kind is Factor.Kind.NUMERICAL and kind in "mMSUO":
            held, remedy = ("dates", "days") if kind in "mM" else ("text", "C")
            raise ValueError(
                without_aliases(f"In the formula, {expr} holds {held}. Write {remedy}({expr}).")
            )


def _check_levels(expr: str, values: Any, levels: list[Any]) -> NDArray[np.bool_]:
    """Refuse a value that is not among the levels, and return where one is missing."""
    series = pd.Series(values)
    gaps = series.isna().to_numpy()
    if (is_new := ~series.isin(levels).to_numpy() & ~gaps).any():
        row = int(is_new.argmax())
        shown = ", ".join(map(repr, levels[:_MOST_LEVELS_SHOWN]))
        shown += " and others" * (len(levels) > _MOST_LEVELS_SHOWN)
        raise bad_value(
            f"The fit knows {expr} only as {shown}, "
            f"but it is {series.iloc[[row]].tolist()[0]!r} in row {row}.",
            "formula",
            row,
        )
    return np.asarray(gaps)
