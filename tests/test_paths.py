import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import snapline as sl
from optimality import assert_optimal, relative_gap
from support import HARD_DESIGNS, assert_close, hard_design, orthogonal_signs, regression, terms


def test_on_orthogonal_columns_the_path_is_the_soft_threshold():
    X, coef = orthogonal_signs(5), np.array([4, -2, 1, 0.25, 0])
    path = sl.lasso_path(X, 3 + X @ coef)
    np.testing.assert_allclose(path.alphas, np.geomspace(4, 4e-3, 100), rtol=1e-14)
    by_hand = np.sign(coef) * np.maximum(np.abs(coef) - path.alphas[:, None], 0)
    assert_close(path.coefs, by_hand, 1e-14)
    np.testing.assert_array_equal(sl.soft_threshold(coef, path.alphas[:, None]), by_hand)
    assert_close(path.intercepts, np.full(100, 3), 1e-15)
    assert path.df.tolist() == np.count_nonzero(by_hand.round(12), axis=1).tolist()


def test_soft_threshold_keeps_the_shape_and_refuses_what_is_not_a_number():
    assert sl.soft_threshold(-3, 1) == -2
    assert sl.soft_threshold([[0.5], [2]], 1).tolist() == [[0], [1]]
    for values, threshold, message in [
        ([1], -1, "threshold must be at least 0"),
        ([np.nan], 1, "values must be finite"),
        ([1, 2, 3], [1, 2], r"shapes \(3,\) and \(2,\)"),
        (["1"], 1, "values has the text"),
        (np.ma.masked_equal([1, 2], 2), 1, "masked"),
    ]:
        with pytest.raises(ValueError, match=message):
            sl.soft_threshold(values, threshold)


@pytest.mark.parametrize("shape", [(80, 12), (30, 45)], ids=str)
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
def test_a_path_matches_the_reference(shape, l1_ratio, rng):
    X, y = regression(*shape)
    weights = rng.uniform(0, 2, len(y))
    path = sl.elastic_net_path(X, y, l1_ratio=l1_ratio, alphas=8, eps=0.02, sample_weight=weights)
    for fit in list(path)[1:]:
        expected = reference.elastic_net(X, y, weights, alpha=fit.alpha, l1_ratio=l1_ratio)
        assert_close(fit, expected, 1e-9)
        assert fit.rss == pytest.approx(weights @ (y - fit.predict(X)) ** 2, rel=1e-10)
    assert path.r2[0] == 0
    assert path.df[0] == 0 < path.df[1]


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@given(
    rows=st.sampled_from([6, 25, 120]),
    columns=st.sampled_from([8, 40, 400]),
    l1_ratio=st.sampled_from([1.0, 1.0, 0.7, 0.02]),
    eps=st.sampled_from([1e-2, 1e-6]),
    flags=st.fixed_dictionaries(
        dict.fromkeys(["positive", "standardize", "fit_intercept"], st.booleans())
    ),
    weighted=st.booleans(),
    with_factors=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_every_point_is_optimal(
    kind, rows, columns, l1_ratio, eps, flags, weighted, with_factors, seed
):
    rng = np.random.default_rng(seed)
    X = hard_design(kind, rows, columns, rng)
    y = X[:, 1] / (X[:, 1].std() or 1) + rng.normal(size=rows)
    options = dict(flags)
    if weighted:
        options["sample_weight"] = rng.uniform(0.1, 3, rows)
    if with_factors:
        options["penalty_factor"] = rng.uniform(0.2, 3, X.shape[1])
        options["penalty_factor"][[2, 5]] = 0
    for fit in sl.elastic_net_path(X, y, l1_ratio=l1_ratio, alphas=15, eps=eps, **options):
        assert_optimal(fit, X, y, **options)


def test_a_support_that_grows_as_large_as_the_rows_allow():
    X, y = regression(90, 1500)
    path = sl.lasso_path(X, y, eps=1e-6)
    assert path.df[-1] == 89
    assert max(relative_gap(fit, X, y) for fit in path) < 1e-10


@pytest.mark.parametrize("shape", [(700, 650), (100, 4000)], ids=str)
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.05])
def test_large_supports(shape, l1_ratio):
    X, y = regression(*shape, correlation=0.9, noise=3)
    path = sl.elastic_net_path(X, y, l1_ratio=l1_ratio, alphas=50)
    for position in range(0, 50, 7):
        assert_optimal(path[position], X, y)


@pytest.mark.parametrize("name", ["gasoline", "leukemia", "riboflavin", "colon", "diamonds"])
def test_real_data_is_certified_at_every_alpha(name, real_data):
    X, y = (array.astype(float) for array in real_data(name))
    path = sl.lasso_path(X, y, eps=1e-5)
    assert path.converged
    assert max(relative_gap(fit, X, y) for fit in path) < 1e-8


@pytest.mark.parametrize("offset", [0, 100, 2.0**30])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.int64])
def test_layouts_and_offsets_change_nothing(layout, offset):
    X, y = regression(45, 700)
    X = np.round(8 * X)
    assert_close(sl.lasso_path(layout(X + offset), y).coefs, sl.lasso_path(X, y).coefs, 1e-10)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(2.0**600, 1), (2.0**-600, 1), (1, 2.0**-400)])
@pytest.mark.parametrize("shape", [(60, 8), (20, 300)], ids=str)
def test_units_only_rescale_a_path(x_unit, y_unit, shape):
    X, y = regression(*shape)
    plain, scaled = sl.lasso_path(X, y), sl.lasso_path(X * x_unit, y * y_unit)
    assert_close(scaled.alphas / x_unit / y_unit, plain.alphas, 1e-13)
    assert_close(scaled.coefs * x_unit / y_unit, plain.coefs, 1e-10)


