import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, sparse

import reference
import snapline as sl
from support import assert_close, assert_each_close, regression, terms

each_shape = pytest.mark.parametrize("shape", [(90, 12), (12, 12), (15, 40)], ids=str)


@pytest.mark.parametrize("order", [0, 1, 2, 5, 6])
def test_the_difference_operator(order):
    np.testing.assert_array_equal(sl.difference_operator(6, order), np.diff(np.eye(6), order, 0))


@each_shape
@pytest.mark.parametrize("operator", ["second differences", "tall", "singular"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_fit_and_its_analysis_by_their_formulas(shape, operator, fit_intercept, rng):
    X, y = regression(*shape)
    p = shape[1]
    L = {
        "second differences": sl.difference_operator(p, 2),
        "tall": rng.normal(size=(2 * p, p)),
        "singular": np.diag(np.r_[0, 0, np.arange(2.0, p)]),
    }[operator]
    prior, truth, weights = rng.normal(size=p), rng.normal(size=p), rng.uniform(0.1, 2, len(y))
    options = {"sample_weight": weights, "fit_intercept": fit_intercept}
    fit = sl.tikhonov(X, y, L=L, alpha=3, prior_mean=prior, **options)

    A, b, means = reference.centre(X, y, **options)
    inverse = np.linalg.inv(A.T @ A + 3 * L.T @ L)
    coef = prior + inverse @ A.T @ (b - A @ prior)
    assert_close(fit, np.r_[means[-1] - means[:-1] @ coef, coef], 1e-9)
    assert fit.rss == pytest.approx(np.sum((b - A @ coef) ** 2), rel=1e-8)
    assert fit.df == pytest.approx(np.trace(inverse @ A.T @ A), rel=1e-9)
    assert fit.sigma**2 == pytest.approx(fit.rss / (len(y) - fit_intercept - fit.df), rel=1e-9)
    assert_close(fit.cov, fit.sigma**2 * inverse @ A.T @ A @ inverse, 1e-9)
    assert_close(fit.bias(truth), -3 * inverse @ L.T @ L @ (truth - prior), 1e-9)
    assert_close(fit.shrinkage, linalg.eigvalsh(A.T @ A, A.T @ A + 3 * L.T @ L)[::-1], 1e-9)
    assert np.isinf(fit.singular_values).sum() == p - np.linalg.matrix_rank(L)
    assert_close(1 - 3 / (3 + fit.singular_values**2), fit.shrinkage, 1e-9)


@pytest.mark.parametrize("standardize", [False, True])
def test_the_identity_gives_ridge_in_any_units(standardize):
    X, y = regression(50, 4)
    X, targets = X * [1e9, 1, 1e-9, 1e3], np.c_[y, 1e100 * y[::-1]]
    fit = sl.tikhonov(X, targets, L=sparse.identity(4), alpha=2, standardize=standardize)
    expected = sl.ridge(X, targets, alpha=2, standardize=standardize)
    for name in ("coef", "intercept", "r2", "df", "sigma"):
        assert_allclose(getattr(fit, name), getattr(expected, name), rtol=1e-10)


def test_the_limits_are_least_squares_and_a_constraint():
    X, y = regression(50, 6)
    L = sl.difference_operator(6)
    assert_each_close(sl.tikhonov(X, y, L=L, alpha=0), terms(sl.ols(X, y)), 1e-11)
    equal = sl.ols(X.sum(axis=1), y)
    for alpha in (1e18, 1e30, 1e300):
        fit = sl.tikhonov(X, y, L=L, alpha=alpha)
        assert_close(fit, np.r_[equal.intercept, np.repeat(equal.coef, 6)], 1e-10)
        assert fit.df == pytest.approx(1)


@pytest.mark.parametrize("alpha", [0, 1e-30, 1e20, 1e300])
def test_the_singular_values_do_not_depend_on_alpha(alpha):
    X, y = regression(30, 5)
    values = [
        sl.tikhonov(X, y, L=sl.difference_operator(5), alpha=a).singular_values for a in (1, alpha)
    ]
    assert_allclose(*values, rtol=1e-12)


@pytest.mark.parametrize("alpha", [1e-9, 1e-16, 1e-40])
def test_a_slight_penalty_on_wide_data(alpha):
    X, y = regression(4, 7)
    fit, expected = sl.tikhonov(X, y, L=np.eye(7), alpha=alpha), sl.ridge(X, y, alpha=alpha)
    assert_close(fit, expected)
    A = reference.centre(X, y)[0]
    assert_close(fit.bias(np.ones(7)), (np.linalg.pinv(A, 1e-12) @ A - np.eye(7)).sum(axis=1), 1e-8)
    assert fit.sigma == pytest.approx(expected.sigma, rel=1e-8, abs=0)


@pytest.mark.parametrize("unit", [1e-12, 1e4, 1e9, 1e30])
def test_gcv_finds_the_alpha_of_ridge_beside_a_column_in_other_units(unit):
    X, y = regression(40, 10, noise=2)
    X[:, 0] *= unit
    fit = sl.tikhonov(X, y, L=np.eye(10), alpha="gcv")
    grid = fit.alpha * np.r_[0.999, 1, 1.001, np.geomspace(1e-30, 1e70, 300)]
    assert sl.ridge_cv(X, y, cv="gcv", alphas=grid).alpha == fit.alpha


@pytest.mark.parametrize("weakness", [0.9, 0.999, 1 - 1e-7])
@pytest.mark.parametrize("order", [1, 2])
def test_a_null_space_that_the_rows_hardly_see_stays_unpenalised(weakness, order, rng):
    for _ in range(30):
        X, y = rng.normal(size=(40, 6)), rng.normal(size=40)
        X -= weakness * X.mean(axis=1, keepdims=True)
        fit = sl.tikhonov(X, y, L=sl.difference_operator(6, order), alpha="gcv")
        assert np.isinf(fit.singular_values).sum() == order <= fit.df


def test_the_operator_fills_in_what_the_rows_do_not_see():
    X = np.eye(5)[[0, 1, 4]]
    fit = sl.tikhonov(X, [1, 3, 9], L=sl.difference_operator(5, 2), fit_intercept=False)
    assert_close(fit.coef, [1, 3, 5, 7, 9], 1e-13)


def test_a_direction_that_neither_sees_gets_the_least_norm():
    groups = np.arange(300) % 4
    with pytest.warns(sl.RankWarning, match="Neither X nor L .* columns 0, 1, 2 and 3"):
        fit = sl.tikhonov(np.eye(4)[groups], 2.0 * groups, L=sl.difference_operator(4, 2))
    assert_close(fit, [3, -3, -1, 1, 3], 1e-12)
    with pytest.raises(ValueError, match="cov is not available"):
        _ = fit.cov


def blurred(size, noise, rng):
    places = np.linspace(0, 1, size)
    X = np.exp(-(((places[:, None] - places) / 0.06) ** 2))
    truth = np.sin(6 * places) + places
    return X, X @ truth + noise * rng.normal(size=size), truth


@pytest.mark.parametrize("noise", [1e-5, 0.3])
@pytest.mark.parametrize("order", [0, 2, 4])
@pytest.mark.parametrize("step", [1, 2])
def test_gcv_finds_the_least_of_its_curve(noise, order, step, rng):
    X, y, _ = blurred(80, noise, rng)
    X, y, L = X[::step], y[::step], sl.difference_operator(80, order)

    def gcv(log_alpha):
        top = np.linalg.qr(np.r_[X, np.exp(log_alpha / 2) * L])[0][: len(y)]
        return np.sum((y - top @ (top.T @ y)) ** 2) / (len(y) - np.sum(top**2)) ** 2

    fit = sl.tikhonov(X, y, L=L, alpha="gcv", fit_intercept=False)
    near = optimize.minimize_scalar(gcv, np.log(fit.alpha) + np.array([-0.01, 0.01]))
    assert gcv(np.log(fit.alpha)) <= near.fun * (1 + 1e-6)
    assert near.fun <= min(map(gcv, np.log(fit.alpha) + np.arange(-6.25, 12, 0.5)))


def test_gcv_undoes_a_blur_whatever_the_units(rng):
    X, y, truth = blurred(150, 0.01, rng)
    L = sl.difference_operator(150, 2)
    fit = sl.tikhonov(X, y, L=L, alpha="gcv", fit_intercept=False)
    assert_close(fit.coef, truth, 0.03)
    scaled = sl.tikhonov(1e-50 * X, 1e120 * y, L=1e30 * L, alpha="gcv", fit_intercept=False)
    assert scaled.alpha == pytest.approx(1e-160 * fit.alpha, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"L": np.eye(2)}, "row of L has 2 values, but X has 3 columns"),
        ({"L": [[1, np.nan, 0]]}, "L has a NaN in row 0, column 1"),
        ({"L": np.eye(3), "alpha": "loo"}, 'alpha must be a number or "gcv"'),
        ({"L": np.eye(3), "alpha": -1}, "alpha must be finite and at least 0"),
        ({"L": np.eye(3), "prior_mean": [1, 2]}, "prior_mean has 2 values"),
        ({"L": np.eye(3), "prior_mean": [1, 2, np.inf]}, "prior_mean has an infinity"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sl.tikhonov(*regression(10, 3), **options)
