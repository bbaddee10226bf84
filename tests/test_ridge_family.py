"""Ridge's paths, degrees of freedom, shrinkage, bias and variance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import reference
import snapline as sl
from support import HARD_DESIGNS, assert_close, assert_each_close, hard_design, regression, terms

SHAPES = [(60, 1), (200, 7), (400, 170), (30, 30), (25, 90), (210, 400)]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


@each_shape
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_path_is_ridge_at_each_alpha(shape, weighted, fit_intercept, rng):
    X, y = regression(*shape)
    weights = np.r_[0, rng.uniform(0.1, 2, len(y) - 1)] if weighted else None
    options = {"sample_weight": weights, "fit_intercept": fit_intercept}
    path = sl.ridge_path(X, y, alphas=[0.1, 1e4, 10], **options)
    assert path.alphas.tolist() == [1e4, 10, 0.1]
    for fit, df in zip(path, path.df, strict=True):
        expected = sl.ridge(X, y, alpha=fit.alpha, **options)
        assert_close(fit, reference.ridge(X, y, alpha=fit.alpha, **options), 1e-9)
        assert_allclose(
            [fit.rss, fit.r2, fit.sigma], [expected.rss, expected.r2, expected.sigma], 1e-8
        )
        assert_allclose([df, fit.df], expected.df, rtol=1e-10)
    assert_close(path.predict(X[:5]), X[:5] @ path.coefs.T + path.intercepts, 1e-12)


@pytest.mark.parametrize("shape", [(40, 6), (8, 12)], ids=str)
@given(seed=st.integers(0, 10**6), repeats=st.booleans())
def test_every_coefficient_keeps_its_digits_whatever_the_units(shape, seed, repeats):
    rng = np.random.default_rng(seed)
    X, y = regression(*shape, seed=seed)
    X *= 10 ** rng.uniform(-12, 12, shape[1])
    if repeats:
        X[:, 1] = 2 * X[:, 0]
    path = sl.ridge_path(X, y, alphas=[1e12, 1, 1e-12])
    for fit in path:
        expected = reference.exact_ridge(X, y, alpha=fit.alpha)[1:]
        assert_close(fit.coef, expected, 1e-9)
        assert_close(fit.coef * X.std(axis=0), expected * X.std(axis=0), 1e-9)


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@pytest.mark.parametrize("shape", [(120, 40), (30, 80)], ids=str)
def test_paths_on_hard_designs(kind, shape, rng):
    X = hard_design(kind, *shape, rng)
    y = X[:, 1] / X[:, 1].std() + rng.normal(size=len(X))
    for fit in sl.ridge_path(X, y, alphas=[100, 1, 1e-3]):
        expected = sl.ridge(X, y, alpha=fit.alpha, method="qr")
        assert_close(fit.coef * X.std(axis=0), expected.coef * X.std(axis=0), 1e-8)
        assert_allclose(fit.df, expected.df, rtol=1e-8)


@each_shape
def test_the_default_grid_runs_from_nothing_to_least_squares(shape):
    X, y = regression(*shape)
    path = sl.ridge_path(X, y)
    rank = min(shape[0] - 1, shape[1])
    assert len(path) == 100
    assert_allclose(np.diff(np.log(path.alphas), 2), 0, atol=1e-12)
    assert path[0].shrinkage.max() == pytest.approx(1 / 1001)
    assert path[-1].shrinkage[rank - 1] > 0.999


def test_several_targets_sparse_rows_and_standardising():
    X, y = regression(80, 5)
    X *= (X.mean(axis=0) < X) * np.array([1, 1e3, 1e-3, 1, 1])
    targets = np.c_[y, 1e200 * y[::-1]]
    path = sl.ridge_path(sparse.csr_array(X), targets, alphas=[30, 2], standardize=True)
    assert (path.coefs.shape, path.predict(X).shape) == ((2, 2, 5), (80, 2, 2))
    assert_allclose(path.predict(X)[:, 1], path[1].predict(X), rtol=1e-12)
    expected = sl.ridge(X, targets, alpha=2, standardize=True)
    for name in ("coef", "intercept", "r2", "sigma", "singular_values"):
        assert_allclose(getattr(path[1], name), getattr(expected, name), rtol=1e-10)


def test_alpha_zero_is_least_squares_of_least_norm():
    X, y = regression(30, 3)
    X = np.c_[X, X[:, 0] + X[:, 1] + 1e3]
    with pytest.warns(sl.RankWarning, match="columns 0, 1 and 3"):
        path = sl.ridge_path(X, y, alphas=[1, 0])
    assert_close(path[1], reference.ols(X, y), 1e-10)
    assert path.df[1] == 3


@each_shape
@pytest.mark.parametrize("method", ["auto", "qr", "svd"])
def test_the_shrinkage_of_each_direction(shape, method, rng):
    X, y = regression(*shape)
    weights = rng.uniform(0.1, 2, len(y))
    fit = sl.ridge(X, y, alpha=7, sample_weight=weights, method=method)
    values = np.linalg.svd(reference.centre(X, y, weights)[0], compute_uv=False)
    assert_close(fit.singular_values, values, 1e-11)
    assert_close(fit.shrinkage, values**2 / (values**2 + 7), 1e-11)
    assert fit.df == pytest.approx(fit.shrinkage.sum(), rel=1e-14)
    assert fit.sigma**2 == pytest.approx(fit.rss / (len(y) - 1 - fit.df), rel=1e-10)


@pytest.mark.parametrize("method", ["auto", "qr"])
def test_singular_values_in_very_different_units_keep_their_digits(method):
    X, y = regression(50, 4)
    units = np.array([1, 1e40, 1e-40, 1e15])
    values = sl.ridge(X * units, y, method=method).singular_values
    order = np.argsort(-units)
    expected = (
        np.abs(np.diag(np.linalg.qr(reference.centre(X, y)[0][:, order], "r"))) * units[order]
    )
    assert_allclose(values, expected, rtol=1e-12)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize("way", ["auto", "qr", "path"])
def test_bias_and_covariance_by_their_formulas(standardize, dependent, way, rng):
    X, y = regression(50, 5)
    X *= [1, 10, 0.1, 1, 3]
    if dependent:
        X[:, 4] = X[:, 0] - X[:, 1]
    if way == "path":
        fit = sl.ridge_path(X, y, alphas=[4], standardize=standardize)[0]
    else:
        fit = sl.ridge(X, y, alpha=4, standardize=standardize, method=way)
    A = reference.centre(X, y)[0]
    penalty = 4 * np.diag(X.var(axis=0) if standardize else np.ones(5))
    inverse, truth = np.linalg.inv(A.T @ A + penalty), rng.normal(size=5)
    assert_close(fit.cov, fit.sigma**2 * inverse @ A.T @ A @ inverse, 1e-10)
    assert_close(fit.bias(truth), -inverse @ penalty @ truth, 1e-10)
    assert_close(fit.bias([truth, 2 * truth])[1], 2 * fit.bias(truth), 1e-14)


@each_shape
@pytest.mark.parametrize("share", [1e-6, 0.5, 0.999])
def test_df_in_place_of_alpha(shape, share):
    X, y = regression(*shape)
    df = share * min(shape[0] - 1, shape[1])
    fit = sl.ridge(X, y, df=df)
    same = sl.ridge(X, y, alpha=fit.alpha)
    assert_allclose([fit.df, same.df], df, rtol=1e-9)
    assert_close(fit, same, 1e-9)
    assert_close(sl.ridge(X, y, df=df, method="qr"), same, 1e-9)


def test_the_full_df_is_least_squares():
    X, y = regression(30, 4)
    fit = sl.ridge(X, y, df=4)
    assert fit.alpha == 0
    assert_each_close(fit, terms(sl.ols(X, y)))


def test_constant_columns_alone_leave_the_mean():
    X, y = np.ones((6, 2)), np.arange(6.0)
    fits = [sl.ridge(X, y), sl.ridge_path(X, y)[3], sl.bayesian_ridge(X, y)]
    fits += [sl.ridge_path(np.ones((6, 9)), y)[3], sl.tikhonov(X, y, L=np.eye(2), alpha="gcv")]
    for fit in fits:
        assert (fit.intercept, fit.df, fit.coef.any()) == (2.5, 0, False)


def test_wide_data_of_rank_zero():
    X, y = regression(3, 6)
    assert sl.ridge_path(X[:1], y[:1])[0].intercept == y[0]
    assert not sl.pca(np.ones((3, 5))).explained_variance.any()
    assert sl.tikhonov(np.ones((3, 1)), y, L=sl.difference_operator(1, 0)).df == 0
    assert np.isfinite(sl.ridge_cv(X, y, cv=2, alphas=[1]).cv_mean).all()


X, Y = regression(20, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.ridge(X, Y, alpha=1, df=2), "alpha or df, not both"),
        (lambda: sl.ridge(X, Y, df=3.5), "df must be at most the rank of X, 3, but is 3.5"),
        (lambda: sl.ridge(X, Y, df=0), "df must be above 0"),
        (lambda: sl.ridge(X, Y, df=1, positive=True), "df is not defined under positive"),
        (lambda: sl.ridge(X, Y, positive=True).df, "not defined under positive"),
        (lambda: sl.ridge(X[:2], Y[:2]).cov, "cov is not available if X has more columns"),
        (lambda: sl.ridge(X[:2], Y[:2]).bias([1, 2, 3]), "bias is not available"),
        (lambda: sl.ridge(X, Y).bias([1, 2]), "true_coef has 2 values, but X has 3 columns"),
        (lambda: sl.ridge_path(X, Y, alphas=[1, -1]), "alphas must be finite and at least 0"),
        (lambda: sl.ridge_path(X * [1e100, 1, 1e-100], Y), "differ in size by more than 1e120"),
        (lambda: sl.ridge_path(1e200 * X, Y), "grid of alphas is beyond the range"),
        (lambda: sl.ridge_path(sparse.identity(3000), np.ones(3000)), "ridge_path takes at most"),
    ],
)
def test_what_cannot_be_done_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