def test_penalties_that_are_far_apart_give_the_single_fit_or_are_refused():
    X, y = regression(50, 6)
    factors = np.r_[1e-150, np.ones(5)]
    for options in ({"penalty_factor": factors}, {"l1_ratio": 0, "y": 1e150 * y}):
        arguments = {"X": X, "y": y} | options
        path = sl.elastic_net_path(**arguments, alphas=[0.3])
        assert_close(path[0], sl.elastic_net(**arguments, alpha=0.3))
    for call in (
        lambda: sl.lasso(X, y, bound=5, penalty_factor=factors),
        lambda: sl.lasso_path(X, y, eps=1e-152, penalty_factor=factors),
        lambda: sl.elastic_net_path(X, y, l1_ratio=1e-200),
    ):
        with pytest.raises(sl.NoSolutionError, match="spread of the penalties"):
            call()


def test_a_grid_that_float64_cannot_hold_is_refused():
    X, y = regression(30, 4)
    with pytest.raises(sl.NoSolutionError, match="grid of alphas"):
        sl.lasso_path(X * 1e200, y * 1e200)


def test_given_alphas_are_sorted_and_zero_is_least_squares():
    X, y = regression(40, 6)
    path = sl.lasso_path(X, y, alphas=[0.1, 0, 1e300, 0.5, 0.1])
    assert path.alphas.tolist() == [1e300, 0.5, 0.1, 0.1, 0]
    assert_close(path[2], sl.lasso(X, y, alpha=0.1))
    np.testing.assert_array_equal(terms(path[-1]), terms(sl.ols(X, y)))
    with pytest.warns(sl.RankWarning):
        sl.lasso_path(X[:4], y[:4], alphas=[1, 0])


@pytest.mark.parametrize("shape", [(40, 6), (20, 500)], ids=str)
def test_without_an_l1_part_it_is_a_ridge_path(shape):
    X, y = regression(*shape)
    path = sl.elastic_net_path(X, y, l1_ratio=0, alphas=12)
    assert path.alphas[0] == pytest.approx(1000 * sl.lasso_path(X, y).alphas[0])
    for fit in path:
        assert_close(fit.coef, reference.ridge(X, y, alpha=len(y) * fit.alpha)[1:])


def test_a_constant_target_gives_a_path_of_zeros():
    path = sl.lasso_path(regression(10, 3)[0], np.full(10, 7))
    assert (path.coefs.any(), path.converged, path.alphas[0]) == (False, True, 1)
    assert path.intercepts.tolist() == [7] * 100


def test_the_rss_of_a_nearly_exact_fit_keeps_its_digits():
    X, y = regression(300, 5, noise=0)
    path = sl.lasso_path(X, y, eps=1e-7)
    np.testing.assert_allclose(path.rss, ((y[:, None] - path.predict(X)) ** 2).sum(0), rtol=1e-6)


@pytest.mark.parametrize("columns", [5, 900])
def test_the_views_of_a_path_agree(columns):
    X, y = regression(30, columns)
    frame = pd.DataFrame(X).add_prefix("x")
    path = sl.lasso_path(frame, y, alphas=20)
    assert (len(path), path.coefs.shape) == (20, (20, columns))
    np.testing.assert_array_equal(path.sparse_coefs.toarray(), path.coefs)
    np.testing.assert_array_equal([fit.coef for fit in path], path.coefs)
    assert_close(path.predict(frame.iloc[:, ::-1]), X @ path.coefs.T + path.intercepts, 1e-13)
    assert path[-1].feature_names == tuple(frame.columns)
    with pytest.raises(IndexError, match="20 fits"):
        path[20]
    X[7, -1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 7"):
        path.predict(X)


def test_a_path_cut_short_says_where_and_its_gaps_bound_its_errors():
    X, y = regression(50, 600, correlation=0.95)
    with pytest.warns(sl.ConvergenceWarning, match=r"At \d+ of 10 alphas.*Raise max_iter"):
        path = sl.lasso_path(X, y, alphas=10, max_iter=2)
    assert not path.converged
    assert [i for i, fit in enumerate(path) if not fit.converged] == path.unconverged.tolist()
    for fit in path:
        assert fit.duality_gap / (y.var() / 2) == pytest.approx(relative_gap(fit, X, y), abs=1e-11)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alphas": 0}, ValueError, "alphas must number from 1"),
        ({"alphas": []}, ValueError, "alphas must number from 1"),
        ({"alphas": 10**12}, ValueError, "alphas must number from 1"),
        ({"alphas": 0.5}, TypeError, "alphas must be a count or a list"),
        ({"alphas": [1, -1]}, ValueError, "alphas must be finite and at least 0"),
        ({"alphas": [[1, 2]]}, ValueError, "alphas must have one dimension"),
        ({"eps": 0}, ValueError, "eps must be above 0"),
        ({"l1_ratio": 2}, ValueError, "l1_ratio must be from 0 to 1"),
        ({"y": np.ones((20, 2))}, ValueError, "y must be one column"),
    ],
    ids=str,
)
@pytest.mark.parametrize("model", [sl.elastic_net_path, sl.elastic_net_cv])
def test_bad_options(model, options, error, message):
    X, y = regression(20, 3)
    with pytest.raises(error, match=message):
        model(**{"X": X, "y": y} | options)
