"""Dask arrays and frames. Each partition is reduced where it lives, and only sums travel."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snapline._calls import FITTING_ADVICE, prepare
from snapline._extension import native
from snapline._extras import extra
from snapline._frames import Frame, require_aligned
from snapline._inputs import as_call
from snapline._labels import as_classes
from snapline._missing import keep_rows, with_gaps
from snapline._moments import Moments
from snapline._partitions import Partitions
from snapline._reduced import Reduced
from snapline._rows import Rows

with extra("dask", "A fit on Dask data"):
    import dask

#: Gives the keys that a partition's rows fall under, and each row's position among them.
Splitter: TypeAlias = Callable[[int, Rows], tuple[Any, NDArray[Any]]]

_MERGED_TOGETHER = 8
_MANY_CLASSES = 30
# Dask runs a task on each core already.
_THREADS = 1


class _Summary(NamedTuple):
    by_key: dict[Any, Moments]
    dropped: int = 0
    #: Whether the arguments had partitions of equal lengths.
    is_paired: bool = True

    def merge(self, other: _Summary) -> _Summary:
        keys = {**self.by_key, **other.by_key}
        merged = {
            key: self.by_key.get(key, Moments()) + other.by_key.get(key, Moments()) for key in keys
        }
        return _Summary(merged, self.dropped + other.dropped, self.is_paired and other.is_paired)


def reduce_partitions(
    X: Any, arguments: dict[str, Any], folds: int | None, classifies: bool
) -> Reduced:
    """Return the moments of all rows, of each fold, or of each class."""
    missing = arguments.get("missing", "raise")
    split: Splitter | None = _by_class if classifies else None
    if folds is not None and not classifies:
        if not isinstance(seed := arguments.get("random_state", 0), int | np.integer) or seed < 0:
            raise ValueError(f"random_state must be an integer from 0, but is {seed!r:.40}.")
        split = partial(_by_fold, folds, int(seed))
    partitions = Partitions(X, arguments.get("y"), arguments.get("sample_weight"))
    task = partial(_summarise, missing, split, classifies)
    summary = _in_a_tree(partitions, task, _Summary.merge)
    if not summary.is_paired:
        partitions.measure()
        summary = _in_a_tree(partitions, task, _Summary.merge)

    if not any(moments.n_samples for moments in summary.by_key.values()):
        raise ValueError("X has no complete row of positive weight.")
    classes = as_classes(list(summary.by_key), "y")[0] if classifies else np.empty(0)
    keys = list(classes) if classifies else sorted(summary.by_key)
    reduced = Moments._reduced([summary.by_key[key] for key in keys])
    if missing == "drop":
        reduced.origin |= {"missing": missing, "n_dropped": summary.dropped}
    if classifies:
        reduced.y, reduced.are_classes = classes, True
        reduced.ask = lambda question: _in_a_tree(
            partitions, partial(_answer, missing, classes, question), operator.add
        )
    return reduced


def _in_a_tree(partitions: Partitions, task: Callable[..., Any], merge: Callable[..., Any]) -> Any:
    """The order of the merges is fixed, so the result does not depend on the workers' timing."""
    level = [dask.delayed(task)(k, *parts) for k, parts in enumerate(partitions)]
    while len(level) > 1:
        runs = (level[k : k + _MERGED_TOGETHER] for k in range(0, len(level), _MERGED_TOGETHER))
        level = [dask.delayed(reduce)(merge, run) for run in runs]
    # Optimising would copy what the arguments share into each of their tasks.
    return level[0].compute(optimize_graph=False)


def _by_class(_: int, rows: Rows) -> tuple[Any, NDArray[Any]]:
    classes, positions = as_classes(rows.others["y"], "y")
    # Moments for each of very many values would exhaust the memory before the model could say so.
    if classes.dtype.kind == "f" and len(classes) > max(_MANY_CLASSES, len(positions) / 2):
        raise ValueError(f"y has {len(classes)} values, so it looks like a quantity, not labels.")
    return classes, positions


def _by_fold(folds: int, seed: int, index: int, rows: Rows) -> tuple[Any, NDArray[Any]]:
    rng = np.random.default_rng([seed, index])
    return range(folds), (rng.permutation(_length(rows.X)) + rng.integers(folds)) % folds


def _length(values: Any) -> int:
    return int(values.rows if isinstance(values, Frame) else values.shape[0])


def _summarise(
    missing: str, split: Splitter | None, classifies: bool, index: int, X: Any, y: Any, weights: Any
) -> _Summary:
    if any(values is not None and values.shape[0] != X.shape[0] for values in (y, weights)):
        return _Summary({}, is_paired=False)
    if X.shape[0] == 0:
        return _Summary({})
    rows = Rows(X, {"y": y, "sample_weight": weights})
    try:
        origin = prepare(rows, None, {"missing": missing}, may_be_empty=True)
        dropped = origin.pop("n_dropped", 0)
        require_aligned({"X": rows.X, **rows.others})
        arguments = (
            rows.X,
            None if classifies else rows.others.get("y"),
            rows.others.get("sample_weight"),
        )

        def moments_of(mask: NDArray[np.bool_] | None) -> Moments:
            moments = Moments()
            X, y, weights = (
                own if own is None or mask is None else keep_rows(own, mask) for own in arguments
            )
            moments._add(X, y, weights, origin, _THREADS)
            return moments

        if split is None:
            return _Summary({0: moments_of(None)}, dropped)
        keys, positions = split(index, rows)
        try:
            return _Summary(
                {key: moments_of(positions == k) for k, key in enumerate(keys)}, dropped
            )
        except ValueError:
            moments_of(None)  # This counts the rows as the partition does.
            raise
    except ValueError as error:
        reworded = rows.reworded(error, FITTING_ADVICE)
        raise ValueError(f"In partition {index}: {reworded}") from None


def _answer(
    missing: str,
    classes: NDArray[Any],
    question: dict[str, Any],
    _: int,
    X: Any,
    y: Any,
    weights: Any,
) -> Any:
    if X.shape[0] == 0:
        return 0.0
    rows = Rows(X, {"y": y, "sample_weight": weights})
    prepare(rows, None, {"missing": missing}, may_be_empty=True)
    found, positions = as_classes(rows.others["y"], "y")
    numbers = np.searchsorted(classes, found).astype(np.int32)[positions]
    call = as_call(rows.X, numbers, rows.others.get("sample_weight"))
    return native.logistic_answer(question, (*call[:3], _THREADS))


def on_each_partition(method: Callable[[Any], Any], X: Any, columns: Any, has_gaps: bool) -> Any:
    """Return a lazy Dask array of a method's results. ``columns`` is an empty X for it."""
    import dask.array

    example = method(columns)
    if not isinstance(example, np.ndarray):
        raise TypeError("X is a Dask collection, which is not taken here. Compute it first.")
    if has_gaps:
        example = with_gaps(example, np.empty(0, np.intp), 0)
    partitions = Partitions(X)
    blocks = [
        dask.array.from_delayed(
            dask.delayed(np.asarray)(dask.delayed(method)(part), example.dtype),
            (rows, *example.shape[1:]),
            meta=example,
        )
        for (part,), rows in zip(partitions, partitions.lengths(), strict=True)
    ]
    return dask.array.concatenate(blocks)
