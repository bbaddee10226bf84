import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

import snapline as sl
from support import regression

X, Y = regression(300, 4)
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, 300)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_influence_is_that_of_statsmodels(weights, fit_intercept):
    fit = sl.ols(X, Y, sample_weight=weights, fit_intercept=fit_intercept)
    found = fit.diagnostics(X, Y, sample_weight=weights)
    roots = np.ones(300) if weights is None else np.sqrt(weights)
    design = (sm.add_constant(X) if fit_intercept else X) * roots[:, None]
    expected = sm.OLS(Y * roots, design).fit().get_influence()
    assert_allclose(found.leverage, expected.hat_matrix_diag, rtol=1e-11)
    assert_allclose(found.residuals, Y - fit.predict(X), atol=1e-13)
    assert_allclose(found.standardized_residuals, expected.resid_studentized_internal, atol=1e-11)
    assert_allclose(found.studentized_residuals, expected.resid_studentized_external, atol=1e-11)
    assert_allclose(found.cooks_distance, expected.cooks_distance[0], atol=1e-12)


@pytest.mark.parametrize("size", [1e3, 1e7, 1e11])
def test_a_gross_outlier_is_studentized_as_by_refitting(size):
    y = np.r_[size, Y[1:]]
    found = sl.ols(X, y, sample_weight=WEIGHTS).diagnostics(X, y, sample_weight=WEIGHTS)
    without = sl.ols(X[1:], y[1:], sample_weight=WEIGHTS[1:])
    half = np.ptp(without.predict_interval(X[:1], sample_weight=WEIGHTS[0])) / 2
    expected = (size - without.predict(X[:1])[0]) / half * stats.t.ppf(0.975, without.df_resid)
    assert found.studentized_residuals[0] == pytest.approx(expected, rel=1e-9 + 1e-17 * size)


def test_variance_inflation_in_any_units():
    expected = [variance_inflation_factor(sm.add_constant(X), j) for j in range(1, 5)]
    moved = (X + 1000) * [1e-200, 1, 1e5, 1e200]
    assert_allclose(sl.ols(moved, Y).diagnostics(moved, Y).vif, expected, rtol=1e-10)


def test_dependent_columns_change_no_row_and_inflate_without_bound():
    twice = np.c_[X, 2 * X[:, 1]]
    with pytest.warns(sl.RankWarning):
        found = sl.ols(twice, Y).diagnostics(twice, Y)
    expected = sl.ols(X, Y).diagnostics(X, Y)
    assert_allclose(found.cooks_distance, expected.cooks_distance, atol=1e-12)
    assert_allclose(found.vif, [expected.vif[0], np.inf, *expected.vif[2:], np.inf])


def test_rows_that_fit_themselves_and_rows_without_weight():
    columns, weights = np.c_[X, np.arange(300) == 0], np.r_[1, 0, np.ones(298)]
    found = sl.ols(columns, Y, sample_weight=weights).diagnostics(columns, Y, sample_weight=weights)
    assert_allclose(found.leverage[:2], [1, 0])
    assert_allclose(found.cooks_distance[:2], [np.nan, 0])
    assert found.residuals[1] != 0
    expected = sl.ols(X[2:], Y[2:]).diagnostics(X[2:], Y[2:])
    assert_allclose(found.studentized_residuals[2:], expected.studentized_residuals, atol=1e-11)


def test_several_targets_and_columns_in_another_order():
    frame, targets = pd.DataFrame(X, columns=list("abcd")), np.c_[Y, Y**2]
    found = sl.ols(frame, targets).diagnostics(frame[list("dcba")], targets)
    expected = sl.ols(X, Y**2).diagnostics(X, Y**2)
    assert_allclose(found.cooks_distance[:, 1], expected.cooks_distance, atol=1e-12)
    assert found.feature_names == tuple("abcd")


def test_other_rows_than_the_fitted_ones_are_refused():
    fit = sl.ols(X, Y, sample_weight=WEIGHTS)
    for rows, weights in [((X[1:], Y[1:]), WEIGHTS[1:]), ((X, Y[::-1]), WEIGHTS)]:
        with pytest.raises(ValueError, match="must be those of the fit"):
            fit.diagnostics(*rows, sample_weight=weights)
    with pytest.raises(ValueError, match="sample_weight must be given"):
        fit.diagnostics(X, Y)
    with pytest.raises(ValueError, match="y has a NaN in row 0"):
        fit.diagnostics(X, np.r_[np.nan, Y[1:]], sample_weight=WEIGHTS)
