import numpy as np
import pytest

import reference
import snapline as sl
from support import assert_close, assert_each_close, each_model, orthogonal_signs, regression


@pytest.mark.parametrize("centre", [(0, 0), (5e7, -3e7)])
@pytest.mark.parametrize("method", ["auto", "eigen", "svd"])
def test_tls_finds_the_long_axis_wherever_the_cloud_lies(centre, method):
    a, b, c = orthogonal_signs(3).T
    x, y = (centre + np.outer(3 * a + b, [5, 12]) + np.outer(c, [-12, 5])).T
    fit = sl.tls(x, y, method=method)
    assert_close(fit, [centre[1] - 2.4 * centre[0], 2.4], 1e-14)
    assert fit.correction_norm == pytest.approx(4 * 13, rel=1e-14)


def test_tls_is_symmetric_in_x_and_y():
    X, y = regression(100, 1)
    assert sl.tls(X, y).coef[0] * sl.tls(y, X[:, 0]).coef[0] == pytest.approx(1, rel=1e-13)


def test_the_corrections_are_the_smallest_singular_values(rng):
    X, y = regression(80, 4)
    weights = rng.uniform(0, 2, 80)
    A, b, _ = reference.centre(X, y, weights)
    for model, matrix in [(sl.tls, np.c_[A, b]), (sl.dls, A - np.outer(b, b @ A) / (b @ b))]:
        smallest = np.linalg.svd(matrix, compute_uv=False)[-1]
        norm = model(X, y, sample_weight=weights).correction_norm
        assert norm == pytest.approx(smallest, rel=1e-12)


def test_tls_takes_the_svd_when_the_gram_matrix_would_lose_the_answer():
    X, y = regression(200, 3, noise=1e-8)
    assert sl.tls(*regression(200, 3)).method == "eigen"
    X[:, 2] = X[:, 1] + 1e-5 * X[:, 2]
    y = X @ [1, 2, 3] + 1e-9 * np.cos(np.arange(200))
    fit = sl.tls(X, y)
    assert fit.method == "svd"
    assert_close(fit, reference.tls(X, y), 1e-9)


@each_model("tls", "dls")
def test_a_column_in_huge_units_acts_as_an_exact_one(model):
    X, y = regression(100, 3)
    others = np.column_stack([X[:, 1:], y])
    exact = sl.ols(X[:, 0], others)
    rest = others - exact.predict(X[:, 0])
    coef = model(rest[:, :2], rest[:, 2]).coef
    mix = np.r_[-coef, 1]
    expected = [exact.intercept @ mix, exact.coef[:, 0] @ mix / 1e18, *coef]
    assert_each_close(model(X * [1e18, 1, 1], y), expected, 1e-11)


def test_dls_is_tls_with_an_exact_target():
    X, y = regression(100, 3)
    assert_close(sl.tls(X, y * 1e12).coef / 1e12, sl.dls(X, y).coef, 1e-12)


def test_dls_on_one_column_inverts_the_regression_of_x_on_y():
    x, y = np.array([2.0, 0, 0]), np.array([1.0, 4, 2])
    fit = sl.dls(x, y, fit_intercept=False)
    assert_each_close(fit, [0, (y @ y) / (x @ y)])
    assert (fit.method, fit.converged) == ("alternating", True)


@pytest.mark.parametrize("seed", range(30))
def test_dls_converges_on_very_noisy_data(seed):
    X, y = regression(40, 6, seed=seed, noise=100)
    fit = sl.dls(X, y)
    assert fit.n_iter <= 15
    assert_close(fit, reference.dls(X, y), 1e-9)


@pytest.mark.parametrize("weak_part", [0, 1e-14, 1e-7])
def test_dls_when_the_target_misses_the_weakest_direction(weak_part):
    a, b, c = orthogonal_signs(3).T
    X, y = np.column_stack([4 * a, b]), 8 * a + weak_part * b + c / 2
    assert_close(sl.dls(X, y), reference.dls(X, y), 1e-12)


