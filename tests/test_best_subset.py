"""Proven subsets, against trying them all."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import reference
import snapline as sl
from reference.subsets import enumerate_subsets, rss_of
from support import HARD_DESIGNS, assert_close, hard_design, regression, sparse_regression


def tangled(rows, columns, seed):
    """Columns that share a few factors, and a target that takes differences among them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    X += rng.uniform(0.05, 0.6, columns) * rng.normal(size=X.shape) + rng.uniform(-3, 3, columns)
    return X, X @ (rng.normal(size=columns) * (rng.random(columns) < 0.6)) + rng.normal(size=rows)


def listed(supports):
    return [None if support is None else support.tolist() for support in supports]


def assert_best(fit, X, y, tolerance=1e-9, include=(), **options):
    """Each size has the least RSS, and columns that really give it."""
    least = enumerate_subsets(X, y, len(fit.supports) - 1, include, **options)[0]
    A, b, _ = reference.centre(X, y, **options)
    supports = fit.supports[len(include) :]
    assert fit.proven
    assert [len(set(each)) for each in supports] == list(range(len(include), len(fit.supports)))
    for found in (fit.rss_by_size[len(include) :], [rss_of(A, b, each) for each in supports]):
        np.testing.assert_allclose(found, least, rtol=tolerance, atol=1e-20 * (b @ b))


