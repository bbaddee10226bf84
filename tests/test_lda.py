import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse, special
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import snapline as sl
from support import assert_close, regression


def classes(rows, columns, count, apart=0.7, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(count), rng.integers(count, size=rows - count)]
    return regression(rows, columns, seed=seed)[0] + apart * rng.normal(size=(count, columns))[
        labels
    ], labels


def pooled(X, labels, shrinkage=None):
    """The classes' means, and the covariance that they share."""
    means = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])
    within = X - means[labels]
    cov = within.T @ within / (len(X) - len(means))
    if shrinkage == "auto":
        shrinkage, target = (
            ledoit_wolf_shrinkage(within / within.std(axis=0)),
            np.diag(cov.diagonal()),
        )
    else:
        shrinkage, target = shrinkage or 0, cov.diagonal().mean() * np.eye(len(cov))
    return means, (1 - shrinkage) * cov + shrinkage * target, shrinkage


def log_odds(X, means, cov, priors):
    distances = [
        np.sum((X - mean) * np.linalg.solve(cov, (X - mean).T).T, axis=1) for mean in means
    ]
    odds = np.log(priors) - np.transpose(distances) / 2
    return odds - odds.max(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("shape", "shrinkage"),
    [
        (shape, shrinkage)
        for shape in [(60, 1, 2), (400, 6, 2), (900, 20, 5), (300, 2, 14), (40, 300, 3)]
        for shrinkage in [None, 1e-3, 0.4, 1, "auto"]
        if shrinkage or shape[0] > shape[1]
    ],
    ids=str,
)
@pytest.mark.parametrize("given_priors", [False, True])
def test_the_classifier_and_the_projection_by_their_formulas(shape, shrinkage, given_priors, rng):
    X, labels = classes(*shape)
    X *= rng.uniform(0.2, 5, shape[1])
    counts = np.arange(1.0, shape[2] + 1) if given_priors else np.bincount(labels)
    fit = sl.lda(X, labels, shrinkage=shrinkage, priors=counts if given_priors else None)
    means, cov, amount = pooled(X, labels, shrinkage)
    priors = counts / counts.sum()
    assert_close(fit.means, means, 1e-13)
    assert_allclose([fit.shrinkage, *fit.priors], [amount, *priors], rtol=1e-10)

    new = (X + X[::-1]) / 2
    odds = log_odds(new, means, cov, priors)
    linear = new @ fit.coef.T + fit.intercept
    if shape[2] == 2:
        assert_close([fit.decision_function(new), linear], [odds[:, 1] - odds[:, 0]] * 2, 1e-9)
    else:
        assert_close(
            [fit.decision_function(new), linear - linear.max(axis=1)[:, None]], [odds] * 2, 1e-9
        )
    assert_close(fit.predict_proba(new), special.softmax(odds, axis=1), 1e-6)
    assert_array_equal(fit.predict(new), odds.argmax(axis=1))

    apart = means - priors @ means
    values, vectors = linalg.eigh(apart.T * priors @ apart, cov)
    count = min(shape[1], shape[2] - 1)
    assert_close(np.abs(fit.scalings), np.abs(vectors[:, ::-1][:, :count]), 1e-8)
    assert_close(fit.explained_variance_ratio, values[::-1][:count] / values.sum(), 1e-9)
    assert_close(fit.transform(new), (new - priors @ means) @ fit.scalings, 1e-11)


def test_it_agrees_with_scikit_learn():
    X, labels = classes(500, 8, 4)
    fit, expected = (
        sl.lda(X, labels, n_components=2),
        LinearDiscriminantAnalysis(solver="svd", n_components=2).fit(X, labels),
    )
    assert_array_equal(fit.predict(X), expected.predict(X))
    assert_close(fit.explained_variance_ratio[:2], expected.explained_variance_ratio_)
    ratios = np.abs(fit.transform(X) / expected.transform(X))
    assert_allclose(ratios, ratios[0, 0], rtol=1e-7)


def test_the_vowel_table(data_folder):
    folder = data_folder / "tables"
    expected = json.loads((folder / "expected.json").read_text())["vowel"]
    train, test = (
        np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in expected["files"]
    )
    fit = sl.lda(train[:, 1:], train[:, 0])
    wrong = [(fit.predict(rows[:, 1:]) != rows[:, 0]).sum() for rows in (train, test)]
    assert wrong == expected["lda"]["misclassified"]