def test_dls_close_to_having_no_solution():
    a, b, c = orthogonal_signs(3).T
    X, y = np.column_stack([4 * a, b]), a + 2.0**-20 * b + 3 * c
    assert_close(sl.dls(X, y), reference.dls(X, y), 1e-9)


def test_dls_cut_short_warns():
    with pytest.warns(sl.ConvergenceWarning, match="after 1 iteration,"):
        fit = sl.dls(*regression(40, 6, noise=3), max_iter=1)
    assert (fit.converged, fit.n_iter) == (False, 1)


@each_model("tls", "dls")
@pytest.mark.parametrize("rows", [4, 50])
def test_an_exact_fit_needs_no_correction(model, rows):
    X, _ = regression(rows, 3)
    fit = model(X, 1 + X @ [2, -3, 4])
    assert_close(fit, [1, 2, -3, 4], 1e-12)
    assert fit.correction_norm < 1e-13


def rotated(X):
    return X @ np.linalg.qr(np.random.default_rng(1).normal(size=(X.shape[1],) * 2))[0]


A, B, C = orthogonal_signs(3).T
ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
WITHOUT_ONE_SOLUTION = {
    "tls on an upright cloud": (sl.tls, A, 2 * B, "no solution"),
    "tls on a rotated one": (sl.tls, rotated(np.c_[3 * A, B]), A + 2 * C, "no solution"),
    "tls on a square": (sl.tls, A, B, "no unique solution"),
    "tls on a distant circle": (sl.tls, np.cos(ANGLES), 1e6 + np.sin(ANGLES), "no unique solution"),
    "dls on an unrelated target": (sl.dls, A, B, "no solution"),
    "dls without a weak part": (sl.dls, rotated(np.c_[3 * A, B]), A + 2 * C, "no solution"),
    "dls on the boundary": (sl.dls, np.c_[5 * A, 3 * B], 4 * A + 3 * C, "no unique solution"),
}


@pytest.mark.parametrize("case", WITHOUT_ONE_SOLUTION)
def test_the_error_says_whether_there_are_no_solutions_or_many(case):
    model, X, y, verdict = WITHOUT_ONE_SOLUTION[case]
    with pytest.raises(sl.NoSolutionError, match=f"least squares has {verdict}: "):
        model(X, y)


@each_model("tls", "dls")
def test_dependent_columns_are_named(model):
    X, y = regression(30, 4)
    X[:, 3] = X[:, 0] / 3
    with pytest.raises(sl.NoSolutionError, match="no solution: columns 0 and 3 are"):
        model(X, y)
    with pytest.raises(sl.NoSolutionError, match="no unique solution: columns 0 and 3 are"):
        model(X, X.sum(axis=1))
    X[:, 3] = 1
    with pytest.raises(sl.NoSolutionError, match="no solution: column 3 is constant"):
        model(X, y)


@each_model("tls", "dls")
def test_too_few_rows_and_too_many_targets(model):
    X, y = regression(5, 5)
    with pytest.raises(sl.NoSolutionError, match="needs at least 6 rows"):
        model(X, y)
    with pytest.raises(ValueError, match="y must be one column, but has 2"):
        model(X[:, :1], X[:, 1:3])


@pytest.mark.parametrize("seed", range(20))
def test_dls_on_nearly_parallel_columns_that_fit_well(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 1)) + 1e-7 * rng.normal(size=(30, 4))
    y = X @ [1, 2, 3, 4] + 1e-6 * rng.normal(size=30)
    assert_close(sl.dls(X, y).coef, reference.dls(X, y)[1:], 1e-4)  # The reference's own accuracy.

    X = (100 + rng.normal(size=(200, 1)) + 0.01 * rng.normal(size=(200, 4))).astype(np.float32)
    y = X @ [1.0, 2, 3, 4] + 0.1 * rng.normal(size=200)
    assert_close(sl.dls(X, y), reference.dls(X, y), 1e-8)
