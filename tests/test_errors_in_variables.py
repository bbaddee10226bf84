from functools import partial

import numpy as np
import pandas as pd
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


def test_deming_regression_by_its_closed_form():
    X, y = regression(50, 1)
    (xx, xy), (_, yy) = np.cov(X[:, 0], y)
    ratio = (3 / 0.5) ** 2
    slope = (yy - ratio * xx + np.sqrt((yy - ratio * xx) ** 2 + 4 * ratio * xy**2)) / (2 * xy)
    for unit in (1, 1e-200):
        fit = sl.tls(X, y, noise_scale=[0.5 * unit, 3 * unit])
        assert_each_close(fit, [y.mean() - slope * X.mean(), slope], 1e-12)


@pytest.mark.parametrize("method", ["auto", "svd"])
def test_noise_scales_undo_the_units(method):
    X, y = regression(60, 3)
    units = np.array([1e-150, 7, 1e150, 1e40])
    plain, fit = sl.tls(X, y), sl.tls(X * units[:3], y * units[3], noise_scale=units, method=method)
    np.testing.assert_allclose(fit.coef * units[:3] / units[3], plain.coef, rtol=1e-11)
    np.testing.assert_allclose(fit.stderr * units[:3] / units[3], plain.stderr, rtol=1e-10)
    assert fit.correction_norm == pytest.approx(plain.correction_norm, rel=1e-11)


@pytest.mark.parametrize("name", ["tls", "dls"])
def test_exact_columns_are_projected_out(name, rng):
    X, y = regression(60, 5)
    weights = rng.uniform(0.2, 2, 60)
    A, b, _ = reference.centre(X, y, weights)
    basis = np.linalg.qr(A[:, [0, 3]])[0]
    rest = np.c_[A[:, [1, 2, 4]], b]
    rest -= basis @ (basis.T @ rest)
    expected = getattr(reference, name)(rest[:, :3], rest[:, 3], fit_intercept=False)[1:]
    frame = pd.DataFrame(X, columns=list("abcde"))
    fit = getattr(sl, name)(frame, y, exact_columns=["d", 0], sample_weight=weights)
    assert_close(fit.coef[[1, 2, 4]], expected)
    assert np.abs(A[:, [0, 3]].T @ (b - A @ fit.coef)).max() < 1e-11


def test_the_extremes_are_least_squares_and_dls():
    X, y = regression(60, 3)
    for fit, expected in [
        (sl.tls(X, y, exact_columns=range(3)), sl.ols(X, y)),
        (sl.tls(X, y, noise_scale=[1, 1, 1, 0]), sl.dls(X, y)),
    ]:
        assert_close(fit, expected, 1e-11)
        assert_close(fit.cov, expected.cov, 1e-10)
        assert fit.intercept_stderr == pytest.approx(expected.intercept_stderr, rel=1e-10)


@pytest.mark.parametrize(
    "model",
    [sl.tls, sl.dls, partial(sl.tls, noise_scale=[2, 0, 0.1, 1]), partial(sl.dls, exact_columns=2)],
)
def test_the_corrections_make_the_model_exact_and_have_its_norm(model, rng):
    X, y = regression(60, 3)
    weights = rng.uniform(0, 2, 60)
    fit = model(X, y, sample_weight=weights)
    of_x, of_y = fit.corrections(X, y)
    assert_close(fit.predict(X + of_x), y + of_y, 1e-14)
    both, noisy = np.c_[of_x, of_y], fit.noise_scale > 0
    assert not both[:, ~noisy].any()
    squares = weights @ (both[:, noisy] / fit.noise_scale[noisy]) ** 2
    assert np.sqrt(squares.sum()) == pytest.approx(fit.correction_norm, rel=1e-11)


def test_the_corrections_have_the_shapes_of_the_data():
    X, y = regression(9, 1)
    assert [part.shape for part in sl.tls(X, y).corrections(X[:, 0], y[:, None])] == [(9,), (9, 1)]


def test_frames_and_labelled_scales_are_matched_by_name():
    X, y = regression(30, 3)
    frame = pd.DataFrame(X, columns=list("abc"))
    fit = sl.tls(frame, y, noise_scale=pd.Series({"y": 4, "c": 3, "a": 1, "b": 2}))
    assert fit.noise_scale.tolist() == [1, 2, 3, 4]
    assert "1, 2, 3; of y, 4" in fit.summary()
    shuffled = frame.assign(unused=1.0)[["c", "unused", "a", "b"]]
    of_x, of_y = fit.corrections(shuffled, y)
    assert_close(fit.predict(shuffled + of_x), y + of_y, 1e-14)


def test_standard_errors_by_fullers_formula():
    X, y = regression(80, 3, noise=1)
    scales = np.array([0.5, 1, 0, 2])
    fit = sl.tls(X, y, noise_scale=scales)
    A, _, means = reference.centre(X, y)
    of_residual = fit.rss / (80 - 4)
    noise = np.diag(scales[:3] ** 2) * of_residual / np.sum((scales * np.r_[fit.coef, 1]) ** 2)
    signal = np.linalg.inv(A.T @ A - fit.correction_norm**2 * np.diag(scales[:3] ** 2))
    inner = noise * of_residual - np.outer(noise @ fit.coef, noise @ fit.coef)
    cov = of_residual * signal + 79 * signal @ inner @ signal
    assert_close(fit.cov, cov)
    assert fit.intercept_stderr**2 == pytest.approx(of_residual / 80 + means[:3] @ cov @ means[:3])


def test_dependent_exact_columns_leave_many_solutions():
    X, y = regression(30, 3)
    X[:, 2] = 2 * X[:, 0]
    with pytest.raises(sl.NoSolutionError, match="no unique solution: columns 0 and 2"):
        sl.tls(X, y, exact_columns=[0, 2])


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (sl.tls, {"noise_scale": [1, 1]}, ValueError, "must have 3 values"),
        (
            sl.tls,
            {"noise_scale": [1, -1, 1]},
            ValueError,
            "noise_scale must be finite and at least",
        ),
        (sl.tls, {"noise_scale": [0, 0, 0]}, ValueError, "leaves no column to correct"),
        (sl.dls, {"exact_columns": [0, 1]}, ValueError, "leaves no column to correct"),
        (sl.tls, {"exact_columns": [2]}, ValueError, "column 2, but those of X are 0 to 1"),
        (sl.tls, {"exact_columns": "age"}, ValueError, "'age', but X has no such column"),
        (sl.tls, {"exact_columns": [True, False]}, TypeError, "not be a mask"),
        (sl.dls, {"exact_columns": [0.5]}, TypeError, "a position or a name, not float"),
    ],
)
def test_bad_options_are_named(model, options, error, message):
    with pytest.raises(error, match=message):
        model(*regression(10, 2), **options)
