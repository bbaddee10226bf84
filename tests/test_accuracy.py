"""Data on which the usual shortcuts lose digits."""

import contextlib
from functools import partial

import numpy as np
import pytest

import reference
import snapline as sl
from reference import exact_ridge
from support import MODELS, assert_close, assert_each_close, each_model, regression, terms


def test_columns_in_very_different_units(rng):
    X = rng.integers(1, 50, (15, 3)) * [2.0**40, 1, 2.0**-40]
    y = rng.integers(0, 100, 15)
    assert_each_close(sl.ols(X, y), exact_ridge(X, y))
    for method in ("cholesky", "qr", "svd"):
        assert_each_close(sl.ridge(X, y, method=method), exact_ridge(X, y, alpha=1))


@pytest.mark.parametrize("rows", [30, 30_000])
@pytest.mark.parametrize("start", [1.6e9, 1.6e12, 1.6e15])
def test_timestamps(start, rows):
    elapsed = 8.0 * np.arange(rows)
    assert_each_close(sl.ols(start + elapsed, 3 + (start + elapsed) / 8), [3, 0.125])
    assert_each_close(sl.ols(start + elapsed, elapsed / 2 - 1), [-1 - start / 2, 0.5])


def test_float32_is_summed_in_double():
    count = np.arange(400_000)
    X = np.column_stack([9000 + count % 101, 3000 + count % 83]).astype(np.float32)
    assert_each_close(sl.ols(X, 5 * X[:, 0] - 2 * X[:, 1] + 11), [11, 5, -2])


@pytest.mark.parametrize("degree", [3, 6, 9, 11])
@pytest.mark.parametrize("alpha", [0, 1e-9, 1])
def test_an_ill_conditioned_fit_has_every_digit_of_the_exact_solution(degree, alpha, rng):
    X = np.vander(rng.uniform(2, 5, 60), degree + 1, increasing=True)[:, 1:]
    y, weights = rng.normal(size=60), rng.uniform(0.1, 3, 60)
    fit = sl.ridge(X, y, alpha=alpha, sample_weight=weights)
    assert_each_close(fit, exact_ridge(X, y, weights, alpha))


@pytest.mark.parametrize("closeness", [1e-1, 1e-2, 1e-3, 1e-4, 1e-7, 1e-10])
def test_there_is_no_loss_where_the_route_changes(closeness, rng):
    X = rng.normal(size=(50, 1)) + closeness * rng.normal(size=(50, 4))
    y = X @ [1, 2, 3, 4] + rng.normal(size=50)
    assert_close(sl.ols(np.tile(X, (2000, 1)), np.tile(y, 2000)), exact_ridge(X, y), 1e-12)


def test_auto_leaves_cholesky_only_when_it_must():
    X, y = regression(500, 4)
    assert sl.ols(X * [1e9, 1, 1e-9, 1] + [0, 1e9, 0, 0], y).method == "cholesky"
    X[:, 3] = X[:, 2] + 1e-6 * X[:, 3]
    assert sl.ols(X, y).method == "qr"
    with pytest.raises(sl.NoSolutionError, match=r'ill-conditioned.*method="auto"'):
        sl.ols(X, y, method="cholesky")


def test_a_rare_category_does_not_pass_for_ill_conditioning():
    level = 1 + np.arange(100_000) % 3
    level[50_001:50_041] = 0
    fit = sl.ols(np.eye(4)[level, 1:], 2.0 * level)
    assert fit.method == "cholesky"
    assert_close(fit, [0, 2, 4, 6], 1e-14)


@pytest.mark.parametrize("model", [sl.ols, sl.tls, sl.dls, sl.ridge, sl.lasso, sl.elastic_net])
def test_the_rss_of_a_very_good_fit_keeps_its_digits(model):
    X, y = regression(5000, 4, noise=1e-8)
    fit = model(X, y) if model in (sl.ols, sl.tls, sl.dls) else model(X, y, alpha=1e-10)
    assert fit.rss == pytest.approx(np.sum((y - fit.predict(X)) ** 2), rel=1e-6)


@each_model()
@pytest.mark.parametrize("outlier", [1e12, 1e200, -1.7e308])
def test_rows_of_zero_weight_leave_no_trace(model, outlier):
    X, y = regression(600, 3)
    kept = np.arange(600) % 37 == 36
    X[~kept], y[~kept] = outlier, -outlier
    assert_close(model(X, y, sample_weight=kept), model(X[kept], y[kept]), 1e-12)


@each_model()
def test_an_unusual_first_row_costs_no_digits(model):
    X, y = regression(200_000, 2)
    weights = np.ones(len(y))
    X[0], weights[0] = 3e4, 1e-12
    assert_close(
        model(X, y, sample_weight=weights),
        model(X[::-1], y[::-1], sample_weight=weights[::-1]),
        1e-12,
    )


def test_a_sample_that_misleads_is_corrected():
    rows = 100_000
    x = np.where(np.arange(rows) % 7 == 0, 1.0, -1.0)
    y = 2 * x + np.cos(np.arange(rows))
    weights = np.full(rows, 0.5)
    weights[1:20] = 0
    x[0], weights[0] = 1e4, 1  # The heaviest row, which anchors the guess at the mean.
    expected = reference.ols(x, y, sample_weight=weights)
    assert_close(sl.ols(x, y, sample_weight=weights), expected, 1e-12)


