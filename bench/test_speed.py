"""Times each contender on each case, and checks its answer. `run.py` runs this and reports."""

import os
import time
import timeit
from functools import lru_cache, partial

import numpy as np
import pytest
from scipy import sparse

from classify_cases import CLASSIFY_CASES
from direct_cases import DIRECT_CASES
from frame_cases import FRAME_CASES
from lasso_cases import LASSO_CASES
from logistic_cases import LOGISTIC_CASES
from scale_cases import SCALE_CASES
from stats_cases import STATS_CASES
from subset_cases import SUBSET_CASES

SUITES = {
    "direct": DIRECT_CASES,
    "lasso": LASSO_CASES,
    "stats": STATS_CASES,
    "classify": CLASSIFY_CASES,
    "logistic": LOGISTIC_CASES,
    "subsets": SUBSET_CASES,
    "frames": FRAME_CASES,
    "scale": SCALE_CASES,
}

# A peer's BLAS threads spin for a while after their work, and would slow the next contender.
PAUSE_SECONDS = 0.25
CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None


@pytest.fixture(autouse=True)
def all_cores():
    """Importing adelie pins this thread, and all that it goes on to start, to one core."""
    if CORES:
        os.sched_setaffinity(0, CORES)


@lru_cache(maxsize=1)
def prepared(case):
    X, y = case.problem()
    options = case.options(X, y) if callable(case.options) else case.options
    by_columns = X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
    return {"C": X, "F": by_columns}, y, options, case.reference(X, y, **options)


def best_time(call, seconds):
    first = timeit.timeit(call, number=1)
    return min([first, *timeit.repeat(call, number=1, repeat=min(int(seconds / first), 2000))])


def pytest_generate_tests(metafunc):
    cases = SUITES[metafunc.config.getoption("suite")]
    metafunc.parametrize(
        ("case", "contender"),
        [(case, contender) for case in cases for contender in ("snapline", *case.peers)],
        ids=lambda value: getattr(value, "name", value),
    )


def test_speed(case, contender, benchmark, pytestconfig):
    quick = pytestconfig.getoption("quick")
    if quick and {contender, "snapline"} & case.slow:
        pytest.skip("left out of the quick mode")
    seconds = 0.15 if quick else 1.0
    layouts, y, options, expected = prepared(case)

    def error_of(result):
        return float(case.error(result, expected, layouts["C"], y, options))

    if contender == "snapline":
        call = partial(case.model, layouts[case.order], y, **options)
    else:
        peer = case.peers[contender]
        try:
            if isinstance(peer, list):  # From the loosest tolerance to the tightest.
                passing = (
                    each
                    for each in peer[:-1]
                    if error_of(each(layouts["F"], y, **options)) <= case.tolerance
                )
                peer = next(passing, peer[-1])
            calls = [partial(peer, X, y, **options) for X in layouts.values()]
            call = min(calls, key=partial(best_time, seconds=seconds / 4))
        except np.linalg.LinAlgError as failure:
            pytest.skip(f"{contender} cannot fit this: {failure}")

    time.sleep(PAUSE_SECONDS)
    once = best_time(call, seconds / 10)
    rounds = int(np.clip(seconds / once, 1 if quick or once > 2 else 3, 20_000))
    result = benchmark.pedantic(call, rounds=rounds)

    error = error_of(case.answer(result) if contender == "snapline" else result)
    benchmark.extra_info.update(
        case=case.name,
        target=case.target,
        contender=contender,
        error=error,
        accurate=error <= case.tolerance,
    )
    if contender == "snapline":
        assert error <= case.tolerance
