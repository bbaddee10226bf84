"""Moments give the fit on all their rows, however those were cut up and merged."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import snapline as sl
from support import REGRESSIONS, assert_close, assert_each_close, regression, terms

X, Y = regression(300, 3, noise=2)
WEIGHTS = np.arange(300) % 4 / 2
PLAIN = {name: model for name, model in REGRESSIONS.items() if not name.endswith("_cv")}
PLAIN |= {"gcv": partial(sl.ridge_cv, cv="gcv"), "bic": sl.best_subset}
PLAIN |= {"standardized": partial(sl.lasso, alpha=0.1, standardize=True)}


def accumulate(X, y, size, weights=None):
    moments = sl.Moments()
    for k in range(0, len(y), size):
        rows = slice(k, k + size)
        moments.update(X[rows], y[rows], None if weights is None else weights[rows])
    return moments


@pytest.mark.parametrize("model", PLAIN.values(), ids=PLAIN)
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("size", [1, 70])
def test_every_squared_loss_model(model, fit_intercept, size):
    found = model(accumulate(X, Y, size, WEIGHTS), fit_intercept=fit_intercept)
    expected = model(X, Y, sample_weight=WEIGHTS, fit_intercept=fit_intercept)
    assert_close(found.predict(X), expected.predict(X), 1e-9)
    assert found.n_samples == 225
    for name in ("rss", "stderr", "aic", "log_evidence", "cv_mean", "criterion_by_size", "df"):
        if hasattr(expected, name):
            assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-8)


@given(st.lists(st.integers(0, 300), max_size=8), st.randoms())
def test_any_chunks_in_any_order_merged_through_pickles(cuts, random):
    parts = [
        sl.Moments().update(X[rows], Y[rows]) for rows in np.split(np.arange(300), sorted(cuts))
    ]
    random.shuffle(parts)
    fit = sl.ols(sum(pickle.loads(pickle.dumps(part)) for part in parts))
    assert_close(fit, sl.ols(X, Y), 1e-12)
    assert fit.summary() == sl.ols(X, Y).summary()


@pytest.mark.parametrize("size", [1, 7, 300])
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_high_levels_and_extreme_units_cost_no_digits(size, unit):
    far = np.c_[1.7e12 + np.arange(300), 1e9 + X[:, 0], unit * X[:, 1]]
    y = Y + np.arange(300) / 50 + 1e9
    assert_allclose(sl.ols(accumulate(far, y, size)).coef, sl.ols(far, y).coef, rtol=1e-11)


def test_an_ill_conditioned_stream_has_the_accuracy_of_qr(rng):
    powers = np.vander(rng.uniform(1, 2, 3000), 8)[:, :-1]
    y = powers.sum(axis=1) + 1e-6 * rng.normal(size=3000)
    expected = sl.ols(powers, y)
    assert expected.condition_number > 1e7
    assert_each_close(sl.ols(accumulate(powers, y, 400)), terms(expected), 1e-6)


@pytest.mark.parametrize("size", [1, 64])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_dependent_columns_are_found(size, dtype, rng):
    a, b = (100 + rng.normal(size=(2, 3000))).astype(dtype)
    columns = np.c_[
        a, b, a + b, np.eye(3, dtype=dtype)[np.arange(3000) % 3], np.full(3000, 0.1, dtype)
    ]
    y = a + rng.normal(size=3000)
    with pytest.warns(sl.RankWarning, match="7 columns but rank 4"):
        found, expected = sl.ols(accumulate(columns, y, size)), sl.ols(columns, y)
    assert_close(found.coef, expected.coef, 1e-6)


def test_fewer_rows_than_columns():
    wide, y = regression(6, 20)
    with pytest.warns(sl.RankWarning, match="with only 6 rows"):
        assert_close(sl.ols(accumulate(wide, y, 4)), sl.ols(wide, y))
    assert_close(sl.lasso(accumulate(wide, y, 4), alpha=0.1), sl.lasso(wide, y, alpha=0.1))


def test_several_targets_sparse_chunks_and_pca():
    thin, targets = X * (X.mean(axis=0) + 1 < X), np.c_[Y, Y**2]
    found = sl.ols(accumulate(sparse.csr_array(thin), targets, 50))
    assert_close(found.stderr, sl.ols(thin, targets).stderr)
    for moments in (accumulate(X, Y, 50), sl.Moments().update(X[:100]).update(X[100:])):
        assert_close(sl.pca(moments, 2).transform(X), sl.pca(X, 2).transform(X))
        assert_close(sl.pca(moments).explained_variance, sl.pca(X).explained_variance)
    with pytest.raises(ValueError, match="have no y"):
        sl.ols(moments)


@pytest.mark.parametrize("model", [sl.lasso_cv, sl.elastic_net_cv, sl.ridge_cv])
def test_a_list_is_the_folds(model):
    fold = np.arange(300) * 4 // 300
    parts = [
        sl.Moments().update(X[fold == k] + 1e6, Y[fold == k], WEIGHTS[fold == k]) for k in range(4)
    ]
    expected = model(
        X + 1e6,
        Y,
        cv=[(fold != k, fold == k) for k in range(4)],
        sample_weight=WEIGHTS,
        standardize=True,
    )
    found = model(parts, standardize=True)
    assert_allclose([found.cv_mean, found.cv_se], [expected.cv_mean, expected.cv_se], rtol=1e-7)
    assert_close(found, expected, 1e-8)


FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        ((FRAME.assign(b=np.nan), Y), "NaN in row 0, column 'b'"),
        ((FRAME, Y * np.inf, np.zeros(300)), "y has an infinity"),
        ((FRAME, Y, -WEIGHTS), "must not be negative"),
        ((FRAME, Y[1:]), "y has 299 rows"),
        ((FRAME.assign(d=1.0), Y), "X has the column 'd', unlike"),
        ((FRAME[["a", "b"]], Y), "X lacks the column 'c'"),
        ((FRAME["a"], Y), "X lacks the column 'b'"),
        ((X[:, :2], Y), "X has 2 columns, but had 3"),
        ((FRAME, np.c_[Y, Y]), "y has 2 columns, but had 1"),
        ((FRAME,), "all chunks must have a y"),
    ],
)
def test_a_refused_chunk_changes_nothing(chunk, message):
    moments = sl.Moments().update(FRAME, Y)
    before = pickle.dumps(moments)
    with pytest.raises(ValueError, match=message):
        moments.update(*chunk)
    moments.update(X[:0], Y[:0]).update(X, Y, np.zeros(300))
    assert pickle.dumps(moments) == before


def test_names_and_gaps():
    first = sl.Moments().update(FRAME[:100], Y[:100])
    rest = FRAME[100:][["c", "a", "b"]].copy()
    rest.loc[150, "a"] = np.nan
    total = (first + sl.Moments()).update(rest, Y[100:], missing="drop")
    fit = sl.best_subset(total, include="c", size=3)
    assert (first.n_samples, fit.n_dropped, fit.feature_names) == (100, 1, ("a", "b", "c"))
    assert_close(fit, sl.ols(np.delete(X, 150, 0), np.delete(Y, 150)))
    with pytest.raises(ValueError, match="other columns"):
        first + sl.Moments().update(FRAME.add_prefix("x"), Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(sl.ols, cov="HC3"), "cov='HC3' needs the rows"),
        (partial(sl.ols, cluster=[1, 2]), "cluster needs the rows"),
        (partial(sl.ols, sample_weight=WEIGHTS), "Leave out sample_weight"),
        (partial(sl.ridge_cv, cv="loo"), 'cv="loo" needs the rows'),
        (sl.lasso_cv, "cv needs the rows.*a list of moments"),
        (lambda moments: sl.lasso_cv([moments, sl.Moments()]), "no rows in fold 1"),
        (sl.lda, "lda needs the rows"),
        (sl.logistic, "logistic needs the rows"),
        (sl.rolling_ols, "rolling_ols needs the rows"),
        (lambda _: sl.ols(sl.Moments()), "have had no row"),
    ],
)
def test_what_needs_rows_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call(accumulate(X, Y, 300))


def test_the_stored_state_has_a_version_and_is_checked():
    state = accumulate(X, Y, 100, WEIGHTS).__getstate__()
    assert (state["format"], set(state["fields"])) == (1, {"state", "origin", "y_ndim"})
    assert set(state["fields"]["state"]) == {
        *("predictors", "samples", "chunks", "means", "factor", "rounding"),
        *("weight_sum", "log_weight_sum", "least_weight", "greatest_weight"),
    }
    state["fields"]["state"]["factor"] = np.eye(2)
    damaged = sl.Moments()
    damaged.__setstate__(state)
    with pytest.raises(ValueError, match="damaged"):
        sl.ols(damaged)
