"""Threads, interruption, instruction levels and what importing costs."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import snapline as sl
from snapline._extension import USABLE_LEVELS
from support import (
    MODELS,
    assert_close,
    output_of,
    regression,
    run_python,
    sparse_regression,
    terms,
)

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process interfaces")


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        *((name, (60_000, 20), {}) for name in MODELS),
        ("ols", (60_000, 20), {"method": "qr"}),
        ("ols", (1500, 600), {}),
        ("ols", (3000, 300), {"method": "qr"}),
        ("ridge", (200, 6000), {}),
        ("ridge", (100, 2000), {"method": "qr"}),
        ("elastic_net", (100, 8000), {"l1_ratio": 0.01}),
    ],
    ids=str,
)
def test_the_bits_do_not_depend_on_the_number_of_threads(name, shape, options):
    X, y = regression(*shape)
    results = []
    for threads in (1, 2, 3, 7):
        sl.set_num_threads(threads)
        fit = MODELS[name][0](X, y, **options)
        results.append(np.r_[terms(fit), fit.rss, fit.predict(X)])
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


@pytest.mark.parametrize(
    "problem",
    [(20_000, 30), (100, 5000), (500, 600), (1500, 3000, 0.004)],
    ids=["tall", "wide", "square", "sparse"],
)
def test_nor_do_those_of_a_path_or_a_cross_validation(problem):
    X, y = regression(*problem) if len(problem) == 2 else sparse_regression(*problem)
    results = []
    for threads in (1, 2, 5):
        sl.set_num_threads(threads)
        fit = sl.elastic_net_cv(X, y, l1_ratio=[1, 0.3], alphas=30, eps=0.01, cv=3)
        results.append(np.r_[fit.cv_mean_by_ratio.ravel(), fit.path.coef_values])
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


def test_fits_from_several_python_threads():
    X, y = regression(50_000, 15)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda factor: sl.ols(X, factor * y), range(1, 13)))
    for factor, fit in enumerate(fits, 1):
        assert_close(fit, factor * terms(fits[0]), 1e-12)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "call", ["ols(X, y)", "ols(X, y, method='qr')", "lasso(X, y)", "dls(X, y)"]
)
def test_ctrl_c_stops_a_fit_that_would_take_days(call, threads):
    # The timer's thread can send the signal only if the fit has released the GIL.
    output = output_of(f"""
        import signal, threading, numpy as np, snapline as sl
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sl.set_num_threads({threads})
        X, y = np.broadcast_to(1.0, (10**13, 50)), np.broadcast_to(1.0, 10**13)
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        try:
            sl.{call}
        except KeyboardInterrupt:
            print("interrupted", sl.ols([0, 1], [1, 3]).coef)
    """)
    assert output == "interrupted [2.]"


@pytest.mark.parametrize(
    "call",
    [
        "lasso_cv(X, y, cv=len(y), alphas=1000)",
        "lasso_path(sparse.csr_array(X * (X > 2.5)), y, alphas=10**6, eps=1e-6)",
        "ridge_cv(X, y, cv=100)",
        "best_subset(X[:, :150], y, time_limit=None)",
        "best_subset(X, y, max_size=1500, time_limit=None)",
        "bridge(X, np.tile(y[:, None], 100), alpha=1e-3, q=1.01)",
        "logistic_cv(X, (9 * y).astype(int) % 5, alphas=1000)",
    ],
)
def test_ctrl_c_stops_a_long_path_or_search(call):
    output = output_of(f"""
        import signal, threading, numpy as np, snapline as sl
        from scipy import sparse
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=(2000, 3000)), rng.normal(size=2000)
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            sl.{call}
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert output == "interrupted"


@on_linux
def test_no_thread_outlives_a_fit_so_a_fork_is_safe():
    output = output_of(
        """
        import os, numpy as np, snapline as sl
        sl.set_num_threads(3)
        X = np.random.default_rng(0).normal(size=(200_000, 20))
        expected = sl.ols(X[:, 1:], X[:, 0]).coef
        if os.fork() == 0:
            os._exit(0 if (sl.ols(X[:, 1:], X[:, 0]).coef == expected).all() else 1)
        print(os.wait()[1], len(os.listdir("/proc/self/task")))
        """,
        OPENBLAS_NUM_THREADS="1",
    )
    assert output == "0 1"


@on_linux
def test_the_default_number_of_threads_respects_the_environment():
    report = "import snapline as sl; print(sl.get_num_threads())"
    pinned = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); {report}"
    assert output_of(pinned, OMP_NUM_THREADS="64") == "1"
    assert output_of(report, OMP_NUM_THREADS="1,4") == "1"
    assert output_of(report, OMP_NUM_THREADS="many") == output_of(report, OMP_NUM_THREADS="0")


@pytest.mark.parametrize(("quota", "limited"), [("50000", True), ("max", False), ("-1", False)])
def test_the_default_respects_a_containers_quota(quota, limited, tmp_path, monkeypatch):
    unlimited = sl.get_num_threads()
    (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
    monkeypatch.setattr(
        sl._config, "_QUOTA_FILES", [*sl._config._QUOTA_FILES, [tmp_path / "cpu.max"]]
    )
    sl.set_num_threads(None)
    assert sl.get_num_threads() == (1 if limited else unlimited)


@pytest.mark.parametrize(
    ("value", "error"), [(0, ValueError), (10**9, ValueError), (2.0, TypeError)]
)
def test_a_bad_number_of_threads_changes_nothing(value, error):
    sl.set_num_threads(5)
    with pytest.raises(error, match="n must be"):
        sl.set_num_threads(value)
    assert sl.get_num_threads() == 5


@pytest.mark.parametrize("level", [*USABLE_LEVELS, ""])
def test_exactly_one_level_is_loaded_and_shown(level):
    output = output_of(
        """
        import sys, snapline as sl
        sl.show_config()
        print(*sorted(name for name in sys.modules if name.startswith("snapline._snapline")))
        """,
        SNAPLINE_ISA=level,
    )
    level = level or USABLE_LEVELS[-1]
    assert f"instruction level: {level}\n" in output
    assert output.endswith(f"\nsnapline._snapline_{level} snapline._snapline_cpu")


def test_an_unknown_level_is_an_import_error():
    result = run_python("import snapline", SNAPLINE_ISA="sse9")
    assert "ImportError: SNAPLINE_ISA is 'sse9'" in result.stderr


def test_importing_and_fitting_load_no_other_package():
    output = output_of("""
        import sys, numpy
        before = set(sys.modules)
        import snapline as sl
        sl.ols([0, 1, 2], [1, 3, 4]).predict([5])
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*sorted(loaded - sys.stdlib_module_names - {"numpy"}))
    """)
    assert output == "snapline"
