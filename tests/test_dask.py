"""Dask data give the fit in memory, on the local scheduler and on a cluster of processes."""

import os
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, Nanny
from numpy.testing import assert_allclose, assert_array_equal

import snapline as sl
from snapline._extension import USABLE_LEVELS
from support import REGRESSIONS, assert_close, classification, regression

X, Y = regression(400, 3, noise=2)
WEIGHTS = np.arange(400) % 3
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=Y)
PLAIN = {name: model for name, model in REGRESSIONS.items() if not name.endswith("_cv")}


def lazy(values, rows=90):
    return da.from_array(values, (rows, 2)[: values.ndim])


@pytest.mark.parametrize("model", PLAIN.values(), ids=PLAIN)
def test_every_squared_loss_model_on_arguments_that_are_cut_differently(model):
    found = model(lazy(X, (0, 150, 1, 0, 249)), lazy(Y, 70), sample_weight=WEIGHTS)
    assert_close(found.predict(X), model(X, Y, sample_weight=WEIGHTS).predict(X), 1e-9)


@pytest.mark.parametrize("rows", [100, (120, 80, 100, 100), 57])
def test_unknown_chunk_sizes(rows):
    keep = np.arange(400) % 200 > 120
    found = sl.ols(lazy(X, 100)[lazy(keep, 100)], lazy(Y, rows)[lazy(keep, rows)])
    assert found.summary() == sl.ols(X[keep], Y[keep]).summary()


def test_frames_with_gaps_and_lazy_predictions():
    gappy = FRAME.assign(b=FRAME["b"].where(FRAME.index != 205))
    frame = dd.from_pandas(gappy, npartitions=4).query("index >= 150")
    with pytest.raises(ValueError, match="In partition 2: X has a NaN in row 5, column 'b'"):
        sl.ols(frame[["a", "b"]], frame["y"])
    fit = sl.ols(frame[["a", "b"]], frame["y"].repartition(npartitions=2), missing="drop")
    expected = sl.ols(gappy[["a", "b"]][150:], gappy["y"][150:], missing="drop")
    assert fit.summary() == expected.summary()
    assert_allclose(fit.predict(frame).compute(), expected.predict(gappy[150:]))
    assert fit.predict_interval(lazy(X[:, :2])).shape == (400, 2)
    assert_close(sl.pca(frame[["a", "c"]]).components, sl.pca(X[150:, ::2]).components)


@pytest.mark.parametrize("model", [sl.lasso_cv, partial(sl.ridge_cv, cv=5)])
def test_cross_validation_is_that_on_its_folds(model):
    folds = []
    for index in range(4):
        rng = np.random.default_rng([7, index])
        folds.extend((rng.permutation(100) + rng.integers(5)) % 5)
    expected = model(X, Y, cv=[(np.not_equal(folds, k), np.equal(folds, k)) for k in range(5)])
    found = model(lazy(X, 100), lazy(Y, 100), random_state=7)
    assert_allclose(found.cv_mean, expected.cv_mean, rtol=1e-8)
    assert_close(found, expected, 1e-8)


def test_masks_survive_recutting():
    masked = np.ma.masked_array(Y, np.arange(400) % 10 == 0)
    assert_close(
        sl.ols(lazy(X), lazy(masked, 70), missing="drop"), sl.ols(X, masked, missing="drop")
    )


@pytest.mark.parametrize("labels", [[3, 7], ["lo", "hi"]])
def test_lazy_labels_have_gaps_where_the_rows_do(labels):
    fit = sl.lda(X, np.where(np.greater(Y, Y.mean()), *labels), missing="drop")
    gappy = np.where(np.arange(400)[:, None] == 5, np.nan, X)
    np.testing.assert_equal(
        fit.predict(lazy(gappy)).compute().tolist(), fit.predict(gappy).tolist()
    )


