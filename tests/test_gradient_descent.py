import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import reference
import snapline as sl
from support import assert_close, each_model, regression

X, Y = regression(200, 6, noise=1)


@pytest.mark.parametrize("name", ["ols", "dls"])
@pytest.mark.parametrize("step_size", [None, 0.3])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_reaches_the_minimum_and_its_loss_never_rises(name, step_size, fit_intercept, rng):
    options = {"sample_weight": rng.uniform(0.2, 2, 200), "fit_intercept": fit_intercept}
    fit = getattr(sl, name)(X, Y, method="gradient", step_size=step_size, **options)
    assert_close(fit, getattr(reference, name)(X, Y, **options), 1e-9)
    assert (fit.method, fit.converged, len(fit.loss_history)) == ("gradient", True, fit.n_iter + 1)
    assert (np.diff(fit.loss_history) <= 0).all()
    last = fit.rss if name == "ols" else fit.rss / (fit.coef @ fit.coef)
    assert fit.loss_history[-1] == pytest.approx(last, rel=1e-12)
    assert_allclose(fit.stderr, getattr(sl, name)(X, Y, **options).stderr, rtol=1e-8)


def test_a_fixed_step_is_the_textbook_one_on_standardised_columns():
    Z, residuals, losses = (X - X.mean(axis=0)) / X.std(axis=0), Y - Y.mean(), []
    for _ in range(11):
        losses.append(residuals @ residuals)
        residuals = residuals - 0.1 * Z @ (Z.T @ residuals) / 200
    with pytest.warns(sl.ConvergenceWarning, match="after 10 iterations.*leave out step_size"):
        fit = sl.ols(X, Y, method="gradient", step_size=0.1, max_iter=10)
    assert not fit.converged
    assert_allclose(fit.loss_history, losses, rtol=1e-12)
    assert fit.rss == pytest.approx(np.sum((Y - fit.predict(X)) ** 2), rel=1e-12)


@each_model("ols", "dls")
@pytest.mark.parametrize("step_size", [2.5, 1e300])
def test_divergence_names_the_step_size(model, step_size):
    with pytest.raises(sl.NoSolutionError, match=f"diverges with step_size={str(step_size)[:2]}"):
        model(X, Y, method="gradient", step_size=step_size)


def test_the_limit_of_the_step_is_two_over_the_largest_eigenvalue():
    limit = 2 / np.linalg.eigvalsh(np.corrcoef(X.T))[-1]
    assert sl.ols(X, Y, method="gradient", step_size=0.99 * limit).converged
    with pytest.raises(sl.NoSolutionError):
        sl.ols(X, Y, method="gradient", step_size=1.01 * limit)


@given(powers=st.lists(st.integers(-150, 150), min_size=7, max_size=7))
def test_least_squares_converges_in_any_units(powers):
    *units, unit = 10.0 ** np.array(powers)
    fit = sl.ols((X + 100) * units, Y * unit, method="gradient")
    assert fit.n_iter < 100
    assert_close(fit.coef * units / unit, sl.ols(X, Y).coef, 1e-10)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("noise", [0, 1e-6, 10])
def test_dls_converges_on_exact_and_on_very_noisy_data(seed, noise):
    X, y = regression(40, 6, seed=seed, noise=noise)
    X *= [1, 1e4, 1, 1e-3, 1, 1]
    fit = sl.dls(X, y, method="gradient", exact_columns=[2])
    assert_close(
        fit.coef * X.std(axis=0), sl.dls(X, y, exact_columns=[2]).coef * X.std(axis=0), 1e-7
    )


def test_correlated_columns_need_no_more_than_the_default_iterations():
    X, y = regression(500, 30, correlation=0.995)
    assert_close(sl.ols(X, y, method="gradient"), sl.ols(X, y), 1e-7)


@pytest.mark.parametrize("rows", [200, 5])
def test_dependent_columns_get_the_least_norm(rows):
    columns = np.c_[X, 100 * X[:, 0], np.ones(200)][:rows]
    with pytest.warns(sl.RankWarning):
        fit = sl.ols(columns, Y[:rows], method="gradient")
    assert_close(fit, reference.ols(columns, Y[:rows]), 1e-9)


def test_other_kinds_of_data():
    targets = np.c_[Y, np.ones(200), Y**2]
    fit = sl.ols(sparse.csr_array(X), targets, method="gradient")
    assert_close(fit.coef, sl.ols(X, targets).coef)
    assert fit.loss_history.shape == (3, fit.n_iter + 1)
    assert_allclose(fit.loss_history[:, -1], fit.rss)
    for model in (sl.ols, sl.dls):
        mixed = X[:, :3] + 1j * X[:, 3:]
        assert_close(model(mixed, Y, method="gradient"), model(mixed, Y), 1e-9)
        assert model(X, Y).loss_history is None


@each_model("ols", "dls")
def test_bad_steps_are_named(model):
    with pytest.raises(ValueError, match='step_size is only for method="gradient"'):
        model(X, Y, step_size=0.1)
    with pytest.raises(ValueError, match="step_size must be finite and above 0"):
        model(X, Y, method="gradient", step_size=0)