def test_leukemia_with_a_hundred_times_more_columns_than_rows(real_data):
    X, y = real_data("leukemia")
    assert_array_equal(sl.lda(X[:38], y[:38]).predict(X[:38]), y[:38])
    assert (sl.lda(X[::2], y[::2], shrinkage="auto").predict(X[1::2]) != y[1::2]).sum() <= 2


@pytest.mark.parametrize("shape", [(80, 4, 3), (12, 30, 3)], ids=str)
@pytest.mark.parametrize("shrinkage", [None, "auto"])
@given(seed=st.integers(0, 10**6))
def test_units_offsets_and_order_change_no_probability(shape, shrinkage, seed):
    rng = np.random.default_rng(seed)
    X, labels = classes(*shape, seed=seed)
    X, order = np.round(100 * X), rng.permutation(len(X))
    moved = (X + 1e12) * 2.0 ** rng.integers(-500, 500, shape[1])
    fit, plain = (
        sl.lda(*data, shrinkage=shrinkage) for data in [(moved[order], labels[order]), (X, labels)]
    )
    assert_close(fit.predict_proba(moved), plain.predict_proba(X), 1e-8)


@pytest.mark.parametrize("shape", [(80, 4, 3), (20, 90, 3)], ids=str)
@pytest.mark.parametrize("shrinkage", [None, 0.3, "auto"])
def test_weights_are_frequencies(shape, shrinkage, rng):
    X, labels = classes(*shape)
    counts = np.r_[2, 2, 2, rng.integers(4, size=len(X) - 3)]
    fit = sl.lda(
        np.where(counts[:, None], X, 1e200), labels, shrinkage=shrinkage, sample_weight=counts
    )
    expected = sl.lda(np.repeat(X, counts, axis=0), np.repeat(labels, counts), shrinkage=shrinkage)
    assert_close(fit.coef, expected.coef, 1e-8)
    assert_close(fit.intercept, expected.intercept, 1e-8)


def test_a_class_without_weight_is_never_predicted():
    X, labels = classes(90, 3, 3)
    kept = labels != 1
    fit = sl.lda(X, labels, sample_weight=kept)
    assert np.isnan(fit.means[1]).all()
    assert_close(
        fit.predict_proba(X),
        np.insert(sl.lda(X[kept], labels[kept]).predict_proba(X), 1, 0, axis=1),
    )


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_dependent_and_constant_columns_change_nothing(layout):
    X, labels = classes(200, 4, 3)
    more = np.c_[X, X[:, 0] - X[:, 1], np.ones(200), np.zeros((200, 60))]
    assert_close(
        sl.lda(layout(more), labels).predict_proba(layout(more)), sl.lda(X, labels).predict_proba(X)
    )


@pytest.mark.parametrize("shrinkage", [None, "auto"])
def test_a_column_that_is_constant_within_each_class_decides(shrinkage):
    labels = np.repeat([0, 1], 4)
    X = np.c_[labels, [0.0, 1, 2, 4, 0, 1, 3, 4]]
    fit = sl.lda(X, labels, shrinkage=shrinkage)
    assert fit.predict([[0.4, 100], [0.6, -100]]).tolist() == [0, 1]


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-4])
def test_and_where_it_ties_the_other_columns_do(noise, rng):
    X, labels = classes(300, 3, 3)
    blur = rng.normal(size=300)
    fit = sl.lda(np.c_[X, (labels == 0) + noise * blur], labels)
    rest = labels > 0
    means, cov, _ = pooled(np.c_[X, blur] if noise else X, labels)
    odds = log_odds(np.c_[X, blur][rest, : len(cov)], means[1:], cov, fit.priors[1:])
    found = fit.predict_proba(np.c_[X, noise * blur][rest])
    assert not found[:, 0].any()
    assert_close(found[:, 1:], special.softmax(odds, axis=1), 1e-5)


@pytest.mark.parametrize("far", [1e4, 1e8, 1e10])
@pytest.mark.parametrize("columns", [2, 30])
def test_a_class_that_lies_far_away_leaves_the_others_apart(far, columns, rng):
    labels = np.arange(300) % 3
    X = rng.normal(size=(300, columns)) + np.array([0, 2 / np.sqrt(columns), far])[labels, None]
    means, cov, _ = pooled(X, labels)
    expected = special.softmax(log_odds(X, means, cov, np.ones(3)), axis=1)
    assert_close(sl.lda(X, labels).predict_proba(X), expected, 1e-13 * far)


