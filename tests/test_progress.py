"""Progress bars: when they show, and what the fits report."""

import sys
import threading

import numpy as np
import pytest

import snapline as sl
from snapline import _progress
from support import regression

X, Y = regression(60, 4, noise=3)
NOISE = np.random.default_rng(0).normal(size=(400, 151))


def endless_search(seconds, **options):
    with pytest.warns(sl.ConvergenceWarning):
        sl.best_subset(NOISE[:, 1:], NOISE[:, 0], max_size=40, time_limit=seconds, **options)


@pytest.mark.parametrize(
    "model", [sl.lasso_path, sl.elastic_net_cv, sl.ridge_cv, sl.best_subset, sl.lasso, sl.ols]
)
def test_a_bar_shows_on_request_and_changes_nothing(model, capsys):
    threads = threading.active_count()
    quiet = model(X, Y)
    assert capsys.readouterr() == ("", "")
    np.testing.assert_array_equal(model(X, Y, progress=True).predict(X), quiet.predict(X))
    assert f"{model.__name__}: done" in capsys.readouterr().err
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("place", "quiet_seconds", "options", "is_shown"),
    [
        ("terminal", 0.2, {}, True),
        ("notebook", 0.2, {}, True),
        ("terminal", 1000, {}, False),
        ("terminal", 0.2, {"progress": False}, False),
        ("file", 0.2, {}, False),
    ],
)
def test_by_default_it_needs_a_watcher_and_a_long_fit(
    place, quiet_seconds, options, is_shown, capsys, monkeypatch
):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", object())
    endless_search(1, **options)
    shown = capsys.readouterr().err
    assert "of at most 1 seconds" in shown if is_shown else shown == ""


class Reported(Exception):
    pass


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda X, y: sl.lasso_path(X, y, alphas=200_000), (200_000, "fits")),
        (lambda X, y: sl.elastic_net_cv(X, y, alphas=20_000, l1_ratio=[0.5, 1]), (220_000, "fits")),
        (lambda X, y: sl.logistic_path(X, y > 0, alphas=200_000), (200_000, "fits")),
        (
            lambda X, y: sl.logistic_cv(
                X, np.digitize(y, [-1, 1]), alphas=20_000, multiclass="ovr"
            ),
            (360_000, "fits"),
        ),
        (lambda X, y: sl.ridge_cv(X, y, alphas=5000, cv=400), (400, "folds")),
    ],
)
def test_paths_and_folds_count_up_to_their_total(call, expected, monkeypatch):
    def report(done, total, unit):
        assert 0 <= done <= total
        if done > 0:
            raise Reported(total, unit)

    monkeypatch.setattr(_progress, "report", report)
    with pytest.raises(Reported) as caught:
        call(NOISE[:, 1:], NOISE[:, 0])
    assert caught.value.args == expected


def test_a_bad_option():
    with pytest.raises(TypeError, match="progress must be True, False or None"):
        sl.lasso_path(X, Y, progress="yes")
