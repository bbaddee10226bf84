"""Dependent columns: the least-norm fit, and a warning that names them."""

import numpy as np
import pytest

import reference
import snapline as sl
from reference import exact_ridge
from support import assert_close, assert_each_close, regression


def deficient_fit(X, y, message="", model=sl.ols, **options):
    with pytest.warns(sl.RankWarning, match=message or None) as caught:
        fit = model(X, y, **options)
    assert [warning.filename for warning in caught] == [__file__]
    return fit


@pytest.mark.parametrize("rows", [12, 3000, 1_500_000])
@pytest.mark.parametrize("dtype", [bool, np.float32, float])
def test_a_dummy_for_every_level(rows, dtype):
    level = np.arange(rows) % 4
    X = np.eye(4, dtype=dtype)[level]
    fit = deficient_fit(X, np.array([1.0, 2, 6, 11])[level], "columns 0, 1, 2 and 3 are")
    assert fit.rank == 3
    assert_close(fit, [5, -4, -3, 1, 6], 1e-12)


@pytest.mark.parametrize("method", ["auto", "qr", "svd"])
def test_only_the_dependent_columns_are_named(method):
    X, y = regression(200, 6)
    X[:, 4] = X[:, 1] - 2 * X[:, 2]
    fit = deficient_fit(X, y, "6 columns but rank 5: columns 1, 2 and 4 are", method=method)
    assert_close(fit, reference.ols(X, y), 1e-12)


def test_a_long_list_of_columns_is_cut_short():
    X, y = regression(50, 1)
    deficient_fit(np.tile(X, 40), y, "rank 1: columns 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 30 more are")


def test_too_few_rows_are_named_as_the_cause():
    deficient_fit(*regression(5, 40), "rank 4: with only 5 rows")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("parts", [3, 12, 60])
def test_shares_of_a_total_are_dependent(dtype, parts, rng):
    amounts = rng.uniform(1, 2, (500, parts)).astype(dtype)
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    assert deficient_fit(shares, rng.normal(size=500)).rank == parts - 1


def test_differences_of_a_few_roundings_are_still_signal(rng):
    steps = np.arange(100) % 5
    assert_close(sl.ols(np.float32(1.7e9) + np.float32(128 * steps), steps).coef, [1 / 128], 1e-14)
    fever = (37 + 0.03 * rng.normal(size=1000)).astype(np.float16)
    assert_close(sl.ols(fever, 10 * fever.astype(float)).coef, [10], 1e-14)


@pytest.mark.parametrize("value", [0, 0.1, 1e308, -1e-300])
@pytest.mark.parametrize("method", ["auto", "cholesky", "qr", "svd"])
def test_a_constant_column_gets_no_coefficient(value, method, rng):
    X, y = regression(1000, 2)
    weights = rng.uniform(0, 1, 1000)
    options = {"sample_weight": weights, "method": method}
    fit = deficient_fit(np.insert(X, 1, value, axis=1), y, "column 1 is constant", **options)
    assert fit.coef[1] == 0
    assert_close(fit, np.insert(reference.ols(X, y, weights), 2, 0), 1e-12)
    fit = sl.ridge(np.insert(X, 1, value, axis=1), y, **options)
    assert_close(fit, np.insert(reference.ridge(X, y, weights, alpha=1), 2, 0), 1e-12)


