import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import snapline as sl
from support import assert_close, classification


def streamed(X, y, batch, sample_weight=None, **options):
    learner = sl.OnlineLogistic(np.unique(y), **options)
    for first in range(0, len(y), batch):
        rows = slice(first, first + batch)
        learner.update(X[rows], y[rows], None if sample_weight is None else sample_weight[rows])
    return learner.result()


def excess(X, y, batch, sample_weight=None, **options):
    """How far the stream's objective is above that of the batch fit, as a share of it."""

    def objective(fit):
        losses = -np.log(fit.predict_proba(X)[np.arange(len(y)), y])
        return np.average(losses, weights=sample_weight) + fit.alpha * (fit.coef**2).sum() / 2

    best = sl.logistic(X, y, sample_weight=sample_weight, **options)
    return objective(streamed(X, y, batch, sample_weight, **options)) / objective(best) - 1


@pytest.mark.parametrize("batch", [7, 500, 40_000])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("strength", [1, 8])
def test_unscaled_columns_come_within_a_percent_of_the_batch_fit(strength, classes, batch):
    X, y = classification(40_000, 8, classes, strength=strength)
    X = (X + np.eye(8)[0] * 1e9) * np.logspace(-150, 150, 8)
    assert 0 < excess(X, y, batch) < 0.01


def test_single_rows_do_too():
    assert excess(*classification(6000, 3), 1) < 0.01


@pytest.mark.parametrize(
    "kind", ["collinear", "heavy tails", "Cauchy", "rare class", "late column"]
)
def test_hard_streams_do_too(kind, rng):
    X = rng.normal(size=(100_000, 6))
    X = np.exp(1.5 * X) if kind == "heavy tails" else X
    X = X / rng.normal(size=X.shape) if kind == "Cauchy" else X
    X[:3000, 0] *= 1e-9 if kind == "late column" else 1
    scores = X @ [1, -1, 0.5, 0, 0, -0.3] - 6 * (kind == "rare class")
    y = (scores > rng.logistic(size=len(X))).astype(int)
    assert excess(X[:, :1] + 1e-2 * X if kind == "collinear" else X, y, 200) < 0.01


@pytest.mark.parametrize("options", [{"alpha": 0.1}, {"alpha": 1e4}, {"fit_intercept": False}])
def test_weights_penalties_and_no_intercept(options, rng):
    X, y = classification(30_000, 5, 3)
    assert excess(X, y, 300, 1e-30 * rng.integers(3, size=len(y)) * (1 + y), **options) < 0.01


@pytest.mark.parametrize(("columns", "density"), [(20, 0.2), (300, None), (1000, 0.01)])
def test_many_or_sparse_columns(columns, density):
    X, y = classification(200 * columns + 10_000, columns, density=density)
    assert excess(X, y, 2000, alpha=1e-4) < 0.01


@pytest.mark.parametrize("row", [5, 500, -10])
def test_a_far_row_on_its_own_side_erases_nothing(row):
    X, y = classification(30_000, 3)
    X[row, 0] = 1e6 * np.sign(sl.logistic(X, y).coef[0]) * (2 * y[row] - 1)
    assert excess(X, y, 1000) < 0.01


def test_diamond_prices(real_data, rng):
    X, prices = real_data("diamonds")
    # About 40 rows have impossible sizes, and the batch fit bends to them as no stream can.
    sizes = X[:, 3:6]
    is_possible = (sizes.min(1) > 2) & (sizes.max(1) < 12) & (abs(X[:, 3] - X[:, 4]) < 0.5)
    rows = rng.permutation(np.flatnonzero(is_possible))
    assert excess(X[rows], (prices > np.median(prices)).astype(int)[rows], 500) < 0.01


def test_california_house_values(real_data, rng):
    X, values = real_data("california")
    rows = rng.permutation(np.tile(np.arange(len(X)), 3))
    assert excess(X[rows], (values > np.median(values)).astype(int)[rows], 256) < 0.01


def test_sparse_rows_take_the_steps_of_dense_ones():
    X, y = classification(400, 300, density=0.3)
    assert_close(streamed(X, y, 16), streamed(X.toarray(), y, 16), 1e-8)


def test_a_pickle_in_mid_stream_goes_on_alike_and_does_not_grow():
    X, y = classification(3000, 4, 3)
    frame, labels = pd.DataFrame(X, columns=list("wxyz")), np.array(list("abc"))[y]
    learner = sl.OnlineLogistic({"c", "a", "b"}).update(frame[:300], labels[:300])
    stored = pickle.dumps(learner)
    restored = pickle.loads(stored).update(frame.iloc[300:, ::-1], labels[300:])
    fit = learner.update(frame[300:], labels[300:]).result()
    assert_array_equal(restored.result().coef, fit.coef)
    assert (fit.classes.tolist(), fit.feature_names) == (list("abc"), tuple("wxyz"))
    assert len(pickle.dumps(restored)) < 1.2 * len(stored)


def test_an_empty_or_refused_batch_changes_nothing():
    X, y = classification(100, 3)
    learner = sl.OnlineLogistic([0, 1]).update(X, y)
    before = pickle.dumps(learner)
    learner.update(X[:0], y[:0]).update([], []).update(X[:1], y[:1], [0])
    for rows, labels, message in [
        (np.r_[X[1:], [[0, np.nan, 0]]], y, "NaN in row 99, column 1"),
        (sparse.csr_array(X[:, :2]), y, "X has 2 columns, but the fit has 3"),
        (X, y + 1, "label 2, which is not among classes"),
        (X, y[1:], "y has 99 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.update(rows, labels)
    assert pickle.dumps(learner) == before


def test_bad_use_is_named():
    with pytest.raises(ValueError, match="no result until"):
        sl.OnlineLogistic([0, 1]).result()
    with pytest.raises(ValueError, match="classes must be at least 2"):
        sl.OnlineLogistic([1])
    with pytest.raises(ValueError, match="alpha must be"):
        sl.OnlineLogistic([0, 1], -1)
    with pytest.raises(TypeError, match="must list the labels"):
        sl.OnlineLogistic(3)


def test_damaged_state_is_refused():
    X, y = classification(100, 3)
    learner = sl.OnlineLogistic([0, 1]).update(X, y)
    state = learner.__getstate__()
    state["fields"]["state"]["coef"] = np.zeros((2, 2))
    learner.__setstate__(state)
    with pytest.raises(ValueError, match="damaged"):
        learner.update(X, y)
