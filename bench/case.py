"""What is timed, against whom, and how each answer is checked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

import numpy as np

from problems import correlated


def coefficient_error(coef, expected, X, y, options):
    return np.abs(coef - expected).max() / np.abs(expected).max()


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    problem: Callable
    #: The ratio that is aimed at.
    target: float
    model: Callable
    #: Gives what the answers are checked against.
    reference: Callable
    #: A list holds one peer at several tolerances, the loosest first. The first to pass is timed.
    peers: dict[str, Callable | list[Callable]]
    #: Or a function that makes them from X and y.
    options: dict | Callable = field(default_factory=dict)
    error: Callable = coefficient_error
    tolerance: float = 1e-9
    #: Puts snapline's result in the form in which the peers answer.
    answer: Callable = attrgetter("coef")
    #: Of the X that snapline gets. The peers get whichever suits them best.
    order: str = "C"
    #: The peers that the quick mode leaves out; with "snapline", it leaves out the whole case.
    slow: frozenset = frozenset()


def shaped(rows, columns, **details):
    return f"{rows:,} x {columns:,}", partial(correlated, rows, columns, **details)