def test_a_column_that_is_constant_but_for_rounding():
    X, y = regression(100, 2)
    X[:, 1] = np.where(np.arange(100) % 2, 0.3, 0.1 + 0.2)
    fit = deficient_fit(X, y, "column 1 is constant to within float64 rounding")
    assert_close(fit, [*reference.ols(X[:, 0], y), 0], 1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("rows", [10, 100_000])
def test_a_sum_that_was_rounded_is_still_a_sum(dtype, offset, rows, rng):
    parts = (offset + rng.normal(size=(rows, 2))).astype(dtype)
    X = np.column_stack([parts, parts[:, 0] + parts[:, 1]])
    fit = deficient_fit(X, 6 * parts[:, 1].astype(float), "rank 2")
    assert_close(fit.coef, [-2, 4, 2], 10 * np.finfo(dtype).eps * (1 + offset))


def test_whole_numbers_carry_no_rounding():
    count = np.arange(40)
    X = np.column_stack([2**23 + count, 2**23 + count + count % 2]).astype(np.float32)
    assert_close(sl.ols(X, 3.0 * (count % 2)).coef, [-3, 3], 1e-14)


def test_the_cut_off_does_not_grow_with_the_rows(rng):
    X = rng.normal(size=(40, 1)) + 1e-11 * rng.normal(size=(40, 2))
    y = rng.normal(size=40)
    fit = sl.ols(np.tile(X, (50_000, 1)), np.tile(y, 50_000))
    assert_each_close(fit, exact_ridge(X, y), 1e-10)


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_least_norm_is_in_the_users_units_however_they_differ(unit, rng):
    a, b, c, y = rng.integers(-20, 20, (4, 14))
    X = np.column_stack([a, 2 * a, b * unit, 3 * b * unit, c / unit])
    fit = deficient_fit(X, y, "rank 3: columns 0, 1, 2 and 3 are")
    assert_each_close(fit, exact_ridge(X, y), 1e-13)


def test_a_duplicate_beside_an_ill_conditioned_polynomial(rng):
    X = np.vander(rng.uniform(3, 9, 80), 9, increasing=True)[:, [1, 2, 3, 4, 5, 6, 7, 8, 3]]
    y = rng.normal(size=80)
    fit = deficient_fit(X, y, "rank 8: columns 2 and 8 are")
    assert_close(fit.predict(X), sl.ols(X[:, :8], y).predict(X[:, :8]), 1e-8)
    assert_close(fit, exact_ridge(X, y), 1e-7)


@pytest.mark.parametrize("shape", [(2, 3), (10, 10), (10, 11), (30, 500), (150, 200)], ids=str)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_wide_data_is_interpolated(shape, fit_intercept):
    X, y = regression(*shape)
    if fit_intercept or shape[0] < shape[1]:
        fit = deficient_fit(X, y, fit_intercept=fit_intercept)
    else:
        fit = sl.ols(X, y, fit_intercept=False)
    assert fit.rank == shape[0] - fit_intercept
    assert_close(fit, reference.ols(X, y, fit_intercept=fit_intercept), 1e-11)
    assert fit.r2 == pytest.approx(1, abs=1e-14)


def test_wide_data_with_repeated_rows():
    X, y = regression(20, 300)
    X[5] = X[6]
    fit = deficient_fit(X, y, "rank 18")
    assert_close(fit, reference.ols(X, y), 1e-11)
    assert fit.rss == pytest.approx((y[5] - y[6]) ** 2 / 2, rel=1e-11)
    assert_close(sl.ridge(X, y, alpha=1e-7), fit, 1e-8)


@pytest.mark.parametrize("unit", [2.0**10, 2.0**25, 2.0**60])
def test_wide_data_with_one_column_in_huge_units(unit, rng):
    X, y = rng.integers(-9, 9, (6, 12)).astype(float), rng.integers(-9, 9, 6)
    X[:, 3] *= unit
    assert_each_close(deficient_fit(X, y, "rank 5"), exact_ridge(X, y), 1e-9)
    assert_each_close(sl.ridge(X, y), exact_ridge(X, y, alpha=1), 1e-9)


def test_a_single_row():
    assert_each_close(deficient_fit([[1.0, 2.0]], [5.0], "rank 0"), [5, 0, 0])
    assert_each_close(deficient_fit([[1.0, 2.0]], [5.0], "rank 1", fit_intercept=False), [0, 1, 2])


@pytest.mark.parametrize("model", [sl.ridge, sl.lasso, sl.elastic_net])
def test_a_penalty_of_zero_is_least_squares(model, rng):
    tenths = rng.integers(0, 50, (11, 2)) / 10
    X = np.column_stack([tenths, tenths.sum(axis=1)])
    fit = deficient_fit(X, 2 + 3 * tenths[:, 1], "rank 2", model, alpha=0)
    assert_close(fit, [2, -1, 2, 1], 1e-13)


@pytest.mark.parametrize("alpha", [1e-30, 1e-12, 1e-3])
def test_ridge_shares_evenly_between_duplicates_without_a_warning(alpha, rng):
    a, b, y = rng.integers(-20, 20, (3, 30))
    X = np.column_stack([a, b, a])
    assert_each_close(sl.ridge(X, y, alpha=alpha), exact_ridge(X, y, alpha=alpha), 1e-13)


@pytest.mark.parametrize("shape", [(50, 4), (6, 20)], ids=str)
def test_cholesky_refuses_what_it_cannot_solve(shape):
    X, y = regression(*shape)
    X[1] = X[0]
    X[:, 1] = X[:, 0]
    with pytest.raises(sl.NoSolutionError, match="rank deficient"):
        sl.ols(X, y, method="cholesky")
