"""`missing="drop"` is the fit on the complete rows, and answers for every row afterwards."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import GroupKFold

import snapline as sl
from support import LIBRARIES, assert_close, each_function, regression, scores

X, Y = regression(90, 3, noise=3)


def with_gaps(values, *places):
    values = values.astype(float)
    for place in places:
        values[place] = np.nan
    return values


GAPPY = with_gaps(X, (4, 1), (50, 0), (50, 2))
HOLDERS = {
    "array": lambda X: X,
    "float32": lambda X: X.astype("f4"),
    "lists": lambda X: np.where(np.isnan(X), None, X).tolist(),
    "objects": lambda X: np.where(np.isnan(X), pd.NA, X),
    "masked": lambda X: np.ma.array(np.nan_to_num(X, nan=np.inf), mask=np.isnan(X)),
    "sparse": sparse.csc_array,
    "nullable": lambda X: pd.DataFrame(X, index=[7] * len(X)).astype("Float64"),
    **{
        f"{name} {gap}": lambda X, table=table, gap=gap: table(
            {f"c{j}": np.where(np.isnan(own), gap, own).tolist() for j, own in enumerate(X.T)}
        )
        for name, table in LIBRARIES.items()
        for gap in (None, np.nan)
    },
}


@each_function
def test_one_mask_covers_x_y_and_the_weights(model, classifies, rng):
    y, weights = Y.mean() < Y if classifies else Y, rng.uniform(1, 2, 90)
    gappy_y = [None if i == 9 else value for i, value in enumerate(y.tolist())]
    fit = model(GAPPY, gappy_y, sample_weight=with_gaps(weights, 70), missing="drop")
    kept = np.delete(range(90), [4, 9, 50, 70])
    expected = scores(model(X[kept], y[kept], sample_weight=weights[kept]), X)
    expected[[4, 50]] = np.nan
    for own in (fit, pickle.loads(pickle.dumps(fit))):
        assert (own.n_dropped, own.n_samples) == (4, 86)
        assert "n_dropped=4" in repr(own)
        np.testing.assert_allclose(scores(own, GAPPY), expected, rtol=1e-10)


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_every_kind_of_gap(hold):
    fit = sl.ols(hold(GAPPY), Y, missing="drop")
    assert fit.dropped_rows.tolist() == [4, 50]
    assert_close(fit, sl.ols(np.delete(X, [4, 50], 0), np.delete(Y, [4, 50])), 1e-6)
    assert np.flatnonzero(np.isnan(fit.predict(hold(GAPPY)))).tolist() == [4, 50]
    assert np.isnan(fit.predict(hold(GAPPY[[4, 50]]))).tolist() == [True, True]


@given(st.lists(st.tuples(st.integers(0, 89), st.integers(0, 5)), max_size=25))
def test_robust_errors_are_those_of_the_complete_rows(places):
    table = with_gaps(np.c_[X, Y, 1 + np.arange(90) % 3, np.arange(90) // 2], *places)

    def fit(rows, **options):
        labels = [None if np.isnan(label) else f"g{label}" for label in rows[:, 5]]
        return sl.ols(rows[:, :3], rows[:, 3], sample_weight=rows[:, 4], cluster=labels, **options)

    complete = table[~np.isnan(table).any(axis=1)]
    found = fit(table, missing="drop")
    assert_array_equal(found.stderr, fit(complete).stderr)
    assert found.n_dropped == 90 - len(complete)


def test_the_summary_counts_them_and_diagnostics_keep_their_places():
    clusters = with_gaps(np.arange(90) // 2, 20)
    fit = sl.ols(GAPPY, Y, cluster=clusters, missing="drop")
    assert "on 87 rows (3 more dropped for missing values)" in fit.summary()
    found = fit.diagnostics(GAPPY, Y)
    assert np.flatnonzero(np.isnan(found.leverage)).tolist() == [4, 20, 50]
    assert (np.nansum(found.leverage), found.vif.shape) == (pytest.approx(4), (3,))


def test_every_method_on_rows_leaves_a_gap():
    labels, drop = np.where(Y.mean() < Y, "high", "low"), {"missing": "drop"}
    for answer in [
        sl.ols(X, Y, **drop).predict_interval(GAPPY, sample_weight=2),
        sl.bayesian_ridge(X, Y, **drop).predict_std(GAPPY),
        sl.lasso_cv(X, Y, **drop).path[3].predict(GAPPY),
        sl.logistic(X, labels, **drop).predict_interval(GAPPY, offset=np.ones(90)),
        sl.logistic(X, np.digitize(Y, [Y.mean()]), **drop).predict(GAPPY),
        sl.lda(X, labels, **drop).transform(GAPPY),
        sl.pca(GAPPY, **drop).transform(GAPPY),
        sl.pca(GAPPY, **drop).inverse_transform(GAPPY),
        *sl.tls(X, Y, **drop).corrections(GAPPY, Y),
    ]:
        assert np.flatnonzero(np.isnan(answer.reshape(90, -1)).all(axis=1)).tolist() == [4, 50]
    fit = sl.lda(X, labels, **drop)
    assert fit.predict(GAPPY)[3:6].tolist() == [*fit.predict(X[[3]]), None, *fit.predict(X[[5]])]


def test_listed_folds_and_groups_refer_to_the_input():
    kept, groups = np.delete(range(90), [4, 50]), np.arange(90) // 9
    expected = sl.lasso_cv(X[kept], Y[kept], cv=GroupKFold(10), groups=groups[kept]).cv_mean
    pairs = [(np.flatnonzero(groups != k), groups == k) for k in range(10)]
    for folds in ({"cv": pairs}, {"cv": GroupKFold(10), "groups": groups}):
        assert_close(sl.lasso_cv(GAPPY, Y, missing="drop", **folds).cv_mean, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.where(np.arange(90) == 60, np.inf, Y)}, "y has an infinity in row 60"),
        ({"X": np.where(X[60, 2] == X, np.inf, GAPPY)}, "X has an infinity in row 60, column 2"),
        ({"sample_weight": np.where(np.arange(90) == 60, -1, 1)}, "is -1 in row 60"),
        ({"y": [*Y[:60], "sixty", *Y[61:]]}, "the text 'sixty' in row 60"),
        ({"y": Y[:-1]}, "y has 89 rows, but X has 90"),
        ({"X": pd.DataFrame(X).assign(empty=np.nan)}, "none is left. In X, 'empty' has the most"),
        ({"missing": "omit"}, 'missing must be "raise" or "drop"'),
    ],
)
def test_other_faults_are_still_errors_at_the_rows_of_the_input(change, message):
    with pytest.raises(ValueError, match=message):
        sl.ols(**{"X": GAPPY, "y": Y, "missing": "drop"} | change)


def test_a_fold_mask_must_still_be_aligned():
    mask = pd.Series(np.arange(90) < 40)[::-1]
    with pytest.raises(ValueError, match="indexes of X and a mask"):
        sl.lasso_cv(pd.DataFrame(GAPPY), Y, cv=[(mask, ~mask)], missing="drop")


def test_a_stream_adds_up_what_it_drops():
    learner = sl.OnlineLogistic([False, True])
    for rows in (slice(4, 5), slice(0, 40), slice(40, 90)):
        learner.update(GAPPY[rows], (Y.mean() < Y)[rows], missing="drop")
        learner = pickle.loads(pickle.dumps(learner))
    assert (learner.n_samples, learner.result().n_dropped) == (88, 3)
