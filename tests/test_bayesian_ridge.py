import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import snapline as sl
from support import assert_close, orthogonal_signs, regression

each_shape = pytest.mark.parametrize("shape", [(70, 6), (40, 55)], ids=str)


@each_shape
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_posterior_by_its_formulas(shape, fit_intercept, standardize, rng):
    X, y = regression(*shape)
    X[:, 1] = 3 * X[:, 0]
    weights = rng.uniform(0.2, 3, len(y))
    options = {"sample_weight": weights, "fit_intercept": fit_intercept, "standardize": standardize}
    fit = sl.bayesian_ridge(X, y, noise_variance=0.6, prior_variance=2, **options)
    ridge = sl.ridge(X, y, alpha=0.3, **options)
    assert_close(fit, ridge, 1e-10)
    assert_allclose([fit.alpha, fit.df, fit.rss], [0.3, ridge.df, ridge.rss], rtol=1e-9)

    variances = np.diag(np.cov(X.T, aweights=weights, ddof=0)) if standardize else np.ones(shape[1])
    own = slice(int(not fit_intercept), None)
    design, precisions = np.c_[np.ones(len(y)), X][:, own], np.r_[0, variances / 2][own]
    cov = np.linalg.inv(design.T * weights @ design / 0.6 + np.diag(precisions))
    assert_close(fit.cov, cov[-shape[1] :, -shape[1] :], 1e-9)
    new = np.c_[np.ones(300), rng.normal(size=(300, shape[1]))]
    expected = np.sum(new[:, own] @ cov * new[:, own], axis=1)
    assert_allclose(fit.predict_std(new[:, 1:]) ** 2, expected + 0.6, rtol=1e-9)
    lighter = fit.predict_std(new[:, 1:], sample_weight=np.full(300, 0.5))
    assert_allclose(lighter**2, expected + 1.2, rtol=1e-9)

    # A flat prior is the limit of a wide one, without its normalising constant.
    wide = 1e6 * fit_intercept
    of_y = X * (2 / variances) @ X.T + np.diag(0.6 / weights) + wide
    constant = np.log(2 * np.pi * wide) / 2 if fit_intercept else 0
    expected = stats.multivariate_normal(cov=of_y).logpdf(y) + constant
    assert fit.log_evidence == pytest.approx(expected, abs=2e-4 if fit_intercept else 1e-9)


@each_shape
@pytest.mark.parametrize("known", [{}, {"noise_variance": 0.5}, {"prior_variance": 0.01}], ids=str)
def test_a_variance_that_is_left_out_maximises_the_evidence(shape, known):
    X, y = regression(*shape, noise=3)
    fit = sl.bayesian_ridge(X, y, **known)
    found = {name: getattr(fit, name) for name in ("noise_variance", "prior_variance")}
    assert found.items() >= known.items()
    assert sl.bayesian_ridge(X, y, **found).log_evidence == pytest.approx(fit.log_evidence, 1e-12)
    for name in found.keys() - known.keys():
        for factor in (1e-6, 0.1, 0.999, 1.001, 10, 1e6):
            other = sl.bayesian_ridge(X, y, **found | {name: factor * found[name]})
            assert other.log_evidence < fit.log_evidence


@each_shape
@given(of_y=st.integers(-120, 120), of_x=st.integers(-20, 20), of_weights=st.integers(-20, 20))
def test_nothing_depends_on_the_units(shape, of_y, of_x, of_weights):
    X, y = regression(*shape, noise=3)
    a, b, c = 10.0**of_y, 10.0**of_x, 10.0**of_weights
    plain = sl.bayesian_ridge(X, y)
    fit = sl.bayesian_ridge(b * X, a * y, sample_weight=np.full(len(y), c))
    assert_close(fit.coef * b / a, plain.coef, 1e-9)
    assert_allclose(fit.noise_variance / a**2 / c, plain.noise_variance, rtol=1e-9)
    assert_allclose(fit.prior_variance * (b / a) ** 2, plain.prior_variance, rtol=1e-9)
    assert_allclose(fit.log_evidence + (len(y) - 1) * np.log(a), plain.log_evidence, rtol=1e-10)
    spreads = fit.predict_std(b * X[:3], sample_weight=np.full(3, c))
    assert_allclose(spreads / a, plain.predict_std(X[:3]), rtol=1e-9)


def test_the_limits_of_no_noise_and_no_signal():
    signs = orthogonal_signs(3)
    exact = sl.bayesian_ridge(signs[:, :2], 1e7 * (signs[:, :2] @ [3, -2]))
    assert_close(exact, [0, 3e7, -2e7], 1e-14)
    assert exact.prior_variance == pytest.approx(6.5e14)
    assert exact.noise_variance < 1e-10
    unrelated = sl.bayesian_ridge(signs[:, :2], signs[:, 2] + signs[:, 0] / 100)
    assert unrelated.prior_variance < 1e-10
    assert unrelated.noise_variance == pytest.approx(16 * 1.0001 / 15)
    constant = sl.bayesian_ridge(signs, np.full(16, 3))
    assert (constant.intercept, constant.noise_variance, *constant.predict_std(signs[:1])) == (
        3,
        0,
        0,
    )


@pytest.mark.parametrize("shape", [(30, 3), (3, 4)], ids=str)
def test_draws_have_the_mean_and_covariance_of_the_posterior(shape):
    X, y = regression(*shape)
    fit = sl.bayesian_ridge(X, y, noise_variance=1, prior_variance=2, standardize=True)
    draws = fit.sample(200_000, random_state=0)
    whitened = np.linalg.solve(np.linalg.cholesky(fit.cov), (draws - fit.coef).T)
    assert_allclose(whitened.mean(axis=1), 0, atol=0.01)
    assert_allclose(np.cov(whitened), np.eye(shape[1]), atol=0.015)
    np.testing.assert_array_equal(fit.sample(2, random_state=0), draws[:2])
    assert (fit.sample() != fit.sample()).all()
    assert fit.sample(0).shape == (0, shape[1])


X, Y = regression(10, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.bayesian_ridge(X, Y, noise_variance=0), "noise_variance must be .* above 0"),
        (lambda: sl.bayesian_ridge(X, Y, prior_variance=np.inf), "prior_variance must be finite"),
        (lambda: sl.bayesian_ridge(X, np.c_[Y, Y]), "y must be one column"),
        (lambda: sl.bayesian_ridge(X[:1], Y[:1]), "needs at least 2"),
        (lambda: sl.bayesian_ridge(X, Y).predict_std([[1, np.inf]]), "infinity in row 0, column 1"),
        (lambda: sl.bayesian_ridge(X, Y).sample(-1), "size must be at least 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
