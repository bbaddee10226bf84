"""How far a fit raises the peak memory of a fresh process."""

import sys

import pytest

from support import output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")


def added_bytes(shape, dtype, call, prepare="pass"):
    code = f"""
        import warnings, numpy as np, snapline as sl
        from pathlib import Path
        from scipy import sparse
        warnings.simplefilter("ignore")
        sl.set_num_threads(2)

        def kilobytes(field):
            return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0])

        rng = np.random.default_rng(0)
        X = rng.standard_normal({shape}, dtype="{dtype}")
        y = X[:, 0] + rng.standard_normal(len(X), dtype="{dtype}")
        {prepare}
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = kilobytes("VmRSS")
        sl.{call}
        print(1024 * (kilobytes("VmHWM") - before))
    """
    return int(output_of(code))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("call", "prepare"),
    [
        ("ols(X, y)", "pass"),
        ("ols(X, y, sample_weight=w)", "w = np.abs(y)"),
        ("ols(X, y)", "X[:, 1] = X[:, 0]"),
        ("ridge(X[::-1], y[::-1])", "pass"),
        ("lasso(X, y, alpha=0.01)", "pass"),
        ("lasso_path(X, y)", "pass"),
        ("tls(X, y, method='svd')", "pass"),
        ("ols(X, y, cov='HC3').stderr", "pass"),
        ("ols(X, y, cov='HAC', lags=20).stderr", "pass"),
        ("ridge_cv(X, y)", "pass"),
        ("bayesian_ridge(X, y)", "pass"),
        ("pca(X)", "pass"),
        ("bridge(X, y, alpha=0.01, q=1.5)", "pass"),
        ("best_subset(X[:, :25], y, size=20)", "pass"),
        ("logistic(X, y)", "y = y > 0"),
        ("logistic(X, y, alpha=0.01, l1_ratio=0.5)", "y = y > 0"),
    ],
)
def test_a_tall_fit_adds_under_a_tenth_of_x(call, prepare, dtype):
    assert added_bytes((400_000, 40), dtype, call, prepare) < 0.1 * 400_000 * 40 * int(dtype[1])


@pytest.mark.parametrize(
    ("call", "prepare"),
    [
        ("ols(X, y)", "pass"),
        ("ols(X, y)", "X[:, 1] = X[:, 0]"),
        ("ridge(X, y)", "pass"),
        ("ridge(X, y, method='qr')", "pass"),
        ("lasso(X, y, alpha=0.001)", "pass"),
    ],
)
def test_a_fit_of_many_columns_adds_under_six_gram_matrices(call, prepare):
    assert added_bytes((9000, 1000), "f4", call, prepare) < 6 * 1000**2 * 8


@pytest.mark.parametrize(
    "call",
    [
        "ols(X, y)",
        "ridge(X, y, method='svd')",
        "lasso(X, y, alpha=0.01)",
        "elastic_net(X, y, l1_ratio=0.001)",
        "lasso_path(X, y)",
        "ridge_cv(X, y, alphas=10)",
        "pca(X, 5)",
    ],
)
def test_a_wide_fit_adds_under_one_copy_of_x(call):
    assert added_bytes((100, 60_000), "f4", call) < 100 * 60_000 * 4


@pytest.mark.parametrize(
    "call", ["lasso(X, y, alpha=3e-4)", "lasso_path(X, y, eps=0.3)", "ridge(X, y, alpha=100)"]
)
def test_a_million_sparse_columns_add_memory_by_the_entry(call):
    prepare = (
        "places = rng.integers([[20_000], [10**6]], size=(2, 2 * 10**6)); "
        "X = sparse.csr_array((rng.normal(size=2 * 10**6), tuple(places)), shape=(20_000, 10**6))"
    )
    assert added_bytes((20_000, 1), "f8", call, prepare) < 200 * 2 * 10**6


@pytest.mark.parametrize(
    "table",
    [
        "__import__('pandas').DataFrame(columns, copy=False)",
        "__import__('pandas').DataFrame(columns)",
        "__import__('polars').DataFrame(columns)",
        "__import__('pyarrow').table(columns)",
    ],
)
def test_a_frame_of_floats_is_read_in_place(table):
    columns = "columns = {str(j): own.copy() for j, own in enumerate(X.T)}"
    prepare = f"{columns}; X = {table}; sl.ols(X[:99], y[:99])"
    assert added_bytes((500_000, 30), "f8", "ols(X, y).predict(X)", prepare) < 0.1 * 8 * 15e6
