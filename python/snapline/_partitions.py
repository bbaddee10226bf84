"""Cuts Dask collections, and arrays that go with them, into matching partitions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from snapline._arrays import any_masked
from snapline._extras import extra
from snapline._reduced import is_dask

with extra("dask", "A fit on Dask data"):
    import dask

_NAMES = ("X", "y", "sample_weight")


class _Pieces:
    """One argument's partitions, and their lengths, which are NaN where they are not known."""

    def __init__(self, values: Any) -> None:
        self.lengths: list[Any]
        if not is_dask(values):
            whole = values if hasattr(values, "iloc") else np.asanyarray(values)
            if whole.ndim == 0:
                raise TypeError(f"{values!r:.40} does not have a value for each of X's rows.")
            if isinstance(values, list | tuple) and whole.dtype.kind in "SU":
                whole = np.array(values, object)  # Beside text, a NaN would become text.
            self.parts, self.lengths = [whole], [len(whole)]
        elif hasattr(type(values), "numblocks"):
            if not 0 < values.ndim < 3:
                raise ValueError(
                    f"A Dask array must have one or two dimensions, not {values.ndim}."
                )
            joined = values.rechunk({1: -1}) if math.prod(values.numblocks[1:]) > 1 else values
            self.parts = list(joined.to_delayed(optimize_graph=False).ravel())
            self.lengths = list(joined.chunks[0])
        else:
            self.parts = values.to_delayed()
            self.lengths = [math.nan] * len(self.parts)

    @property
    def is_measured(self) -> bool:
        return not math.isnan(sum(self.lengths))

    def cut_like(self, lengths: list[int]) -> list[Any]:
        if lengths == self.lengths and is_dask(self.parts[0]):
            return self.parts
        own = list(pairwise(accumulate(self.lengths, initial=0)))
        result = []
        for start, end in pairwise(accumulate(lengths, initial=0)):
            cuts = [
                (part, max(start - first, 0), end - first)
                for part, (first, last) in zip(self.parts, own, strict=True)
                if first < end and last > start
            ] or [(self.parts[0], 0, 0)]
            slices = [(dask.delayed(_slice) if is_dask(cut[0]) else _slice)(*cut) for cut in cuts]
            result.append(dask.delayed(_join)(slices))
        return result


def _slice(values: Any, start: int, end: int) -> Any:
    return getattr(values, "iloc", values)[start:end]


def _join(slices: list[Any]) -> Any:
    if len(slices) == 1:
        return slices[0]
    if not hasattr(slices[0], "iloc"):
        return (np.ma.concatenate if any_masked(slices) else np.concatenate)(slices)
    import pandas

    return pandas.concat(slices)


def _count_rows(part: Any) -> int:
    return int(part.shape[0])


class Partitions:
    """Yields (X, y, weights) for each of X's partitions, or as many of those as it was given.

    Lengths that are not known take a pass to find. So as many partitions as X's are taken to match
    until `measure` is called.
    """

    def __init__(self, *arguments: Any) -> None:
        self._pieces = [None if values is None else _Pieces(values) for values in arguments]
        given = [own for own in self._pieces if own is not None]
        self._x = given[0]
        self._parts = [None if own is None else own.parts for own in self._pieces]
        is_cut_alike = all(
            len(own.parts) == len(self._x.parts) and is_dask(own.parts[0]) for own in given
        )
        if not is_cut_alike or all(own.is_measured for own in given):
            self.measure()

    def lengths(self) -> list[Any]:
        return self._x.lengths

    def measure(self) -> None:
        unknown = [own for own in self._pieces if own is not None and not own.is_measured]
        counts = dask.compute(
            *([dask.delayed(_count_rows)(part) for part in own.parts] for own in unknown)
        )
        for pieces, lengths in zip(unknown, counts, strict=True):
            pieces.lengths = lengths
        rows = sum(self._x.lengths)
        for name, own in zip(_NAMES, self._pieces, strict=False):
            if own is not None and sum(own.lengths) != rows:
                raise ValueError(f"{name} has {sum(own.lengths)} rows, but X has {rows}.")
        self._parts = [
            None if own is None else own.cut_like(self._x.lengths) for own in self._pieces
        ]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for k in range(len(self._x.parts)):
            yield tuple(None if parts is None else parts[k] for parts in self._parts)
