"""What a model's body gets as X if the rows have been reduced to moments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(slots=True)
class Reduced:
    """One state of moments, or one for each fold or class.

    Attributes:
        y: The classes; or else an empty array with the dimensions of y, or None if it had none.
        origin: The fields of a result that say what the data were.
        ask: Sums the answers to one of `logistic`'s questions over all the rows.
    """

    parts: list[dict[str, Any]]
    y: NDArray[Any] | None
    origin: dict[str, Any]
    are_classes: bool = False
    ask: Callable[[dict[str, Any]], NDArray[Any]] | None = None


class Reducible:
    """The base of `Moments`, which the layers below it know by this."""

    @classmethod
    def _reduced(cls, parts: Any) -> Reduced:
        raise NotImplementedError


def holds_moments(X: object) -> bool:
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, Reducible)


def is_dask(values: object) -> bool:
    return hasattr(type(values), "__dask_graph__")
