"""Formulas, through formulaic.

It parses them and codes their terms. Missing values, the intercept and unseen levels are handled
here, and all that it learns is kept as plain values, so that pickles do not depend on its classes.
"""

from __future__ import annotations

import ast
import copy
import difflib
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapline._errors import bad_value
from snapline._extras import extra
from snapline._frames import Frame

with extra("formula", "A formula"):
    import formulaic
    import pandas as pd
    from formulaic.errors import FormulaicError
    from formulaic.materializers import PandasMaterializer
    from formulaic.parser.types import Factor

    from snapline._variables import TRANSFORMS, as_variable

_MOST_LEVELS_SHOWN = 8


def table_of(columns: Mapping[Any, Any]) -> Any:
    return pd.DataFrame([columns] if all(map(np.isscalar, columns.values())) else dict(columns))


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        yield
    except (FormulaicError, SyntaxError) as error:
        plain = re.sub(r"\x1b\[[\d;]*m", "", str(error))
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
        self._left, right = _sides(text, coding["variables"])
        self._right = [term for term in right if term != "1" or coding["has_intercept"]]

    @classmethod
    def parse(
        cls, text: str, table: Frame, named: dict[str, str], arguments: dict[str, Any]
    ) -> Formula:
        """A dot stands for the columns that are neither on the left nor ``named``."""
        left, right = _sides(
            text, tuple(name for name in table.names if name not in named.values())
        )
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
        for factor in _factors([*left, *right]):
            if factor.eval_method is Factor.EvalMethod.LOOKUP:
                cls.column(table, factor.expr, "The formula")
        read = _names_in([*left, *right])[0]
        coding = {
            "variables": tuple(name for name in table.names if name in read),
            "named": named,
            "has_intercept": "1" in right and (wanted is None or bool(wanted)),
            "targets": tuple(factor.expr for factor in _factors(left)) or None,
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
        read = _names_in([*self._left, *self._right] if with_target else self._right)[0]
        return tuple(name for name in self.coding["variables"] if name in read)

    def allow_gaps(self, dropped: NDArray[np.intp]) -> None:
        if len(dropped) and "lag" in _names_in([*self._left, *self._right])[1]:
            raise ValueError(
                "lag() would reach across the rows that are dropped for missing values. "
                "Shift the column in the data instead."
            )

    def target(self, table: Frame) -> Any:
        """Labels stay labels, for the classifiers."""
        if any(len(term.factors) > 1 for term in self._left):
            raise ValueError(f"The left side of {self._text!r} must list targets, as in y1 + y2.")
        columns = {}
        for factor in _factors(self._left):
            if factor.eval_method is Factor.EvalMethod.LOOKUP:
                columns[factor.expr] = table.column(factor.expr)
            else:
                term = formulaic.parser.types.Term([factor])
                values = self._evaluate([term], table)[1][factor.expr]
                columns[factor.expr] = np.asarray(values)
        if len(columns) == 1:
            return next(iter(columns.values()))
        return Frame.of_arrays(columns, table.rows)

    def predictors(self, table: Frame) -> Frame:
        known = self.coding["predictors"]
        if table.rows == 0:
            return Frame.of_arrays({name: np.empty(0) for name in known or ["none"]}, 0)
        matrix, factors = self._evaluate(self._right, table)
        columns = {name: column.to_numpy() for name, column in matrix.items()}
        if self.coding["has_intercept"]:
            if "Intercept" in self.variables(False):
                raise ValueError("A formula cannot use a column named 'Intercept'. Rename it.")
            del columns["Intercept"]

        encoded = matrix.model_spec.encoder_state
        levels = {expr: state.get("categories") for expr, (_, state) in encoded.items()}
        for expr, own in levels.items():
            # Left alone, both a gap and a new level would be coded as the baseline.
            if own is not None and (gaps := _check_levels(expr, factors[expr], own)).any():
                first = next((name for name in columns if expr in name), None)
                if first is not None:
                    columns[first] = np.where(gaps, np.nan, columns[first])
        if known is None:
            self.coding |= {"predictors": tuple(columns), "levels": levels}
        elif tuple(columns) != known:
            raise ValueError(
                f"{self._text!r} gives other columns for these data than it did in the fit."
            )
        return Frame.of_arrays(columns, table.rows)

    def _evaluate(self, terms: list[Any], table: Frame) -> tuple[Any, dict[str, Any]]:
        """Return the coded terms, and each factor's values before that."""
        levels = self.coding["levels"]
        read = _names_in(terms)[0]
        variables = {
            name: as_variable(table.column(name), levels.get(name) is not None)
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
def _sides(text: str, available: tuple[str, ...]) -> tuple[list[Any], list[Any]]:
    with _blaming(text):
        parsed = formulaic.Formula(
            text, _context={"__formulaic_variables_available__": list(available)}
        )
    sides = getattr(parsed, "lhs", []), getattr(parsed, "rhs", parsed)
    if not all(isinstance(side, list | formulaic.SimpleFormula) for side in sides):
        raise ValueError(f"The formula {text!r} has several parts, but only one is taken.")
    return list(sides[0]), list(sides[1])


def _factors(terms: list[Any]) -> list[Any]:
    return [factor for term in terms for factor in term.factors]


def _names_in(terms: list[Any]) -> tuple[set[str], set[str]]:
    """Return the names that are read, and those that are called.

    formulaic's own list misses the arguments of ``center`` and its like, and a column ``scale``.
    """
    read: set[str] = set()
    called: set[str] = set()
    for factor in _factors(terms):
        if factor.eval_method is Factor.EvalMethod.LOOKUP:
            read.add(factor.expr)
            continue
        code = re.sub(r"`([^`]*)`", lambda quoted: f"Q({quoted[1]!r})", factor.expr)
        with _blaming(factor.expr):
            nodes = list(ast.walk(ast.parse(code, mode="eval")))
        calls = {node.func: node.args for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if not isinstance(node, ast.Name):
                continue
            (called if node in calls else read).add(node.id)
            if node.id == "Q":
                read |= {
                    str(name.value)
                    for name in calls.get(node, ())
                    if isinstance(name, ast.Constant)
                }
    return read, called


def _require_numbers(factors: dict[str, Any]) -> None:
    for expr, factor in factors.items():
        kind = getattr(getattr(factor.values, "dtype", None), "kind", "f")
        if factor.metadata.kind is Factor.Kind.NUMERICAL and kind in "mMSUO":
            held, remedy = ("dates", "days") if kind in "mM" else ("text", "C")
            raise ValueError(f"In the formula, {expr} holds {held}. Write {remedy}({expr}).")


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
