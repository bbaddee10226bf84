"""Every model against its NumPy reference, on shapes that reach each edge of the kernels."""

import numpy as np
import pytest

import reference
import snapline as sl
from support import MODELS, PENALISED, assert_close, each_model, regression

TALL = [(9, 1), (31, 3), (200, 7), (1001, 13), (5000, 26), (700, 131)]
WIDE = [(5, 9), (33, 70), (140, 301)]
CASES = [(name, shape) for name in MODELS for shape in TALL]
CASES += [(name, shape) for name in PENALISED for shape in WIDE]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("name", "shape"), CASES, ids=str)
def test_a_fit_matches_its_reference(name, shape, weighted, fit_intercept, rng):
    model, expected = MODELS[name]
    X, y = regression(*shape)
    if not fit_intercept:
        X, y = X - 0.9 * X.mean(axis=0), y - 0.9 * y.mean()
    weights = np.r_[0, rng.uniform(0.2, 3, len(y) - 1)] if weighted else np.ones(len(y))
    options = {"sample_weight": weights if weighted else None, "fit_intercept": fit_intercept}

    fit = model(X, y, **options)

    assert_close(fit, expected(X, y, **options), 1e-9)
    predictions = X @ fit.coef + fit.intercept
    assert_close(fit.predict(X), predictions, 1e-13)
    rss = weights @ (y - predictions) ** 2
    target = reference.centre(X, y, **options)[1]
    assert fit.rss == pytest.approx(rss, rel=1e-9)
    assert fit.r2 == pytest.approx(1 - rss / (target @ target), rel=1e-9)
    assert fit.n_samples == np.count_nonzero(weights)


@pytest.mark.parametrize("shape", [(40, 5), (3000, 60), (1500, 150), (20, 45), (150, 400)], ids=str)
@pytest.mark.parametrize("method", ["cholesky", "qr", "svd"])
@pytest.mark.filterwarnings("ignore::snapline.RankWarning")
def test_each_direct_method_gives_the_same_fit(method, shape):
    X, y = regression(*shape)
    for model, expected in (MODELS["ols"], MODELS["ridge"]):
        fit = model(X, y, method=method)
        assert fit.method == method
        assert_close(fit, expected(X, y), 1e-11)


@each_model("ols", *PENALISED)
@pytest.mark.parametrize("shape", [(300, 6), (12, 30)], ids=str)
@pytest.mark.filterwarnings("ignore::snapline.RankWarning")
def test_several_targets_are_fitted_as_if_one_at_a_time(model, shape, rng):
    X, y = regression(*shape)
    Y = np.column_stack([y, 1e6 * y, X[:, 0], np.full(len(y), 7.0), rng.normal(size=(len(y), 5))])

    fit = model(X, Y)

    assert fit.coef.shape == (9, shape[1])
    predictions = fit.predict(X)
    for k, target in enumerate(Y.T):
        alone = model(X, target)
        assert_close(np.r_[fit.intercept[k], fit.coef[k]], alone, 1e-12)
        assert_close(predictions[:, k], alone.predict(X), 1e-12)
        assert fit.r2[k] == pytest.approx(alone.r2, abs=1e-12)


@pytest.mark.parametrize("method", ["cholesky", "qr"])
@pytest.mark.parametrize("shape", [(40, 3, 60_000), (9000, 50, 200)], ids=str)
def test_far_more_targets_than_columns(shape, method, rng):
    X, _ = regression(*shape[:2])
    Y = 5 + rng.normal(size=(len(X), shape[2]))
    expected, rss = np.linalg.lstsq(np.insert(X, 0, 1, axis=1), Y, rcond=None)[:2]
    fit = sl.ols(X, Y, method=method)
    assert_close(np.column_stack([fit.intercept, fit.coef]), expected.T, 1e-12)
    np.testing.assert_allclose(fit.rss, rss, rtol=1e-12)
    assert_close(sl.ridge(X, Y, method=method).coef[-1], reference.ridge(X, Y[:, -1], alpha=1)[1:])


def test_a_column_of_targets_keeps_its_axis():
    X, y = regression(20, 3)
    fit = sl.ols(X, y[:, None])
    assert (fit.coef.shape, fit.intercept.shape, fit.predict(X).shape) == ((1, 3), (1,), (20, 1))


@pytest.mark.parametrize("name", ["california", "diamonds"])
@pytest.mark.parametrize("model", ["ols", "ridge", "tls", "dls"])
def test_real_tall_data(name, model, real_data):
    X, y = real_data(name)
    ours, expected = MODELS[model]
    assert_close(ours(X, y), expected(X, y), 1e-9)


@pytest.mark.parametrize("name", ["gasoline", "leukemia", "riboflavin"])
def test_real_wide_data(name, real_data):
    X, y = real_data(name)
    with pytest.warns(sl.RankWarning):
        assert_close(sl.ols(X, y), reference.ols(X, y), 1e-10)
    assert_close(sl.ridge(X, y, alpha=0.01), reference.ridge(X, y, alpha=0.01), 1e-10)