def test_so_do_new_rows():
    fit = sl.lda(*classes(90, 2, 2))
    assert_allclose(fit.decision_function([[1e20, 1e20]]), 1e20 * fit.coef.sum(), rtol=1e-12)


def test_wide_rows_are_all_classified_as_they_were_labelled():
    X, labels = classes(30, 200, 4, apart=0)
    assert_array_equal(sl.lda(X, labels).predict_proba(X), np.eye(4)[labels])


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize("shrinkage", [None, 0.5, "auto"])
def test_columns_that_say_nothing_leave_the_priors(columns, shrinkage):
    labels = [0, 0, 1, 1, 1, 1]
    for column in ([3] * 6, [1, -1] * 3):
        X = np.outer(column, np.ones(columns))
        assert_close(sl.lda(X, labels, shrinkage=shrinkage).predict_proba(X), [[1 / 3, 2 / 3]] * 6)


X, LABELS = classes(40, 3, 3)


@pytest.mark.parametrize(
    "names",
    [
        np.array(["a", "b", "c"]),
        np.array([-5, 0, 10**12]),
        np.array([1, 3, 7], "u1"),
        np.array([0.5, 1.5, 2.5]),
        np.array([1, 5, 9], "datetime64[D]"),
    ],
    ids=lambda names: str(names.dtype),
)
@pytest.mark.parametrize("hold", [np.asarray, list, pd.Series, pd.Categorical, pd.DataFrame])
def test_labels_of_any_type(names, hold):
    fit = pickle.loads(pickle.dumps(sl.lda(X, hold(names[::-1][LABELS]))))
    assert_array_equal(fit.classes, names)
    assert_array_equal(fit.predict(X), names[::-1][sl.lda(X, LABELS).predict(X)])


@pytest.mark.parametrize(
    "names", [[0.0, 1.0, 2.0], pd.date_range("2020", periods=3), [1, 2**63, 2**63 + 1]]
)
def test_priors_are_looked_up_by_label(names):
    labels = [names[label] for label in LABELS]
    by_label = dict(zip(names[::-1], [5, 3, 2], strict=True))
    for priors in (by_label, pd.Series(by_label)):
        fit = sl.lda(X, labels, priors=priors)
        assert_allclose(fit.priors, [0.2, 0.3, 0.5])
        assert fit.classes.tolist() == list(names)


def test_booleans_frames_and_priors_by_label():
    frame = pd.DataFrame(X, columns=list("abc"))
    fit = sl.lda(frame, LABELS > 0, priors=pd.Series({True: 3, False: 1}))
    assert fit.predict(frame[list("cab")]).dtype == bool
    assert_array_equal(fit.transform(frame[list("cab")]), fit.transform(X))
    assert repr(fit).startswith("LdaFit(classes=[False, True], priors=[0.25, 0.75]")


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"y": np.zeros(40)}, ValueError, "only one class"),
        ({"y": X[:, 0]}, ValueError, "labels, not measurements"),
        ({"y": LABELS[1:]}, ValueError, "y has 39 rows, but X has 40"),
        ({"X": X[:0], "y": []}, ValueError, "X has no rows"),
        ({"y": np.r_[0, np.nan, LABELS[2:]]}, ValueError, "missing label in row 1"),
        ({"y": ["a", 1] * 20}, TypeError, "can be sorted, not int and str"),
        ({"y": [[0, 1]] * 40}, TypeError, "one label for each row"),
        ({"X": np.r_[X[1:], [[0, np.nan, 0]]]}, ValueError, "NaN in row 39, column 1"),
        ({"priors": [1, 1]}, ValueError, "priors has 2 values, but y has 3 classes"),
        ({"priors": [1, -1, 1]}, ValueError, "priors must be finite and at least 0"),
        ({"priors": {0: 1, 2: 1}}, ValueError, "priors is by label, but lacks 1"),
        ({"shrinkage": True}, TypeError, "not bool"),
        ({"priors": [0, 0, 0]}, ValueError, "sum above 0"),
        ({"shrinkage": 2}, ValueError, "shrinkage must be from 0 to 1"),
        ({"shrinkage": "lw"}, ValueError, 'shrinkage must be a number or "auto"'),
        ({"n_components": 3}, ValueError, "n_components must be from 1 to 2"),
        ({"sample_weight": np.full(40, 1 / 40)}, ValueError, "must count rows"),
    ],
)
def test_bad_input_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        sl.lda(**{"X": X, "y": LABELS} | changes)
