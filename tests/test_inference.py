"""Standard errors, tests and intervals of least squares."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import reference
import snapline as sl
from support import assert_close, regression

ROWS = 450
X, Y = regression(ROWS, 4)
RANDOM = np.random.default_rng(1)
Y = Y + X[:, 0] * RANDOM.normal(size=ROWS)
WEIGHTS = RANDOM.uniform(0.2, 3, ROWS)
GROUPS = RANDOM.integers(30, size=ROWS)

#: snapline's options, and statsmodels'.
COVARIANCES = {
    "classical": ({}, {}),
    **{kind: ({"cov": kind}, {"cov_type": kind}) for kind in ("HC0", "HC1", "HC2", "HC3")},
    **{
        f"HAC {lags}": (
            {"cov": "HAC", "lags": lags},
            {"cov_type": "HAC", "cov_kwds": {"maxlags": lags}},
        )
        for lags in (0, 3, 250, ROWS - 1)
    },
    "cluster": ({"cluster": GROUPS}, {"cov_type": "cluster", "cov_kwds": {"groups": GROUPS}}),
}
each_covariance = pytest.mark.parametrize("kind", COVARIANCES)


def statsmodels_fit(X, y, weights=None, fit_intercept=True, **options):
    design = sm.add_constant(X) if fit_intercept else X
    return sm.WLS(y, design, 1.0 if weights is None else weights).fit(use_t=True, **options)


def errors(fit):
    return np.r_[fit.intercept_stderr, fit.stderr]


@each_covariance
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("method", ["auto", "qr"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_each_covariance_is_that_of_statsmodels(kind, weights, method, fit_intercept):
    ours, theirs = COVARIANCES[kind]
    fit = sl.ols(X, Y, sample_weight=weights, method=method, fit_intercept=fit_intercept, **ours)
    expected = statsmodels_fit(X, Y, weights, fit_intercept, **theirs)
    own = slice(int(fit_intercept), None)

    assert_close(fit.cov, expected.cov_params()[own, own], 1e-11)
    assert_allclose(fit.stderr, expected.bse[own], rtol=1e-11)
    assert_allclose(fit.tvalues, expected.tvalues[own], rtol=1e-10)
    assert_allclose(fit.pvalues, expected.pvalues[own], rtol=1e-8)
    assert_allclose(fit.conf_int(0.9), expected.conf_int(0.1)[own], rtol=1e-10)
    assert_allclose(fit.f_statistic, expected.fvalue, rtol=1e-9)
    assert_allclose(fit.f_pvalue, expected.f_pvalue, rtol=1e-7)
    if fit_intercept:
        assert_allclose(fit.intercept_stderr, expected.bse[0], rtol=1e-11)
        assert_allclose(fit.intercept_pvalue, expected.pvalues[0], rtol=1e-8)
        assert_allclose(fit.intercept_conf_int(), expected.conf_int()[0], rtol=1e-10)
    else:
        assert (fit.intercept_stderr, *fit.intercept_conf_int()) == (0, 0, 0)

    new = 2 * X[:7]
    rows = np.c_[np.ones(7), new] if fit_intercept else new
    predicted = expected.get_prediction(rows, weights=WEIGHTS[:7])
    predicted.dist_args = (29 if kind == "cluster" else expected.df_resid,)  # It forgets clusters.
    assert_allclose(fit.predict_interval(new, "mean"), predicted.conf_int(), rtol=1e-10)
    found = fit.predict_interval(new, level=0.8, sample_weight=WEIGHTS[:7])
    assert_allclose(found, predicted.conf_int(obs=True, alpha=0.2), rtol=1e-10)


@pytest.mark.parametrize("kind", ["HC0", "HC3", "HAC", "cluster"])
@pytest.mark.parametrize("shape", [(40_000, 3), (1500, 160)])
def test_robust_errors_across_many_blocks_and_threads(kind, shape, rng):
    X, y = regression(*shape)
    groups = rng.integers(300, size=len(y))
    ours, theirs = {
        "HAC": ({"cov": "HAC", "lags": 9}, {"maxlags": 9}),
        "cluster": ({"cluster": groups}, {"groups": groups}),
    }.get(kind, ({"cov": kind}, {}))
    fit = sl.ols(X, y, **ours)
    assert_allclose(errors(fit), statsmodels_fit(X, y, cov_type=kind, cov_kwds=theirs).bse, 1e-10)
    sl.set_num_threads(1)
    np.testing.assert_array_equal(sl.ols(X, y, **ours).cov, fit.cov)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_statistics_of_the_whole_fit(weights, fit_intercept):
    fit = sl.ols(X, Y, sample_weight=weights, fit_intercept=fit_intercept)
    expected = statsmodels_fit(X, Y, weights, fit_intercept)
    assert fit.df_resid == expected.df_resid
    assert_allclose(
        [fit.sigma**2, fit.adjusted_r2, fit.log_likelihood, fit.aic, fit.bic],
        [expected.scale, expected.rsquared_adj, expected.llf, expected.aic, expected.bic],
        rtol=1e-12,
    )
    total = ROWS if weights is None else weights.sum()
    assert_allclose(fit.train_error, expected.ssr / total, rtol=1e-12)
    optimism = 2 * expected.scale * len(expected.params) / total
    assert_allclose(fit.expected_test_error - fit.train_error, optimism, rtol=1e-10)
    A = reference.centre(X, Y, weights, fit_intercept)[0]
    assert_allclose(fit.condition_number, np.linalg.cond(A / np.linalg.norm(A, axis=0)), rtol=1e-10)


@pytest.mark.parametrize("spread", [1, 30, 320])
def test_the_likelihood_takes_weights_of_any_size(spread, rng):
    weights = np.r_[10 ** rng.uniform(-spread, 0, ROWS - 50), np.ones(40), np.zeros(10)]
    fit = sl.ols(X, Y, sample_weight=weights)
    n = ROWS - 10
    expected = np.log(weights[:n]).sum() / 2 - n / 2 * (np.log(2 * np.pi * fit.rss / n) + 1)
    assert_allclose(fit.log_likelihood, expected, rtol=1e-13)


@each_covariance
def test_hypotheses_about_several_coefficients(kind):
    ours, theirs = COVARIANCES[kind]
    contrasts, values = np.array([[1, -1, 0, 0], [0, 0, 2, 1.5]]), [0.5, -1]
    found = sl.ols(X, Y, **ours).test(contrasts, values)
    expected = statsmodels_fit(X, Y, **theirs)
    hypotheses = np.c_[np.zeros(2), contrasts], values
    alone, together = expected.t_test(hypotheses), expected.f_test(hypotheses)
    assert_allclose(
        [found.estimates, found.stderr, found.tvalues, found.pvalues],
        [alone.effect, alone.sd, alone.tvalue, alone.pvalue],
        rtol=1e-8,
    )
    assert_allclose([found.f_statistic, found.f_pvalue], [together.fvalue, together.pvalue], 1e-8)
    assert found.df == (2, together.df_denom)


@each_covariance
def test_each_target_is_treated_as_if_alone(kind):
    targets = np.c_[Y, 1e-9 * Y[::-1]]
    both = sl.ols(X, targets, **COVARIANCES[kind][0])
    for k in range(2):
        alone = sl.ols(X, targets[:, k], **COVARIANCES[kind][0])
        for name in ("stderr", "cov", "pvalues", "intercept_pvalue", "f_pvalue", "sigma", "aic"):
            assert_allclose(getattr(both, name)[k], getattr(alone, name), rtol=1e-8)
        assert_allclose(both.conf_int()[k], alone.conf_int(), rtol=1e-9)
        assert_allclose(both.intercept_conf_int()[k], alone.intercept_conf_int(), rtol=1e-9)
        assert_allclose(both.predict_interval(X[:3])[:, k], alone.predict_interval(X[:3]), 1e-9)
        assert_allclose(both.test([1, 1, 0, 0]).pvalues[k], alone.test([1, 1, 0, 0]).pvalues, 1e-8)


@each_covariance
@given(powers=st.lists(st.integers(-400, 400), min_size=6, max_size=6))
def test_errors_follow_the_units_and_ignore_the_offsets(kind, powers):
    whole, target = np.round(100 * X), np.round(100 * Y)
    *units, unit_of_y, unit_of_weights = 2.0 ** np.array(powers)
    plain = sl.ols(whole, target, sample_weight=WEIGHTS, **COVARIANCES[kind][0])
    moved = (whole + 1e13) * units, (target - 1e14) * unit_of_y
    fit = sl.ols(*moved, sample_weight=WEIGHTS * unit_of_weights, **COVARIANCES[kind][0])
    assert_allclose(fit.stderr * units / unit_of_y, plain.stderr, rtol=1e-11)
    assert_allclose(fit.f_statistic, plain.f_statistic, rtol=1e-9)
    assert_allclose(fit.condition_number, plain.condition_number, rtol=1e-11)
    assert_allclose(fit.log_likelihood + ROWS * np.log(unit_of_y), plain.log_likelihood, 1e-11)


@pytest.mark.parametrize("kind", ["classical", "HC1", "HC3", "cluster"])
def test_rows_of_weight_zero_are_not_observations(kind):
    kept = GROUPS > 3
    spoilt = np.where(kept[:, None], X, 1e300)
    fit = sl.ols(spoilt, Y, sample_weight=WEIGHTS * kept, **COVARIANCES[kind][0])
    options = {"cluster": GROUPS[kept]} if kind == "cluster" else {"cov": kind}
    expected = sl.ols(X[kept], Y[kept], sample_weight=WEIGHTS[kept], **options)
    assert fit.df_resid == kept.sum() - 5
    assert_allclose(fit.conf_int(), expected.conf_int(), rtol=1e-11)
    assert_allclose(fit.bic, expected.bic, rtol=1e-13)


def test_errors_on_an_ill_conditioned_design_are_those_of_a_good_basis_for_it():
    t = np.arange(200.0) - 100
    y = np.cos(t) * t
    good = sl.ols(np.c_[t, t**2, t**3], y, cov="HC3")
    bad = sl.ols(np.c_[t + 3e4, (t + 3e4) ** 2, (t + 3e4) ** 3], y, cov="HC3")
    assert bad.condition_number > 1e6
    assert_allclose([bad.stderr[2], bad.f_statistic], [good.stderr[2], good.f_statistic], rtol=1e-8)


@each_covariance
def test_sparse_rows_give_the_same_errors(kind):
    holes = X * (np.abs(X - X.mean(axis=0)) > 1.5)
    fit = sl.ols(sparse.csr_array(holes), Y, **COVARIANCES[kind][0])
    expected = sl.ols(holes, Y, **COVARIANCES[kind][0])
    assert_allclose(errors(fit), errors(expected), rtol=1e-11)
    assert_allclose(fit.predict_interval(sparse.csc_array(holes)), expected.predict_interval(holes))


@pytest.mark.parametrize(
    "relabel",
    [
        lambda groups: groups.astype(str),
        lambda groups: groups / 7,
        lambda groups: list(zip(groups // 7, groups % 7, strict=True)),
        lambda groups: pd.DataFrame({"firm": groups}),
        lambda groups: groups.astype("u8") + 2**63,
        lambda groups: groups.astype("datetime64[D]"),
        lambda groups: pd.Series(groups.astype(str), dtype="category"),
        lambda groups: [str(group) if group % 2 else int(group) for group in groups],
    ],
)
def test_cluster_labels_of_any_type(relabel):
    fit = sl.ols(X, Y, cluster=relabel(GROUPS))
    assert fit.cov_type == "cluster"
    np.testing.assert_array_equal(fit.cov, sl.ols(X, Y, cluster=GROUPS).cov)


def test_robust_errors_that_the_residuals_cannot_show_are_nan():
    with pytest.warns(sl.InferenceWarning, match="say nothing about the error of columns 0, 1"):
        every = sl.ols(np.eye(30)[GROUPS, 1:], Y, cluster=GROUPS)
    assert np.isnan([*errors(every), *every.pvalues, *every.cov[0], every.f_pvalue]).all()
    assert "say nothing" in pickle.loads(pickle.dumps(every)).summary()

    with pytest.warns(sl.InferenceWarning, match="error of the intercept"):
        second = sl.ols(GROUPS > 9, np.c_[Y, (GROUPS > 9) * Y], cov="HC1")
    assert np.isnan(second.intercept_stderr).tolist() == [False, True]

    two = sl.ols(np.eye(30)[GROUPS, :2], Y, cluster=GROUPS)
    assert np.isfinite(two.stderr).all()
    difference = two.test([1, -1])
    assert np.isnan([*difference.pvalues, difference.f_pvalue, two.f_pvalue]).all()


def test_few_clusters_warn_and_cannot_test_many_coefficients():
    with pytest.warns(sl.InferenceWarning, match="only 4 clusters"):
        fit = sl.ols(X, Y, cluster=GROUPS % 4)
    assert np.isfinite(fit.stderr).all()
    assert np.isnan(fit.f_statistic)
    assert np.isfinite(fit.test(np.eye(4)[:3]).f_statistic)


@pytest.mark.parametrize("kind", ["HC2", "HC3"])
def test_a_row_that_fits_itself_takes_the_average_variance(kind):
    with pytest.warns(sl.InferenceWarning, match="leverage is 1 in 1 row"):
        fit = sl.ols(np.c_[X, np.arange(ROWS) == 0], Y, cov=kind)
    without = sl.ols(X[1:], Y[1:], cov=kind)
    assert_allclose(fit.stderr[:4], without.stderr, rtol=1e-10)
    assert_allclose(np.ptp(without.predict_interval(X[:1])), np.ptp(fit.conf_int()[4]), rtol=1e-10)


@each_covariance
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_only_what_is_not_estimable_is_nan(kind, dtype):
    options = COVARIANCES[kind][0]
    base = X.astype(dtype)
    full = sl.ols(base, Y, **options)
    with pytest.warns(sl.RankWarning):
        fit = sl.ols(np.c_[base, base[:, 0] + base[:, 1]], Y, **options)
    tolerance = 1e-10 if dtype == "f8" else 1e-4
    for values in (fit.stderr, fit.tvalues, fit.pvalues, fit.conf_int()[:, 0], fit.cov[2]):
        assert np.isnan(values).tolist() == [True, True, False, False, True]
    assert_allclose(errors(fit)[[0, 3, 4]], errors(full)[[0, 3, 4]], rtol=tolerance)
    assert_allclose([fit.f_statistic, fit.aic], [full.f_statistic, full.aic], rtol=tolerance)
    assert fit.condition_number == np.inf

    tested = fit.test([[1, 0, 0, 0, 1], [1, 0, 0, 0, 0]])
    assert_allclose(tested.stderr, [full.stderr[0], np.nan], rtol=tolerance)
    intervals = fit.predict_interval([[1, 2, 3, 4, 3], [1, 2, 3, 4, 3.01]])
    assert_allclose(intervals[0], full.predict_interval([[1, 2, 3, 4]])[0], rtol=tolerance)
    assert intervals[1].tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("extra", "has_intercept"),
    [(np.eye(3)[GROUPS % 3], False), (np.full(ROWS, 1e-30), False), (np.zeros(ROWS), True)],
    ids=["every dummy", "constant", "zero"],
)
def test_whether_the_intercept_is_estimable(extra, has_intercept, layout):
    columns = np.c_[X, extra]
    with pytest.warns(sl.RankWarning):
        fit = sl.ols(layout(columns), Y)
    independent = sl.ols(columns[:, :-1], Y)
    assert_allclose(fit.stderr[:4], independent.stderr[:4], rtol=1e-10)
    assert np.isnan(fit.stderr[4:]).all()
    assert_allclose(fit.intercept_stderr, independent.intercept_stderr if has_intercept else np.nan)
    assert_allclose(fit.predict_interval(columns), independent.predict_interval(columns[:, :-1]))


def test_one_weight_serves_all_new_rows():
    fit = sl.ols(X, Y)
    expected = fit.predict_interval(X[:2], sample_weight=[3, 3])
    np.testing.assert_array_equal(fit.predict_interval(X[:2], sample_weight=3), expected)


def test_without_a_degree_of_freedom_there_are_no_errors():
    square = sl.ols(X[:5], Y[:5], cov="HC3")
    with pytest.warns(sl.RankWarning):
        wide = sl.ols(X[:3], Y[:3])
    for fit in (square, wide):
        assert fit.df_resid == 0
        assert np.isnan([*errors(fit), *fit.pvalues, fit.sigma, fit.f_pvalue]).all()
        assert "too few rows" in fit.summary()
    with pytest.raises(ValueError, match="cov is not available if X has more columns than rows"):
        _ = wide.cov


@each_covariance
def test_an_exact_fit_has_no_error(kind):
    whole = np.round(10 * X)
    fit = sl.ols(whole, 1 + whole @ [1, 2, 3, 4], **COVARIANCES[kind][0])
    assert errors(fit).max() < 1e-13
    assert (fit.pvalues == 0).all()
    assert not errors(sl.ols(X, np.ones(ROWS), **COVARIANCES[kind][0])).any()


def test_fits_without_inference_say_why():
    for fit in (sl.ols(X, Y, positive=True), sl.ols(X, Y + 1j)):
        for name in ("stderr", "sigma", "pvalues"):
            with pytest.raises(ValueError, match=r"no inference.*positive=True.*complex"):
                getattr(fit, name)
            assert not hasattr(fit, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cov": "HC4"}, 'cov must be "classical", .* but is "HC4"'),
        ({"cov": "HAC"}, 'lags must be given for cov="HAC"'),
        ({"lags": 2}, 'lags is only for cov="HAC"'),
        ({"cov": "HAC", "lags": ROWS}, "lags must be from 0 to 449, but is 450"),
        ({"cov": "cluster"}, "cluster must be given"),
        ({"cov": "HC1", "cluster": GROUPS}, 'cannot go with cov="HC1"'),
        ({"cov": "HC1", "positive": True}, "cov cannot go with positive"),
        ({"cluster": GROUPS[1:]}, "cluster has 449 rows, but X has 450"),
        ({"cluster": np.c_[GROUPS, GROUPS]}, "one column, with a label for each row"),
        ({"cluster": 0 * GROUPS}, "clusters must be at least 2"),
        ({"cluster": np.r_[1, 2, np.nan, GROUPS[3:]]}, "missing label in row 2"),
        ({"cluster": ["a", None, *GROUPS[2:]]}, "missing label in row 1"),
        ({"cluster": pd.Series(["a", None] * 225, dtype="string")}, "missing label in row 1"),
        ({"cluster": np.ma.masked_equal(np.arange(ROWS), 3)}, "missing label in row 3"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sl.ols(X, Y, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.conf_int(95), "level must be between 0.25 and 1"),
        (lambda fit: fit.summary(0.05), "It is the coverage"),
        (lambda fit: fit.predict_interval(X, kind="new"), "kind must be"),
        (lambda fit: fit.predict_interval(X[:, :2]), "X has 2 columns, but the fit has 4"),
        (lambda fit: fit.predict_interval([[1, 2, np.nan, 4]]), "NaN in row 0, column 2"),
        (lambda fit: fit.test([1, 0]), "contrast has 2 values, but X has 4 columns"),
        (lambda fit: fit.test([0, 0, 0, 0]), "is all zeros"),
        (lambda fit: fit.test(np.eye(4), [0, 1]), "number of values"),
    ],
)
def test_bad_questions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(sl.ols(X, Y))
