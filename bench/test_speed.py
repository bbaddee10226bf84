"""Times each contender on each case, and checks its answer. `run.py` runs this and reports."""

import time
import timeit
from functools import lru_cache, partial

import numpy as np
import pytest

from cases import CASES

# A peer's BLAS threads spin for a while after their work, and would slow the next contender.
PAUSE_SECONDS = 0.25


@lru_cache(maxsize=1)
def prepared(case):
    X, y = case.problem()
    return {"C": X, "F": np.asfortranarray(X)}, y, case.reference(X, y, **case.options)


def best_time(call, seconds):
    first = timeit.timeit(call, number=1)
    return min([first, *timeit.repeat(call, number=1, repeat=min(int(seconds / first), 2000))])


@pytest.mark.parametrize(
    ("case", "contender"),
    [(case, contender) for case in CASES for contender in ("snapline", *case.peers)],
    ids=lambda value: getattr(value, "name", value),
)
def test_speed(case, contender, benchmark, pytestconfig):
    quick = pytestconfig.getoption("quick")
    if quick and contender in case.slow:
        pytest.skip("left out of the quick mode")
    seconds = 0.15 if quick else 1.0
    layouts, y, expected = prepared(case)

    if contender == "snapline":
        call = partial(case.model, layouts[case.order], y, **case.options)
    else:
        calls = [partial(case.peers[contender], X, y, **case.options) for X in layouts.values()]
        try:
            call = min(calls, key=partial(best_time, seconds=seconds / 4))
        except np.linalg.LinAlgError as failure:
            pytest.skip(f"{contender} cannot fit this: {failure}")

    time.sleep(PAUSE_SECONDS)
    rounds = int(np.clip(seconds / best_time(call, seconds / 10), 1 if quick else 3, 20_000))
    result = benchmark.pedantic(call, rounds=rounds)

    coef = result.coef if contender == "snapline" else result
    error = float(case.error(coef, expected, layouts["C"], y, case.options))
    benchmark.extra_info.update(
        case=case.name,
        target=case.target,
        contender=contender,
        error=error,
        accurate=error <= case.tolerance,
    )
    if contender == "snapline":
        assert error <= case.tolerance