@pytest.mark.parametrize("unit", [1e-300, 1e-200, 1e-160, 1e160, 1e200, 1e300])
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_ols_on_values_whose_squares_are_out_of_range(unit, method):
    X, y = regression(300, 3)
    expected = reference.ols(X, y)
    one_column = sl.ols(X * [1, unit, 1], y, method=method)
    assert_close(terms(one_column) * [1, 1, unit, 1], expected, 1e-12)
    everything = sl.ols(X * unit, y * unit, method=method)
    assert_close(terms(everything) / [unit, 1, 1, 1], expected, 1e-12)
    assert everything.r2 == pytest.approx(sl.ols(X, y).r2, rel=1e-12)
    uncentred = sl.ols(X * unit, y * unit, fit_intercept=False, method=method)
    assert_close(uncentred, reference.ols(X, y, fit_intercept=False), 1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("name", ["tls", "dls"])
def test_tls_and_dls_on_such_values(name, unit):
    model, _ = MODELS[name]
    X, y = regression(300, 3)
    plain, fit = model(X, y), model(X * unit, y * unit)
    assert_close(fit.coef, plain.coef, 1e-12)
    assert fit.correction_norm / unit == pytest.approx(plain.correction_norm, rel=1e-12)


@pytest.mark.parametrize("shape", [(300, 3), (10, 25)], ids=str)
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_penalised_fits_on_such_values(unit, shape):
    X, y = regression(*shape)
    for model in (sl.ridge, sl.lasso, sl.elastic_net):
        fit = model(X * unit, y * unit, alpha=0.1 * unit**2)
        assert_close(fit.coef, model(X, y, alpha=0.1).coef, 1e-11)


@pytest.mark.parametrize("shape", [(300, 3), (10, 25)], ids=str)
def test_a_penalty_that_dwarfs_the_data(shape):
    X, y = regression(*shape)
    A, b, _ = reference.centre(X, y)
    assert_close(sl.ridge(X * 1e-200, y).coef * 1e200, A.T @ b, 1e-12)
    assert_close(sl.ridge(X, y, alpha=1e300).coef * 1e300, A.T @ b, 1e-12)
    assert not sl.elastic_net(X * 1e-200, y, alpha=1e300).coef.any()


@each_model("ols", "lasso", "elastic_net", "tls", "dls")
@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_unit_of_the_weights_does_not_matter(model, unit, rng):
    X, y = regression(100, 3)
    weights = rng.uniform(1, 2, 100)
    plain, fit = model(X, y, sample_weight=weights), model(X, y, sample_weight=weights * unit)
    assert_close(fit, plain, 1e-12)
    assert fit.rss / unit == pytest.approx(plain.rss, rel=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_coefficient_beyond_float64_is_an_error(unit):
    X, y = regression(30, 2)
    with pytest.raises(sl.NoSolutionError, match="column 0 is beyond the range of float64"):
        sl.ols(X * unit, y / unit)


@each_model()
def test_a_constant_target(model):
    X, _ = regression(50, 3)
    fit = model(X, np.full(50, 0.1))
    assert (terms(fit).tolist(), fit.rss, fit.r2) == ([0.1, 0, 0, 0], 0, 1)


@pytest.mark.parametrize("method", ["auto", "qr"])
def test_a_least_norm_coefficient_beyond_float64_is_an_error_too(method):
    X, y = regression(4, 6)
    with pytest.raises(sl.NoSolutionError, match="beyond the range of float64"):
        sl.ols(X * 1e300, y * 1e-40, method=method)


@pytest.mark.parametrize(
    ("heavy_rows", "fine", "too_heavy"), [([5], 1e40, 1e70), ([5, 7], 1e24, 1e32)]
)
def test_stiff_weights_are_solved_exactly_or_refused(heavy_rows, fine, too_heavy):
    X, y = regression(12, 3)
    weights = np.ones(12)
    weights[heavy_rows] = fine
    assert_close(sl.ridge(X, y, sample_weight=weights), exact_ridge(X, y, weights, 1), 1e-13)
    weights[heavy_rows] = too_heavy
    with pytest.raises(ValueError, match="sample_weight spans a ratio of 1e"):
        sl.ridge(X, y, sample_weight=weights)


@pytest.mark.filterwarnings("ignore::snapline.RankWarning", "ignore::snapline.ConvergenceWarning")
@pytest.mark.parametrize("model", [sl.ols, partial(sl.lasso, alpha=1e-3), sl.elastic_net])
@pytest.mark.parametrize("units", [0, 100])
def test_columns_that_differ_in_their_last_bits_never_fit_worse_than_zero(model, units, rng):
    scores = []
    for _ in range(60):
        X = rng.normal(size=(20, 40)) + 10.0 ** rng.integers(0, 17, 40)
        X *= 10 ** rng.uniform(-units, units, 40)
        with contextlib.suppress(sl.NoSolutionError):
            scores.append(model(X, rng.normal(size=20), fit_intercept=False).r2)
    assert len(scores) > 50
    assert min(scores) >= 0
