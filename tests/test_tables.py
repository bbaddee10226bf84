"""Coefficients as data frames and as HTML."""

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import snapline as sl
from support import assert_close, each_library, regression

X, Y = regression(50, 2)
HOSTILE = ["<script>alert(1)</script>", "$a$ & b"]


def test_the_table_is_that_of_statsmodels():
    table = sl.ols(X, Y, cov="HC1").coef_table(0.9)
    expected = sm.OLS(Y, sm.add_constant(X)).fit(cov_type="HC1", use_t=True)
    assert table.index.tolist() == ["intercept", "x0", "x1"]
    assert table.columns.tolist() == ["coef", "stderr", "t", "pvalue", "lower", "upper"]
    np.testing.assert_allclose(table, expected.summary2(alpha=0.1).tables[1], rtol=1e-8)


@each_library
def test_it_is_of_the_library_of_the_data(table):
    data = table({"a": X[:, 0], "b": X[:, 1]})
    fit = sl.lasso_cv(data, Y, fit_intercept=False)
    assert type(fit.coef_table()) is type(fit.path[0].coef_table()) is type(data)
    found = nw.from_native(fit.coef_table(library="polars")).to_dict(as_series=False)
    assert found == {"term": ["a", "b"], "coef": fit.coef.tolist()}


def test_targets_and_classes_have_rows_of_their_own():
    several = sl.ols(pd.DataFrame(X), pd.DataFrame({"u": Y, "v": -Y}))
    assert_close(
        several.coef_table().loc["v", "coef"], np.r_[several.intercept[1], several.coef[1]]
    )
    labels = np.array(["p", "q", "r", "p", "r"] * 10)
    fit = sl.logistic(X, labels)
    assert fit.coef_table().loc[("q", "x1"), "z"] == fit.zvalues[1, 1]
    for plain in (sl.logistic(X, labels, alpha=0.1), sl.lda(X, labels)):
        assert plain.coef_table().columns.tolist() == ["coef"]
        assert plain.coef_table().loc[("r", "x0"), "coef"] == plain.coef[2, 0]


def test_names_and_labels_stay_text_in_html():
    frame = pd.DataFrame(X, columns=HOSTILE)
    fit = sl.logistic(frame, HOSTILE * 20 + ["<b>"] * 10)
    by_formula = sl.ols(f"y ~ `{HOSTILE[0]}` + g", frame.assign(y=Y, g=HOSTILE * 25))
    for shown in (fit, fit.summary(), sl.lasso(frame, Y), by_formula, by_formula.summary()):
        html = shown._repr_html_()
        assert "&lt;script&gt;" in html
        assert not any(raw in html for raw in ("<script", "<b>", "$a$"))


def test_a_wide_fit_shows_the_terms_that_it_uses():
    wide, y = regression(40, 500)
    fit = sl.lasso(wide, y)
    html = fit._repr_html_()
    assert all(f">x{j}<" in html for j in np.flatnonzero(fit.coef))
    assert f"{np.count_nonzero(fit.coef) + 1} of 501 terms" in html


def test_bad_options():
    with pytest.raises(ValueError, match="library must be"):
        sl.ols(X, Y).coef_table(library="os")
    with pytest.raises(ValueError, match="level must be"):
        sl.ols(X, Y).coef_table(95)
