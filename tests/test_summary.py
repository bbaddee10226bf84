import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import snapline as sl
from support import regression

X, Y = regression(60, 3, noise=3)


def cells(summary, name):
    return next(line.split()[1:] for line in summary.splitlines() if line.startswith(f"{name} "))


@pytest.mark.parametrize("model", [sl.ols, sl.tls, sl.dls])
def test_each_row_shows_its_values_in_any_units(model):
    fit = model(X * [1e-12, 1, 1e9] if model is sl.ols else X, Y)
    summary = fit.summary(level=0.9)
    assert "5%" in summary
    assert max(map(len, summary.splitlines())) <= 100
    for j in range(3):
        coef, stderr, t, p, low, high = map(float, cells(summary, f"x{j}"))
        exact = [fit.coef[j], fit.stderr[j], *fit.conf_int(0.9)[j]]
        np.testing.assert_allclose([coef, stderr, low, high], exact, rtol=5e-4)
        np.testing.assert_allclose([t, p], [fit.tvalues[j], fit.pvalues[j]], atol=5e-3)


def test_it_says_what_the_errors_are_and_what_is_missing():
    assert "HAC, up to lag 2" in sl.ols(X, Y, cov="HAC", lags=2).summary()
    assert "clustered in 30 groups" in sl.ols(X, Y, cluster=np.arange(60) // 2).summary()
    assert "60 weighted rows" in sl.ols(X, Y, sample_weight=Y**2).summary()
    assert "all but exact" in sl.ols(X, X[:, 0]).summary()
    assert "intercept" not in sl.ols(X, Y, fit_intercept=False).summary()
    assert sl.ols(X, np.c_[Y, Y]).summary().count("target") == 2
    with pytest.warns(sl.RankWarning):
        summary = sl.ols(X[:, [0, 0, 1]], Y).summary()
    assert cells(summary, "x1")[1:] == ["n/a"] * 5
    assert "not estimable" in summary


def test_an_estimate_has_the_digits_to_show_its_error():
    fit = sl.ols(X, 1e6 + X[:, 0] + 1e-6 * Y)
    for name, error in [("intercept", fit.intercept_stderr), ("x0", fit.stderr[0])]:
        low, high = map(float, cells(fit.summary(), name)[-2:])
        assert high - low == pytest.approx(4 * error, rel=0.05)


def test_names_stay_text():
    names = ["<script>alert(1)</script>", "a & b in $ or $", "two\nlines"]
    summary = sl.ols(pd.DataFrame(X, columns=names), Y).summary()
    page = ElementTree.fromstring(f"<div>{summary._repr_html_()}</div>")
    shown = ["".join(row[0].itertext()) for row in page.find("table/tbody")]
    assert shown == ["intercept", *names[:2], r"two\nlines"]
    assert r"two\nlines" in summary


def test_it_is_its_own_text():
    summary = sl.ols(X, Y).summary()
    assert repr(summary) == str(summary) == pickle.loads(pickle.dumps(summary))
