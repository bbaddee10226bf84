import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import KFold, TimeSeriesSplit

import reference
import snapline as sl
from support import HARD_DESIGNS, assert_close, hard_design, regression

pytestmark = pytest.mark.filterwarnings("ignore::snapline.GridWarning")

ALPHAS = [1e3, 10, 0.1, 1e-4]
each_shape = pytest.mark.parametrize("shape", [(230, 5), (21, 20), (20, 20), (18, 60)], ids=str)


def errors_by_refitting(X, y, weights, splits, alphas, **options):
    """The weighted mean squared error of each alpha on each split, averaged over the targets."""
    errors = []
    for train, test in splits:
        fits = [
            sl.ridge(X[train], y[train], alpha=alpha, sample_weight=weights[train], **options)
            for alpha in alphas
        ]
        squares = [(fit.predict(X[test]) - y[test]).reshape(len(test), -1) ** 2 for fit in fits]
        errors.append(np.average(np.mean(squares, axis=2), axis=1, weights=weights[test]))
    return np.array(errors)


def assert_leaving_out_is_refitting(X, y, weights=None, alphas=ALPHAS, tolerance=1e-8, **options):
    fit = sl.ridge_cv(X, y, alphas=alphas, sample_weight=weights, **options)
    weights = np.ones(len(y)) if weights is None else weights
    rows = np.flatnonzero(weights)
    splits = [(np.setdiff1d(rows, i), [i]) for i in rows]
    errors = errors_by_refitting(X, y, weights, splits, fit.alphas, **options)
    shares = weights[rows, None] / weights.sum()
    mean = (shares * errors).sum(axis=0)
    assert_allclose(fit.cv_mean, mean, rtol=tolerance)
    variance = ((shares * (errors - mean)) ** 2).sum(axis=0) * len(rows) / (len(rows) - 1)
    assert_allclose(fit.cv_se, np.sqrt(variance), rtol=10 * tolerance)


@each_shape
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("targets", [1, 3])
def test_leave_one_out_equals_refitting(shape, weighted, fit_intercept, targets, rng):
    X, y = regression(*shape)
    if targets > 1:
        y = np.c_[y, 5 * y[::-1], y**2]
    weights = np.r_[0, 0, rng.uniform(0.1, 3, len(y) - 2)] if weighted else None
    assert_leaving_out_is_refitting(X, y, weights, fit_intercept=fit_intercept)


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@pytest.mark.parametrize("shape", [(50, 12), (16, 40)], ids=str)
def test_so_it_does_on_hard_designs(kind, shape, rng):
    X = hard_design(kind, *shape, rng)
    assert_leaving_out_is_refitting(X, rng.normal(size=len(X)), tolerance=1e-6)


@pytest.mark.filterwarnings("ignore::snapline.RankWarning")
@each_shape
@pytest.mark.parametrize("flaw", ["none", 1e4, 1e6, 1e9, "lone category", "repeated rows"])
def test_and_where_rows_fit_themselves_even_at_alpha_zero(shape, flaw):
    X, y = regression(*shape)
    if isinstance(flaw, float):
        X[3, 0] = flaw
    elif flaw == "lone category":
        X[:, 0] = np.arange(len(y)) == 3
    elif flaw == "repeated rows":
        X[:3] = X[3]
    assert_leaving_out_is_refitting(X, y, alphas=[1, 1e-12, 0], tolerance=1e-7)


@pytest.mark.parametrize("cv", ["loo", "gcv"])
def test_standardising_keeps_the_deviations_of_all_rows(cv):
    X, y = regression(40, 4)
    X[3, 0] = 1e7
    fit = sl.ridge_cv(X, y, alphas=[1, 1e-9], cv=cv, standardize=True)
    expected = sl.ridge_cv(X / X.std(axis=0), y, alphas=[1, 1e-9], cv=cv)
    assert_allclose(fit.cv_mean, expected.cv_mean, rtol=1e-7)


@each_shape
def test_gcv_by_its_formula(shape, rng):
    X, y = regression(*shape)
    weights = np.r_[0, rng.uniform(0.1, 3, len(y) - 1)]
    fit = sl.ridge_cv(X, y, alphas=ALPHAS[:3], cv="gcv", sample_weight=weights)
    A, b, _ = reference.centre(X, y, weights)
    for alpha, found in zip(fit.alphas, fit.cv_mean, strict=True):
        hat = A @ np.linalg.solve(A.T @ A + alpha * np.eye(shape[1]), A.T)
        mean_square = np.sum((b - hat @ b) ** 2) / weights.sum()
        assert found == pytest.approx(mean_square / (1 - (1 + hat.trace()) / (len(y) - 1)) ** 2)