@pytest.mark.parametrize("seed", range(30))
def test_every_size_is_the_one_that_enumeration_finds(seed):
    X, y = tangled(40, 14 if seed < 3 else 11, seed)
    rss, supports = enumerate_subsets(X, y)
    fit = sl.best_subset(X, y)
    assert (fit.proven, fit.converged, fit.method) == (True, True, "branch_and_bound")
    assert listed(fit.supports) == supports
    np.testing.assert_allclose(fit.rss_by_size, rss, rtol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_a_deep_search_finds_what_a_recursion_on_all_subsets_finds(seed):
    X, y = tangled(30, 19, seed)
    A, b, _ = reference.centre(X, y)
    table = np.column_stack([A, b])
    grams, sizes = (table.T @ table)[None], np.zeros(1, int)
    for _ in range(19):  # Each column in turn is left out of, or projected out of, every subset.
        rest, row = grams[:, 1:, 1:], grams[:, :1, 1:]
        grams = np.concatenate([rest, rest - row.transpose(0, 2, 1) * row / grams[:, :1, :1]])
        sizes = np.r_[sizes, sizes + 1]
    least = [grams[sizes == size].min() for size in range(20)]
    np.testing.assert_allclose(sl.best_subset(X, y).rss_by_size, least, rtol=1e-8)


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@pytest.mark.parametrize("rows", [9, 60])
def test_hard_designs(kind, rows, rng):
    X = hard_design(kind, rows, 12, rng)[:, :10]
    y = rng.normal(size=rows) + X @ (rng.normal(size=10) / np.abs(X).max(axis=0).clip(1e-9))
    assert_best(sl.best_subset(X, y, max_size=6 if rows < 10 else 10), X, y, 1e-6)


@pytest.mark.parametrize(
    ("shape", "max_size"), [((12, 30), 3), ((8, 13), 6), ((30, 120), 2), ((200, 24), 3)]
)
def test_few_of_many_columns(shape, max_size):
    X, y = tangled(*shape, seed=1)
    assert_best(sl.best_subset(X, y, max_size=max_size), X, y)


@pytest.mark.parametrize("others", [4, 1500])
@pytest.mark.parametrize("closeness", [8, 1e7])
def test_a_pair_that_only_fits_together(others, closeness, rng):
    y, common = rng.normal(size=(2, 24))
    X = np.c_[
        closeness * common + y, closeness * common, y[:, None] + rng.normal(size=(24, others)) / 2
    ]
    fit = sl.best_subset(X, y, size=2)
    assert (fit.support.tolist(), fit.proven) == ([0, 1], True)
    np.testing.assert_allclose(fit.coef[:2], [1, -1], rtol=1e-6)


def test_fits_that_differ_far_below_the_rounding_of_a_gram_matrix(rng):
    X = rng.normal(size=(50, 9))
    y = X[:, :3].sum(axis=1) + 1e-9 * (X[:, 7] + 0.5 * X[:, 4] + 0.1 * rng.normal(size=50))
    fit = sl.best_subset(X, y, size=4)
    assert listed(fit.supports[3:6]) == [[0, 1, 2], [0, 1, 2, 7], [0, 1, 2, 4, 7]]


@pytest.mark.parametrize("criterion", ["aic", "bic", "bicc", "ebic", "cp"])
@pytest.mark.parametrize("shape", [(50, 9), (500, 120)])
def test_an_exact_fit_takes_no_further_column(criterion, shape):
    X = regression(*shape)[0]
    fit = sl.best_subset(X, 1 + X[:, [1, 5, 6]] @ [2, -1, 3], criterion=criterion)
    assert (fit.support.tolist(), fit.proven) == ([1, 5, 6], True)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_weights_and_the_intercept(fit_intercept, rng):
    X, y = tangled(40, 8, 0)
    options = {"sample_weight": rng.integers(4, size=40), "fit_intercept": fit_intercept}
    fit = sl.best_subset(X, y, size=3, **options)
    assert_best(fit, X, y, **options)
    expected = reference.ols(X[:, fit.support], y, **options)
    assert_close(np.r_[fit.intercept, fit.coef[fit.support]], expected)
    assert np.flatnonzero(fit.coef).tolist() == fit.support.tolist()
    assert fit.rss == pytest.approx(fit.rss_by_size[3], rel=1e-10)


def test_the_criteria_are_those_of_ols(rng):
    X, y = regression(45, 14, noise=6)
    weights = rng.uniform(size=45)
    supports = sl.best_subset(X, y, sample_weight=weights).supports[1:]
    fits = [sl.ols(X[:, support], y, sample_weight=weights) for support in supports]
    expected = {
        "aic": [fit.aic for fit in fits],
        "bic": [fit.bic for fit in fits],
        "ebic": [fit.bic + 2 * np.log(comb(14, min(fit.rank, 7))) for fit in fits],
        "cp": [fit.rss / fits[-1].sigma ** 2 - 45 + 2 * (fit.rank + 1) for fit in fits],
    }
    for criterion, values in expected.items():
        fit = sl.best_subset(X, y, criterion=criterion, sample_weight=weights)
        np.testing.assert_allclose(fit.criterion_by_size[1:], values, rtol=1e-10)
        assert (fit.criterion, len(fit.support)) == (criterion, fit.criterion_by_size.argmin())
    assert sl.best_subset(X, y).criterion == "bic"


@pytest.mark.parametrize("alpha", [0, 0.01, 0.3, 2, 1e300])
def test_alpha_is_the_price_of_a_column(alpha):
    X, y = regression(45, 8, noise=2)
    objectives = enumerate_subsets(X, y)[0] / 90 + alpha * np.arange(9)
    fit = sl.best_subset(X, y, alpha=alpha)
    np.testing.assert_allclose(fit.criterion_by_size, objectives, rtol=1e-10)
    assert (len(fit.support), fit.criterion, fit.alpha) == (objectives.argmin(), None, alpha)


def test_no_columns_leave_the_mean():
    X, y = regression(20, 3)
    fit = sl.best_subset(X, y, size=0)
    assert (fit.coef.any(), fit.support.size, fit.r2) == (False, 0, 0)
    assert fit.intercept == pytest.approx(y.mean())
    assert sl.best_subset(X, np.full(20, 7.0)).predict(X[:1]) == [7]
    assert sl.best_subset(X[:1], y[:1]).support.size == 0


def test_a_fit_through_every_row_is_not_chosen():
    X, y = regression(7, 6, noise=3)
    fit = sl.best_subset(X, y)
    assert (fit.rss_by_size[6], fit.criterion_by_size[6]) == (0, np.inf)
    assert len(fit.support) < 6


@pytest.mark.parametrize("shape", [(40, 10), (9, 14)])
def test_included_columns_are_in_every_subset(shape):
    X, y = tangled(*shape, seed=2)
    fit = sl.best_subset(X, y, include=[7, 2, 7], max_size=6)
    assert_best(fit, X, y, include=[2, 7])
    assert listed(fit.supports[:3]) == [None, None, [2, 7]]
    assert np.isposinf(fit.rss_by_size[:2]).all()
    frame = pd.DataFrame(X).add_prefix("x")
    assert_close(sl.best_subset(frame, y, include=["x2", 7], max_size=6), fit)


def redundant():
    X, y = tangled(40, 6, 3)
    return np.c_[np.full(40, 0.1), X, X[:, 2] * 1e6, X[:, 0] - X[:, 1] / 3, np.zeros(40)], y


def test_constant_and_dependent_columns_come_only_beyond_the_rank():
    X, y = redundant()
    fit = sl.best_subset(X, y, size=6)
    A, b, _ = reference.centre(X[:, 1:-1], y)
    np.testing.assert_allclose(fit.rss_by_size[:7], enumerate_subsets(A, b, 6)[0], rtol=1e-9)
    assert (fit.rss_by_size[6:] == fit.rss_by_size[6]).all()
    assert [len(support) for support in fit.supports] == list(range(11))
    assert sl.ols(X[:, fit.support], y).rank == 6
    with pytest.warns(sl.RankWarning, match="In the chosen subset, column 0 is constant"):
        assert sl.best_subset(X, y, size=7).rss == pytest.approx(fit.rss)


def test_included_columns_may_be_dependent():
    X, y = redundant()
    with pytest.warns(sl.RankWarning, match="columns 3 and 7 are linearly dependent"):
        fit = sl.best_subset(X, y, include=[3, 7], size=4, max_size=4)
    assert_best(fit, X, y, include=[3, 7])


def test_the_rounding_of_float32_is_not_a_column(rng):
    X = rng.normal(size=(30, 3)).astype("f4")
    X = np.c_[X, X[:, 0] + X[:, 1]]
    fit = sl.best_subset(X, rng.normal(size=30), size=3)
    assert fit.rss_by_size[4] == fit.rss_by_size[3]
    assert np.abs(fit.coef).max() < 1


@pytest.mark.parametrize("shape", [(300, 12), (15, 40)])
def test_sparse_input(shape):
    X, y = sparse_regression(*shape, 0.3)
    fit = sl.best_subset(X, y, size=3)
    assert_close(fit, sl.best_subset(X.toarray(), y, size=3))


@given(st.integers(0, 2**32), st.integers(1, 16), st.sampled_from([0, 30, 500]))
def test_units_offsets_and_order_change_no_subset(seed, columns, exponent):
    X, y = (np.round(values * 1024) / 1024 for values in tangled(40, columns, seed))
    rng = np.random.default_rng(seed)
    units = 2.0 ** rng.integers(-exponent, exponent + 1, columns)
    order = rng.permutation(columns)
    fit = sl.best_subset(X, y)
    moved = sl.best_subset(
        ((X + 2.0**30) * units)[::-1, order], (y[::-1] + 2.0**30) * 2.0**exponent
    )
    assert [sorted(order[support]) for support in moved.supports] == listed(fit.supports)
    assert sorted(order[moved.support]) == fit.support.tolist()
    np.testing.assert_allclose(moved.coef * units[order] / 2.0**exponent, fit.coef[order], 1e-9)


def test_ties_fall_the_same_way_for_any_number_of_threads():
    X, y = tangled(80, 30, 0)
    X = np.c_[X, X[:, :5], X[:, 5] + X[:, 6]]
    results = []
    for threads in (1, 2, 5):
        sl.set_num_threads(threads)
        fit = sl.best_subset(X, y)
        results.append((listed(fit.supports), fit.rss_by_size.tolist(), fit.coef.tolist()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"size": -1}, ValueError, "size must be at least 0, but is -1"),
        ({"size": 6}, ValueError, "size must be at most the 5 columns of X, but is 6"),
        ({"size": 2.0}, TypeError, "size must be an integer, not float"),
        ({"size": 3, "max_size": 2}, ValueError, "max_size must be at least size, but is 2"),
        ({"size": 1, "include": [0, 1]}, ValueError, "at least the 2 columns of include"),
        ({"max_size": 0, "include": 0}, ValueError, "max_size must be at least the 1 column of"),
        ({"size": 1, "alpha": 1}, ValueError, "Pass only one"),
        ({"alpha": 1, "criterion": "aic"}, ValueError, "Pass only one"),
        ({"alpha": -1}, ValueError, "alpha must be finite and at least 0"),
        ({"criterion": "BIC"}, ValueError, '"bicc" or "ebic", but is \'BIC\''),
        ({"criterion": "cp"}, ValueError, "with 6 rows, that leaves none"),
        ({"include": [5]}, ValueError, "include has the column 5, but those of X are 0 to 4"),
        ({"include": "age"}, ValueError, "include has 'age', but X has no such column"),
        ({"include": [True] * 5}, TypeError, "not be a mask"),
        ({"time_limit": np.nan}, ValueError, "time_limit must be at least 0"),
        ({"y": np.ones((6, 2))}, ValueError, "y must be one column in best_subset"),
        ({"X": sparse.eye(3000), "y": np.ones(3000)}, ValueError, "best_subset takes at most 2000"),
    ],
)
def test_bad_options(options, error, message):
    X, y = regression(6, 5)
    with pytest.raises(error, match=message):
        sl.best_subset(**{"X": X, "y": y} | options)


def test_the_extended_bic_takes_no_useless_column(rng):
    X = np.c_[rng.normal(size=(50, 11)), np.ones(50)]
    y = X[:, :10].sum(axis=1) + 0.3 * rng.normal(size=50)
    assert sl.best_subset(X, y, criterion="ebic").support.tolist() == list(range(10))


@pytest.mark.parametrize("rows", [21, 22, 30])
def test_barely_more_rows_than_columns_are_not_fitted_with_noise(rows, rng):
    X = rng.normal(size=(rows, 20))
    y = 3 * X[:, 0] + rng.normal(size=rows)
    fit = sl.best_subset(X, y, include=None)
    assert (fit.criterion, fit.support[0]) == ("bicc", 0)
    assert len(fit.support) < rows / 2
    plain = sl.best_subset(X, y, criterion="bic").criterion_by_size[:10]
    m = np.arange(1, 11)
    assert_close(fit.criterion_by_size[:10], plain + np.log(rows) * m * m / (rows - m), 1e-12)
