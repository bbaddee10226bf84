import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import snapline as sl
from optimality import assert_optimal
from support import HARD_DESIGNS, assert_close, hard_design, orthogonal_signs, regression


def largest_alpha(X, y, l1_ratio=1.0):
    A, b, _ = reference.centre(X, y)
    return np.abs(A.T @ b).max() / len(b) / l1_ratio


def objective(fit, X, y):
    penalty = fit.l1_ratio * np.abs(fit.coef).sum() + (1 - fit.l1_ratio) * fit.coef @ fit.coef / 2
    return np.mean((y - fit.predict(X)) ** 2) / 2 + fit.alpha * penalty


@pytest.mark.parametrize("unit", [2.0**-30, 1, 2.0**30])
def test_the_lasso_soft_thresholds_orthogonal_columns(unit):
    X = orthogonal_signs(4)
    fit = sl.lasso(X, unit * (2 + X @ [5, -1, 0.5, -0.75]), alpha=0.75 * unit)
    assert_close(fit, unit * np.array([2, 4.25, -0.25, 0, 0]), 1e-15)
    assert fit.coef[2] == 0
    assert (fit.method, fit.l1_ratio) == ("coordinate_descent", 1)


def test_the_elastic_net_then_shrinks_them():
    X = orthogonal_signs(3)
    fit = sl.elastic_net(X, X @ [13, -7, 0.5] - 1, alpha=4, l1_ratio=0.25)
    assert_close(fit, [-1, 3, -1.5, 0], 1e-15)


def test_without_an_l1_part_it_is_ridge(rng):
    X, y = regression(30, 50)
    weights = rng.uniform(0, 2, 30)
    fit = sl.elastic_net(X, y, alpha=0.2, l1_ratio=0, sample_weight=weights)
    assert_close(fit, reference.ridge(X, y, weights, alpha=0.2 * weights.sum()))
    assert (fit.converged, fit.duality_gap) == (True, 0)


def test_without_a_penalty_it_separates_nearly_equal_columns():
    a, b, noise = orthogonal_signs(3).T
    X = np.column_stack([a, a + b / 1024])
    assert_close(sl.lasso(X, 2 + X @ [7, -4] + noise, alpha=0), [2, 7, -4], 1e-15)


def test_the_first_column_enters_at_the_largest_alpha():
    X, y = regression(40, 8)
    alpha = largest_alpha(X, y)
    empty = sl.lasso(X, y, alpha=alpha * (1 + 1e-9))
    assert (empty.coef.any(), empty.r2) == (False, 0)
    assert np.count_nonzero(sl.lasso(X, y, alpha=alpha * (1 - 1e-6)).coef) == 1


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@given(
    rows=st.sampled_from([6, 25, 120]),
    columns=st.sampled_from([8, 40, 400]),
    l1_ratio=st.sampled_from([1.0, 0.9, 0.01]),
    depth=st.sampled_from([0.5, 1e-2, 1e-4, 1e-8]),
    seed=st.integers(0, 2**32),
)
def test_hard_designs_end_at_the_optimum(kind, rows, columns, l1_ratio, depth, seed):
    rng = np.random.default_rng(seed)
    X = hard_design(kind, rows, columns, rng)
    y = X[:, 1] / (X[:, 1].std() or 1) + rng.normal(size=rows)
    fit = sl.elastic_net(X, y, alpha=depth * largest_alpha(X, y, l1_ratio), l1_ratio=l1_ratio)
    assert_optimal(fit, X, y)


@pytest.mark.parametrize("columns", [20, 300])
@pytest.mark.parametrize("seed", range(20, 26))
def test_the_weak_directions_of_nearly_dependent_columns_are_fitted(columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 3)) @ rng.normal(size=(3, columns))
    X += 1e-7 * rng.normal(size=X.shape)
    y = X[:, 0] + rng.normal(size=100)
    fit = sl.lasso(X, y, alpha=1e-9)
    # The residual that the support implies: one from the huge coefficients would be too noisy.
    A, b, _ = reference.centre(X, y)
    members, signs = fit.coef != 0, np.sign(fit.coef[fit.coef != 0])
    basis, triangle = np.linalg.qr(A[:, members])
    residual = b - basis @ (basis.T @ b) + 1e-7 * basis @ np.linalg.solve(triangle.T, signs)
    assert fit.converged
    assert np.abs(A.T @ residual).max() < 1e-7 * (1 + 1e-4)
    assert fit.rss == pytest.approx(residual @ residual, rel=1e-6)


def test_a_penalty_that_dwarfs_the_data_still_gives_its_small_coefficients():
    X = orthogonal_signs(2)
    fit = sl.elastic_net(X, 1e40 * X @ [3, 0.25], alpha=1e40)
    assert_close(fit.coef, [5, 0])


def test_a_support_as_large_as_the_rows_allow():
    X, y = regression(60, 900)
    fit = sl.lasso(X, y, alpha=1e-6)
    assert np.count_nonzero(fit.coef) == 59
    assert_optimal(fit, X, y)


def test_an_elastic_net_whose_support_is_far_larger_than_the_rows():
    X, y = regression(30, 2000)
    fit = sl.elastic_net(X, y, alpha=1, l1_ratio=0.01)
    assert np.count_nonzero(fit.coef) > 1000
    assert_close(fit, reference.elastic_net(X, y, alpha=1, l1_ratio=0.01), 1e-9)


def test_a_vanishing_penalty_on_powers_reaches_the_least_squares_fit(rng):
    X = np.vander(rng.uniform(3, 9, 80), 11, increasing=True)[:, 1:]
    y = rng.normal(size=80)
    assert sl.lasso(X, y, alpha=1e-18).rss == pytest.approx(sl.ols(X, y).rss, rel=1e-8)


@pytest.mark.parametrize("name", ["gasoline", "leukemia", "riboflavin", "diamonds"])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.1])
@pytest.mark.parametrize("depth", [0.1, 1e-4])
def test_real_data(name, l1_ratio, depth, real_data):
    X, y = real_data(name)
    alpha = depth * largest_alpha(X, y, l1_ratio)
    assert_optimal(sl.elastic_net(X, y, alpha=alpha, l1_ratio=l1_ratio), X, y)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.01])
@pytest.mark.parametrize("max_iter", [1, 3, 8])
def test_a_fit_cut_short_warns_and_its_gap_bounds_its_error(max_iter, l1_ratio):
    X, y = regression(50, 600, correlation=0.95)
    options = {"alpha": 0.01, "l1_ratio": l1_ratio}
    with pytest.warns(sl.ConvergenceWarning, match="duality gap.*Raise max_iter"):
        fit = sl.elastic_net(X, y, max_iter=max_iter, **options)
    assert (fit.converged, fit.n_iter) == (False, max_iter)
    excess = objective(fit, X, y) - objective(sl.elastic_net(X, y, **options), X, y)
    assert 0 < excess <= fit.duality_gap


def test_the_gap_is_the_textbook_one():
    X, y = regression(50, 20, correlation=0.9)
    with pytest.warns(sl.ConvergenceWarning):
        fit = sl.lasso(X, y, alpha=0.05, max_iter=2)
    A, b, _ = reference.centre(X, y)
    residual = b - A @ fit.coef
    dual = residual * min(1, 50 * 0.05 / np.abs(A.T @ residual).max())
    bound = (b @ b - (b - dual) @ (b - dual)) / 100
    assert fit.duality_gap == pytest.approx(objective(fit, X, y) - bound, rel=1e-9)
