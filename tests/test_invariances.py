"""Changes to the data whose effect on a fit is known without solving anything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snapline as sl
from support import assert_close, each_model, regression, terms


@st.composite
def problems(draw, wide=False):
    columns = draw(st.integers(1, 12))
    rows = draw(st.integers(2, 30) if wide else st.integers(3 * columns + 5, 400))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X, y = regression(rows, columns + rows if wide else columns, seed=rng)
    return X, y, rng


def check_permutations(model, problem):
    X, y, rng = problem
    rows, columns = rng.permutation(len(y)), rng.permutation(X.shape[1])
    fit = model(X, y)
    assert_close(model(X[rows][:, columns], y[rows]), np.r_[fit.intercept, fit.coef[columns]])


def check_repetition(model, problem):
    X, y, rng = problem
    counts = rng.integers(1, 4, len(y))
    counts[2::5] = 0
    weighted = model(X, y, sample_weight=counts)
    repeated = model(np.repeat(X, counts, axis=0), np.repeat(y, counts))
    assert_close(weighted, repeated, 1e-9)
    assert weighted.rss == pytest.approx(repeated.rss, rel=1e-8, abs=1e-20)


def check_shifts(model, problem):
    X, y, rng = problem
    X, y = np.round(X * 1024) / 1024, np.round(y * 1024) / 1024  # So that the shifts are exact.
    shifts = rng.integers(-(10**9), 10**9, X.shape[1] + 1)
    assert_close(model(X + shifts[1:], y + shifts[0]).coef, model(X, y).coef)


each_check = pytest.mark.parametrize("check", [check_permutations, check_repetition, check_shifts])


@each_check
@each_model()
@given(problems())
def test_tall_fits(check, model, problem):
    check(model, problem)


@each_check
@each_model("ols", "ridge", "elastic_net")
@pytest.mark.filterwarnings("ignore::snapline.RankWarning")
@given(problems(wide=True))
def test_wide_fits(check, model, problem):
    check(model, problem)


@given(problems())
def test_ols_follows_the_units_of_each_column(problem):
    X, y, rng = problem
    units = 10 ** rng.uniform(-100, 100, X.shape[1])
    assert_close(terms(sl.ols(X * units, y)) * np.r_[1, units], sl.ols(X, y), 1e-12)


@given(problems(), st.integers(-100, 100))
def test_the_lasso_follows_the_units_of_the_target(problem, exponent):
    X, y, _ = problem
    unit = 10.0**exponent
    fit = sl.lasso(X, y * unit, alpha=0.1 * unit)
    assert_close(terms(fit) / unit, sl.lasso(X, y, alpha=0.1), 1e-12)


@each_model("ols", "ridge", "tls", "dls")
@given(problems())
def test_rotating_the_columns_rotates_the_coefficients(model, problem):
    X, y, rng = problem
    rotation = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
    assert_close(rotation @ model(X @ rotation, y).coef, model(X, y).coef, 1e-9)
