"""Penalty factors, standardising, positivity, warm starts and bounds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import reference
import snapline as sl
from optimality import assert_optimal, deviations
from support import (
    HARD_DESIGNS,
    PENALISED,
    assert_close,
    each_model,
    hard_design,
    orthogonal_signs,
    regression,
)

each_shape = pytest.mark.parametrize("shape", [(70, 9), (25, 60)], ids=["tall", "wide"])


@each_shape
@pytest.mark.parametrize("l1_ratio", [1.0, 0.4, 0.0])
@pytest.mark.parametrize("positive", [False, True])
def test_factors_and_positivity_match_the_reference(shape, l1_ratio, positive, rng):
    X, y = regression(*shape)
    factors = np.r_[0, 0, rng.uniform(0.3, 4, shape[1] - 2)]
    options = {"alpha": 0.2, "l1_ratio": l1_ratio, "penalty_factor": factors, "positive": positive}
    assert_close(sl.elastic_net(X, y, **options), reference.elastic_net(X, y, **options), 1e-9)


@each_shape
def test_a_path_starts_at_the_fit_of_the_unpenalised_columns(shape):
    X, y = regression(*shape)
    factors = np.r_[0, 0, np.full(shape[1] - 2, 3)]
    path = sl.lasso_path(X, y, penalty_factor=factors, alphas=2, eps=1 - 1e-6)
    assert path.df.tolist() == [2, 3]
    assert_close(path.coefs[0, :2], reference.ols(X[:, :2], y)[1:])


def test_with_no_column_penalised_it_is_least_squares():
    X, y = regression(40, 5)
    assert_close(sl.lasso(X, y, penalty_factor=np.zeros(5)), reference.ols(X, y))
    assert_close(sl.lasso_path(X, y, penalty_factor=np.zeros(5))[0], reference.ols(X, y))


@pytest.mark.parametrize("degree", [12, 14])
@pytest.mark.parametrize("seed", range(8))
def test_ill_conditioned_unpenalised_columns_reach_their_least_squares_fit(degree, seed):
    rng = np.random.default_rng(seed)
    x = rng.random(200)
    X = np.c_[x[:, None] ** np.arange(1, degree + 1), rng.normal(size=(200, 3))]
    y = np.sin(6 * x) + 0.3 * rng.normal(size=200)
    options = {"penalty_factor": np.r_[np.zeros(degree), 1, 1, 1]}
    fit = sl.lasso(X, y, **options)
    assert fit.rss == pytest.approx(sl.ols(X[:, :degree], y).rss, rel=1e-7)
    assert sl.lasso(X, y, init=fit.coef, **options).rss == pytest.approx(fit.rss, rel=1e-7)


def test_factors_in_a_series_go_by_name():
    X, y = regression(40, 3)
    frame, factors = pd.DataFrame(X, columns=["a", "b", "c"]), pd.Series({"c": 0, "a": 9, "b": 1})
    expected = sl.lasso(X, y, alpha=0.3, penalty_factor=[9, 1, 0])
    assert_close(sl.lasso(frame, y, alpha=0.3, penalty_factor=factors), expected)
    with pytest.raises(ValueError, match="penalty_factor is indexed by name, but lacks 'b'"):
        sl.lasso(frame, y, penalty_factor=factors.rename({"b": "d"}))
    with pytest.raises(ValueError, match="lacks 'a'"):
        sl.lasso(frame, y, penalty_factor=factors.rename(str.upper))
    assert_close(sl.lasso(frame, y, alpha=0.3, penalty_factor=pd.Series([9, 1, 0])), expected)


@each_model(*PENALISED)
@each_shape
def test_standardising_does_not_blow_rounding_up_into_a_column(model, shape):
    X, y = regression(*shape)
    fit = model(np.c_[X, np.where(y > y.mean(), 0.1 + 0.2, 0.3)], y, standardize=True)
    assert_close(fit.coef, np.r_[model(X, y, standardize=True).coef, 0])


@each_model(*PENALISED)
@each_shape
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_standardising_equals_scaling_by_hand(model, shape, fit_intercept, rng):
    X, y = regression(*shape)
    X *= 10 ** rng.uniform(-8, 8, shape[1])
    X[:, 3] = 2
    options = {"sample_weight": rng.uniform(0, 2, len(y)), "fit_intercept": fit_intercept}
    units = deviations(X, options["sample_weight"])
    fit, expected = model(X, y, standardize=True, **options), model(X / units, y, **options)
    assert_close(np.r_[fit.intercept, fit.coef * units], expected)


@each_model(*PENALISED)
@each_shape
def test_a_standardised_fit_ignores_even_extreme_units(model, shape, rng):
    X, y = regression(*shape)
    X[:, 1] = X[:, 0] + X[:, 1] / 1e4
    units = 2.0 ** rng.integers(-900, 900, shape[1])
    expected = model(X, y, standardize=True)
    assert_close(model(X * units, y, standardize=True).coef * units, expected.coef)


@pytest.mark.parametrize("method", ["qr", "svd"])
@each_shape
def test_standardised_ridge_by_the_other_routes(method, shape, rng):
    X, y = regression(*shape)
    X = np.column_stack([X, 100 * X[:, 0]]) * 10 ** rng.uniform(-3, 3, shape[1] + 1)
    fit = sl.ridge(X, y, alpha=2, standardize=True, method=method)
    assert_close(fit.coef * X.std(axis=0), reference.ridge(X / X.std(axis=0), y, alpha=2)[1:])


@pytest.mark.parametrize("shape", [(70, 9), (3000, 150), (40, 35)], ids=str)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_non_negative_least_squares(shape, fit_intercept, rng):
    X, y = regression(*shape, correlation=0.9)
    options = {"sample_weight": rng.uniform(0.1, 2, len(y)), "fit_intercept": fit_intercept}
    coef, norm = nnls(*reference.centre(X, y, **options)[:2])
    fit = sl.ols(X, y, positive=True, **options)
    assert_close(fit.coef, coef)
    assert (fit.coef == 0).tolist() == (coef == 0).tolist()
    assert (fit.rss, fit.rank, fit.converged) == (pytest.approx(norm**2), shape[1], True)


@each_shape
@pytest.mark.parametrize("alpha", [1e-4, 30])
def test_non_negative_ridge(shape, alpha):
    X, y = regression(*shape)
    A, b, _ = reference.centre(X, y)
    stacked = np.vstack([A, np.sqrt(alpha) * np.eye(shape[1])]), np.r_[b, np.zeros(shape[1])]
    assert_close(sl.ridge(X, y, alpha=alpha, positive=True).coef, nnls(*stacked)[0], 1e-9)


@pytest.mark.filterwarnings("ignore::snapline.RankWarning")
@pytest.mark.parametrize("kind", HARD_DESIGNS)
@given(rows=st.sampled_from([6, 120]), columns=st.sampled_from([8, 40]), seed=st.integers(0, 2**32))
def test_non_negative_least_squares_on_hard_designs(kind, rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = hard_design(kind, rows, columns, rng)
    y = X[:, 1] / (X[:, 1].std() or 1) + rng.normal(size=rows)
    assert_optimal(sl.lasso(X, y, alpha=0, positive=True), X, y, positive=True)


def test_dependent_columns_under_positivity_are_reported():
    a, b = orthogonal_signs(2).T
    with pytest.warns(sl.RankWarning, match="least norm"):
        assert_close(sl.ols(np.c_[a, a, b], 2 * a + b, positive=True), [0, 1, 1, 1])
    with pytest.warns(sl.RankWarning, match="Other non-negative coefficients may fit as well"):
        fit = sl.ols(np.c_[a, a, b], 2 * a - b, positive=True)
    assert (fit.coef[:2].sum(), fit.coef[2], fit.rank) == (pytest.approx(2), 0, 2)


@each_shape
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize("positive", [False, True])
def test_a_start_changes_only_the_effort(shape, l1_ratio, positive, rng):
    X, y = regression(*shape)
    options = {"alpha": 0.02, "l1_ratio": l1_ratio, "positive": positive}
    cold = sl.elastic_net(X, y, **options)
    assert sl.elastic_net(X, y, init=cold.coef, **options).n_iter <= 1 < cold.n_iter
    for size in (1e-3, 1, 1e300):
        start = cold.coef + size * rng.normal(size=shape[1])
        assert_close(sl.elastic_net(X, y, init=start, **options), cold)


def test_each_target_has_its_own_start():
    X, y = regression(40, 6)
    cold = sl.lasso(X, np.c_[y, -y], alpha=0.1)
    warm = sl.lasso(X, np.c_[y, -y], alpha=0.1, init=cold.coef)
    assert warm.n_iter <= 1
    assert_close(warm.coef, cold.coef)


@pytest.mark.parametrize("kind", ["correlated", "duplicates", "one-hot", "units"])
@given(
    rows=st.sampled_from([12, 120]),
    columns=st.sampled_from([8, 40, 400]),
    position=st.integers(1, 9),
    standardize=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_a_bound_gives_the_fit_of_its_alpha(kind, rows, columns, position, standardize, seed):
    rng = np.random.default_rng(seed)
    X = hard_design(kind, rows, columns, rng)
    y = X[:, 1] / (X[:, 1].std() or 1) + rng.normal(size=rows)
    options = {
        "standardize": standardize,
        "penalty_factor": np.r_[0, rng.uniform(1, 2, columns - 1)],
    }
    weights = options["penalty_factor"] * (deviations(X) if standardize else 1)
    expected = sl.lasso_path(X, y, alphas=10, **options)[position]
    bound = weights @ np.abs(expected.coef)
    fit = sl.lasso(X, y, bound=bound, **options)
    assert weights @ np.abs(fit.coef) == pytest.approx(bound, rel=1e-11)
    assert fit.alpha == pytest.approx(expected.alpha, rel=1e-6)
    assert_optimal(fit, X, y, **options)


def test_the_ends_of_the_range_of_bounds():
    X, y = regression(40, 6)
    slack = sl.lasso(X, y, bound=1e3)
    assert slack.alpha == 0
    assert_close(slack, reference.ols(X, y))
    for bound in (0, 1e-30):
        tight = sl.lasso(X, y, bound=bound)
        assert np.abs(tight.coef).sum() == pytest.approx(bound, rel=1e-15, abs=0)
        assert tight.alpha == pytest.approx(sl.lasso_path(X, y).alphas[0])


def test_a_bound_that_is_cut_short_is_not_called_slack():
    with pytest.warns(sl.ConvergenceWarning):
        fit = sl.lasso(*regression(40, 6), bound=5, max_iter=1)
    assert fit.alpha > 0
    assert np.abs(fit.coef).sum() <= 5


def test_a_slack_bound_holds_even_where_the_least_norm_fit_breaks_it():
    X, y = regression(15, 80)
    bound = 1.01 * np.abs(sl.lasso(X, y, alpha=1e-9).coef).sum()
    assert np.abs(reference.ols(X, y)[1:]).sum() > bound
    fit = sl.lasso(X, y, bound=bound)
    assert (fit.alpha, fit.converged) == (0, True)
    assert np.abs(fit.coef).sum() <= bound
    assert_close(fit.predict(X), y)


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (sl.lasso, {"alpha": 1.0, "bound": 1}, ValueError, "alpha or bound, not both"),
        (sl.lasso, {"bound": -1}, ValueError, "bound must be finite and at least 0"),
        (sl.lasso, {"bound": 1, "y": np.ones((20, 2))}, ValueError, "one column under a bound"),
        (sl.lasso, {"penalty_factor": [1, 1]}, ValueError, "has 2 values, but X has 3 columns"),
        (sl.lasso, {"penalty_factor": []}, ValueError, "has 0 values"),
        (sl.lasso_path, {"penalty_factor": [1, -1, 1]}, ValueError, "is -1 for column 1"),
        (sl.lasso_cv, {"penalty_factor": [1, 1, np.nan]}, ValueError, "is nan for column 2"),
        (sl.lasso, {"penalty_factor": 2}, ValueError, "not a single number"),
        (sl.lasso, {"init": sl.ols([0, 1], [0, 1])}, TypeError, "Pass a fit's coef"),
        (sl.lasso, {"init": [0, 0]}, ValueError, "init must have 3 coefficients"),
        (sl.elastic_net, {"init": [0, np.inf, 0]}, ValueError, "init must be finite"),
        (sl.ridge, {"standardize": "yes"}, TypeError, "standardize must be True or False"),
        (sl.ols, {"positive": True, "method": "qr"}, ValueError, 'method must be "auto" if'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_options(model, options, error, message):
    X, y = regression(20, 3)
    with pytest.raises(error, match=message):
        model(**{"X": X, "y": y} | options)