def test_ridge_cv_defaults_to_gcv():
    assert_close(sl.ridge_cv(lazy(X), lazy(Y)).cv_mean, sl.ridge_cv(X, Y, cv="gcv").cv_mean)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        sl.lda,
        partial(sl.lda, shrinkage=0.3),
        sl.logistic,
        partial(sl.logistic, fit_intercept=False),
        partial(sl.logistic, multiclass="ovr", class_weight="balanced"),
        partial(sl.logistic, alpha=0.05, standardize=True, penalty_factor=[1, 2, 3]),
        partial(sl.logistic, alpha=1e-12),
    ],
)
def test_classifiers_with_classes_that_are_absent_from_partitions(model, classes):
    X, y = classification(400, 3, classes)
    order = np.argsort(y, kind="stable")
    X, y = X[order], np.array(["p", "q", "r"])[y[order]]
    found = model(lazy(X), lazy(y, 130), sample_weight=lazy(WEIGHTS))
    expected = model(X, y, sample_weight=WEIGHTS)
    assert_array_equal(found.classes, expected.classes)
    assert found.n_samples == expected.n_samples
    for name in ("coef", "intercept", "stderr", "deviance", "null_deviance", "scalings"):
        if hasattr(expected, name):
            assert_close(getattr(found, name), getattr(expected, name), 1e-6)


def test_separation_and_dependence_are_reported():
    with pytest.raises(sl.NoSolutionError, match="separated"):
        sl.logistic(lazy(X), lazy(X[:, 1] > X[:, 1].mean()))
    twice, y = np.c_[X + 1e7, X[:, 0] + 1e7], Y.mean() < Y
    with pytest.warns(sl.RankWarning, match="columns 0 and 3"):
        assert_close(sl.logistic(lazy(twice), lazy(y)).coef, sl.logistic(twice, y).coef, 1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(sl.ols, cov="HC1"), "cov='HC1' needs the rows"),
        (partial(sl.ridge_cv, cv="loo"), 'cv="loo" needs the rows'),
        (partial(sl.lasso_cv, cv=[([0], [1])]), "cv must be a count"),
        (partial(sl.lda, shrinkage="auto"), 'shrinkage="auto" needs the rows'),
        (partial(sl.logistic, alpha=0.1, l1_ratio=1), "l1_ratio above 0 needs the rows"),
        (partial(sl.logistic, offset=Y), "offset needs the rows"),
        (lambda X, _: sl.logistic(X, Y, alpha=1), "looks like a quantity"),
        (lambda X, _: sl.lda(X, ["a", np.nan, "b", "a"] * 100), "y has a missing label"),
        (lambda X, y: sl.logistic(X + 1e7, y, alpha=0.05, fit_intercept=False), "nearly dependent"),
        (sl.logistic_path, "logistic_path needs the rows"),
        (sl.rolling_ols, "rolling_ols needs the rows"),
        (lambda X, y: sl.ols(X, y[1:]), "y has 399 rows, but X has 400"),
        (lambda *_: sl.ols("y ~ a", dd.from_pandas(FRAME, 2)), "A formula needs the rows"),
        (
            lambda *_: sl.ols(dd.from_pandas(FRAME, 2), FRAME["y"][::-1]),
            "indexes of X and y differ",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(lazy(X), lazy(Y.mean() < Y))


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback, at the lowest and the highest instruction level."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        for name, level in enumerate((USABLE_LEVELS[0], USABLE_LEVELS[-1])):
            settings = cluster.new_spec["options"] | {"env": {"SNAPLINE_ISA": level}}
            cluster.worker_spec[name] = {"cls": Nanny, "options": settings}
        cluster.scale(2)
        client.wait_for_workers(2)
        yield client


def test_workers_at_different_levels(client):
    levels = client.run(lambda: __import__("snapline._extension", fromlist=["LEVEL"]).LEVEL)
    assert set(levels.values()) == {USABLE_LEVELS[0], USABLE_LEVELS[-1]}
    columns, y = dask.persist(lazy(X, 20), lazy(Y, 20))
    assert_close(sl.ols(columns, y), sl.ols(X, Y), 1e-12)
    assert_close(
        sl.logistic(columns, y > Y.mean()).stderr, sl.logistic(X, Y.mean() < Y).stderr, 1e-6
    )


@pytest.mark.parametrize(("model", "fatal_visit"), [(sl.ols, 1), (sl.logistic, 3)])
def test_a_worker_that_is_lost_in_mid_fit(client, tmp_path, model, fatal_visit):
    visits = tmp_path / "visits"

    def load(block, block_id):
        if block_id[0] == 11:
            with visits.open("a") as file:
                file.write(".")
            if len(visits.read_text()) == fatal_visit:
                os._exit(1)
        return block

    columns = da.from_array(X, (20, 3)).map_blocks(load, meta=X[:0])
    assert_close(model(columns, lazy(Y.mean() < Y, 20)), model(X, Y.mean() < Y), 1e-8)
    assert len(visits.read_text()) > fatal_visit