@each_shape
@pytest.mark.parametrize("cv", [4, TimeSeriesSplit(3)], ids=["shuffled", "in time"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("unit", [1, 1e60])
def test_folds_equal_refitting(shape, cv, standardize, unit, rng):
    X, y = regression(*shape)
    targets, weights = np.c_[y, unit * y[::-1]], unit * rng.uniform(0.1, 3, len(y))
    options = {"alphas": unit * np.array(ALPHAS), "standardize": standardize}
    fit = sl.ridge_cv(X, targets, cv=cv, sample_weight=weights, **options)
    splitter = KFold(4, shuffle=True, random_state=0) if cv == 4 else cv
    errors = errors_by_refitting(X, targets, weights, splitter.split(X), **options)
    assert_allclose(fit.cv_mean, errors.mean(axis=0), rtol=1e-8)
    assert_allclose(fit.cv_se, errors.std(axis=0, ddof=1) / np.sqrt(len(errors)), rtol=1e-7)


@pytest.mark.parametrize("cv", ["loo", "gcv", 5])
@pytest.mark.parametrize("shape", [(20_000, 30), (300, 900)], ids=str)
def test_layout_units_and_threads_change_nothing(cv, shape):
    X, y = regression(*shape, noise=5)
    X *= X.mean(axis=0) < X
    fit = sl.ridge_cv(X, y, cv=cv, alphas=20)
    assert_close(fit, sl.ridge(X, y, alpha=fit.alpha), 1e-10)
    assert_allclose(sl.ridge_cv(sparse.csr_array(X), y, cv=cv, alphas=20).cv_mean, fit.cv_mean)
    scaled = sl.ridge_cv(X * 1e-100, y * 1e100, cv=cv, alphas=20)
    assert_allclose([scaled.alphas * 1e200, scaled.cv_mean / 1e200], [fit.alphas, fit.cv_mean])
    sl.set_num_threads(1)
    alone = sl.ridge_cv(X, y, cv=cv, alphas=20)
    np.testing.assert_equal([alone.cv_mean, alone.coef], [fit.cv_mean, fit.coef])


def test_the_rules():
    X, y = regression(60, 20, noise=3)
    fit = sl.ridge_cv(X, y, rule="1se")
    best = fit.cv_mean.argmin()
    assert fit.alpha_min == fit.alphas[best] < fit.alpha == fit.alpha_1se
    assert fit.alpha == fit.alphas[fit.cv_mean <= fit.cv_mean[best] + fit.cv_se[best]].max()


@pytest.mark.parametrize("noise", [1e-2, 1e-8])
def test_the_default_grid_reaches_low_enough_for_a_close_fit(noise):
    X, y = regression(5000, 3, noise=noise)
    assert sl.ridge_cv(X, y).rss < 1.001 * sl.ols(X, y).rss


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cv", ["loo", "gcv", 5])
def test_the_edges_of_the_grid_warn(cv):
    X, y = regression(60, 20, noise=3)
    with pytest.warns(sl.GridWarning, match="its smallest alpha, 1000. Try smaller"):
        sl.ridge_cv(X, y, alphas=[1e3, 1e4], cv=cv)
    with pytest.warns(sl.GridWarning, match="its largest alpha, 0.01. Try larger"):
        sl.ridge_cv(X, y, alphas=[1e-2, 1e-3], cv=cv)
    with pytest.warns(sl.GridWarning, match="does not seem to help"):
        sl.ridge_cv(X, y - sl.ols(X, y).predict(X), cv=cv)
    assert sl.ridge_cv(*regression(60, 20), alphas=[1e3, 0], cv=cv).alpha == 0
    assert 1 < sl.ridge_cv(X, y, cv=cv).alpha < 100


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (9, {"cv": "aic"}, 'cv must be "loo", "gcv" or folds'),
        (9, {"cv": "gcv", "rule": "1se"}, "standard error, which GCV lacks"),
        (9, {"groups": np.arange(9)}, "groups is for a splitter"),
        (1, {}, "needs at least 2"),
    ],
)
def test_bad_options_are_named(rows, options, message):
    with pytest.raises(ValueError, match=message):
        sl.ridge_cv(*regression(rows, 2), **options)
