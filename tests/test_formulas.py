"""Formulas, against columns that are coded by hand and against statsmodels."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import snapline as sl
from support import assert_close, each_function, each_library, output_of, regression, scores

X, Y = regression(90, 2, noise=2)
G = np.array(["u", "v", "w"] * 30)
COLUMNS = {"y": Y + (G == "v"), "a": X[:, 0], "b": X[:, 1], "g": G.tolist()}
COLUMNS |= {"k": np.arange(90) % 4, "w": 1.0 + np.arange(90) % 5, "firm": np.arange(90) // 2}
FRAME = pd.DataFrame(COLUMNS)


def with_gap(name, row):
    return COLUMNS | {
        name: [None if i == row else own for i, own in enumerate(FRAME[name].tolist())]
    }


@each_function
@each_library
def test_every_model_takes_a_formula(model, classifies, table):
    y = Y.mean() < Y if classifies else Y
    data = table(COLUMNS | {"y": y})
    coded = np.c_[G == "v", G == "w", X[:, 0] * X[:, 1]]
    fit = model("y ~ g + a:b", data, sample_weight="w")
    assert fit.feature_names == ("g[T.v]", "g[T.w]", "a:b")
    expected = scores(model(coded, y, sample_weight=COLUMNS["w"]), coded[1:2])
    new = table({"g": ["v"], "b": X[1:2, 1], "a": X[1:2, 0]})
    assert_allclose(scores(pickle.loads(pickle.dumps(fit)), new), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ a + C(g) + a:b",
        "y ~ 0 + g + a",
        "y ~ a * g - 1",
        "y ~ g:a + C(k)",
        "np.log(y + 50) ~ I(a ** 2) + center(b) + C(g, Treatment('w'))",
        "y ~ C(g, Sum) + standardize(a)",
        "y ~ bs(a, df=5)",
    ],
)
def test_fits_and_predictions_are_those_of_statsmodels(formula):
    fit, expected = sl.ols(formula, FRAME), smf.ols(formula, FRAME).fit()
    assert_close(np.sort(fit.coef_table()["stderr"]), np.sort(expected.bse), 1e-9)
    new = FRAME.iloc[[5, 2]]
    assert_close(pickle.loads(pickle.dumps(fit)).predict(new), expected.predict(new), 1e-9)
    assert formula in " ".join(fit.summary().split())


def test_the_intercept_is_the_models_own():
    assert_close(sl.ridge("y ~ a + b", FRAME, alpha=50), sl.ridge(X, FRAME["y"], alpha=50))
    for fit in (sl.ols("y ~ 0 + g", FRAME), sl.ols("y ~ g", FRAME, fit_intercept=False)):
        assert fit.intercept == 0
        assert_close(fit.coef, FRAME.groupby("g")["y"].mean().to_numpy())


def test_a_dot_leaves_out_the_target_and_the_named_columns():
    fit = sl.ols("y ~ . - k", FRAME, sample_weight="w", cluster="firm")
    expected = sl.ols("y ~ a + b + g", FRAME, sample_weight=FRAME["w"], cluster=COLUMNS["firm"])
    assert fit.feature_names == expected.feature_names
    assert_array_equal(fit.stderr, expected.stderr)
    assert_array_equal(fit.predict(FRAME[["g", "b", "a"]]), expected.predict(FRAME))
    assert fit.diagnostics(FRAME).leverage.sum() == pytest.approx(5)


@each_library
@pytest.mark.parametrize("name", ["y", "a", "g", "k"])
def test_a_gap_is_an_error_or_is_dropped_before_anything_is_learnt(table, name):
    formula, data = "y ~ scale(a) + g + C(k)", table(with_gap(name, 7))
    with pytest.raises(ValueError, match=f"row 7, column '{name}'. Pass missing="):
        sl.ols(formula, data)
    fit, expected = sl.ols(formula, data, missing="drop"), sl.ols(formula, FRAME.drop(7))
    assert (fit.feature_names, fit.n_dropped) == (expected.feature_names, 1)
    assert "C(k)[T.1]" in fit.feature_names
    assert_close(fit, expected)
    predicted = pickle.loads(pickle.dumps(fit)).predict(data)
    assert np.flatnonzero(np.isnan(predicted)).tolist() == ([] if name == "y" else [7])
    assert np.flatnonzero(np.isnan(fit.diagnostics(data).leverage)).tolist() == [7]
    if name != "y":
        with pytest.raises(ValueError, match=f"row 7, column '{name}'"):
            expected.predict(data)


def test_gaps_in_unused_columns_do_not_count_and_those_in_weights_do():
    data = pd.DataFrame(with_gap("w", 3))
    assert sl.ols("y ~ a", data, missing="drop").n_dropped == 0
    assert sl.ols("y ~ a", data, sample_weight="w", missing="drop").dropped_rows.tolist() == [3]


@pytest.mark.parametrize("term", ["np.log(k - 0.5)", "g.map({'u': 'one', 'v': 'two'})"])
def test_a_gap_that_a_term_makes_is_a_gap(term):
    with pytest.raises(ValueError, match="X has a NaN in row"):
        sl.ols(f"y ~ {term}", FRAME)
    assert sl.ols(f"y ~ {term}", FRAME, missing="drop").n_dropped == (23 if "log" in term else 30)


@each_library
@pytest.mark.parametrize("term", ["g", "C(g)", "a:g", "C(g, Sum)", "g.str.lower()"])
def test_an_unseen_level_is_never_the_baseline(table, term):
    fit = sl.ols(f"y ~ {term}", table(COLUMNS), missing="drop")
    with pytest.raises(ValueError, match="only as 'u', 'v', 'w', but it is 'new' in row 2"):
        fit.predict(table({"g": [None, "u", "new"], "a": [1.0, 2.0, 3.0]}))


def test_levels_keep_their_order_and_those_without_rows_are_unseen():
    order = ["w", "absent", "u", "v"]
    for data in (
        FRAME.assign(g=pd.Categorical(G, order)),
        pl.DataFrame(COLUMNS).cast({"g": pl.Enum(order)}),
    ):
        fit = sl.ols("y ~ g", data)
        assert fit.feature_names == ("g[T.u]", "g[T.v]")
        assert fit.predict({"g": "w"}) == pytest.approx(fit.intercept)
        with pytest.raises(ValueError, match="it is 'absent'"):
            fit.predict({"g": ["absent"]})


@pytest.mark.parametrize("dtype", ["i1", "u1", "Int8", "f2", "object"])
def test_small_types_do_not_overflow(dtype):
    n = 30 + np.arange(90)
    fit = sl.ols(
        "y ~ I(n ** 10) + n:k + log(n)", FRAME.assign(n=n).astype({"n": dtype, "k": dtype})
    )
    assert_close(fit, sl.ols(np.c_[n**10.0, np.log(n), n * FRAME["k"]], FRAME["y"]))


@each_library
def test_dates_count_days_from_a_fixed_origin(table):
    hours = np.arange(90) ** 2
    when = np.datetime64("1970-01-11", "us") + hours.astype("m8[h]")
    fit = sl.ols("y ~ days(when) + I(when.dt.hour)", table(COLUMNS | {"when": when}))
    assert_close(fit, sl.ols(np.c_[10 + hours / 24, hours % 24], COLUMNS["y"]))
    with pytest.raises(ValueError, match=r"days\(when\)"):
        sl.ols("y ~ when", table(COLUMNS | {"when": when}))


def test_awkward_names():
    data = FRAME.rename(columns={"a": "scale", "b": "body mass", "k": "Sepal.Length", "w": "C"})
    fit = sl.ols("y ~ center(`body mass`) + scale + Sepal.Length + C(g)", data)
    assert_close(fit, sl.ols("y ~ center(b) + a + k + g", FRAME))


@pytest.mark.parametrize(
    "left", ["scale(y)", "log(y.2 + 50)", "I(`y.2` > 0)", "center(Q('y.2'))", "I(~(y > 0))"]
)
def test_a_dot_never_takes_in_the_target(left):
    data = FRAME[["y", "a", "b"]].rename(columns={"y": "y.2" if "y.2" in left else "y"})
    assert sl.ols(f"{left} ~ .", data).feature_names == ("a", "b")


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ 0 + ."])
def test_columns_that_are_named_like_the_intercept(formula):
    data = pd.DataFrame(X).assign(Intercept=COLUMNS["w"], y=Y)
    assert sl.ols(formula, data).feature_names == ("0", "1", "Intercept")


def test_transforms_of_similar_names_keep_their_own_state():
    data = FRAME.rename(columns={"a": "cost ($)", "b": "cost (%)", "w": "cost____"})
    fit = sl.ols("y ~ scale(`cost ($)`) + scale(`cost (%)`) + cost____", data)
    expected = sl.ols("y ~ scale(a) + scale(b) + w", FRAME)
    assert fit.feature_names[0] == "scale(`cost ($)`)"
    assert_close(fit.predict(data[:2]), expected.predict(FRAME)[:2])


def test_rows_that_a_term_drops_teach_nothing():
    data = FRAME.copy()
    data.loc[:2, ["w", "g", "a"]] = -1.0, "A", 100.0
    fit = sl.ols("y ~ log(w) + g + center(a)", data, missing="drop")
    assert_close(fit, sl.ols("y ~ log(w) + g + center(a)", data[3:]))
    with pytest.raises(ValueError, match="it is 'A'"):
        fit.predict({"w": 1, "g": "A", "a": 0})


def test_booleans_are_counted_or_combined_as_written():
    p, q = X[:, 0] > X[:, 0].mean(), FRAME["k"] > 1
    data = FRAME.assign(p=p, q=q)
    assert_close(sl.ols("y ~ I(p + q)", data), sl.ols(1 * p + q, FRAME["y"]))
    assert_close(sl.ols("y ~ I(p & ~q)", data), sl.ols(p & ~q, FRAME["y"]))


def test_a_dict_is_a_table():
    fit = sl.ols("y ~ a + g", data=FRAME, missing="drop")
    assert np.isnan(fit.predict({"a": None, "g": "u"})).all()
    with pytest.raises(ValueError, match="indexes of 'a' and 'g' differ"):
        fit.predict({"a": FRAME["a"][::-1], "g": FRAME["g"]})
    with pytest.raises(ValueError, match="a held numbers in the fit"):
        fit.predict({"a": "one", "g": "u"})


def test_a_single_level_is_reported():
    with pytest.warns(sl.RankWarning, match="g has only the level 'u'"):
        assert sl.ols("y ~ a + g", FRAME[::3]).feature_names == ("a",)


def test_targets_offsets_and_components():
    several = sl.ols("y + np.exp(b) ~ a", FRAME)
    assert_close(several.coef, sl.ols(X[:, 0], np.c_[FRAME["y"], np.exp(X[:, 1])]).coef)
    assert several.target_names == ("y", "np.exp(b)")
    assert sl.logistic("g ~ a", FRAME).classes.tolist() == ["u", "v", "w"]
    fit = sl.logistic("I(k > 1) ~ a", FRAME, offset="b")
    assert_close(fit.decision_function(FRAME), fit.intercept + X @ [fit.coef[0], 1])
    assert_close(sl.pca("~ a + b", FRAME, 1).transform(FRAME), sl.pca(X, 1).transform(X))
    assert sl.best_subset("y ~ a + g", FRAME, size=1, include="g[T.w]").support.tolist() == [2]


def test_a_stream_keeps_its_formula_and_a_refused_batch_changes_nothing():
    learner = sl.OnlineLogistic(range(4)).update("k ~ scale(a) + g", FRAME[:50])
    before = learner.result()
    with pytest.raises(ValueError, match="it is 'new'"):
        learner.update("k ~ scale(a) + g", FRAME.assign(g="new"))
    with pytest.raises(ValueError, match="but was"):
        learner.update("k ~ a", FRAME)
    assert_array_equal(learner.result().predict_proba(FRAME), before.predict_proba(FRAME))
    assert learner.update("k ~ scale(a) + g", FRAME[50:51]).n_samples == 51


def test_a_pickle_holds_none_of_formulaics_classes():
    fit = sl.ridge("y ~ C(g, Sum) + poly(a, 2) + cr(b, df=3) + scale(k)", FRAME)
    stored = pickle.dumps(fit)
    words = {value for _, value, _ in pickletools.genops(stored) if isinstance(value, str)}
    assert not [word for word in words if word.startswith(("formulaic", "pandas."))]
    assert_close(pickle.loads(stored).predict(FRAME[:2]), fit.predict(FRAME)[:2])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ frim", {}, "'frim', which the data lack. Did you mean 'firm'"),
        ("y ~ log(frim)", {}, "frim"),
        ("y ~ a", {"sample_weight": "weight"}, "sample_weight names the column 'weight'"),
        ("y ~ a +* b", {}, "In the formula"),
        ("y ~ f(a b)", {}, "In the formula"),
        ("a + b", {}, "needs a left side"),
        ("y ~ np.where(a > 0, 'p', 'q')", {}, r"holds text. Write C\(np.where"),
        ("y ~ . - frim", {}, "'frim', which the data lack"),
        ("y ~ days(k)", {}, "days takes dates"),
        ("y ~ 1", {}, "no predictors"),
        ("y ~ a | b", {}, "several parts"),
        ("y ~ a - 1", {"fit_intercept": True}, "no intercept, but fit_intercept is True"),
        ("g ~ a", {}, "y has the text 'u' in row 0"),
        ("y ~ log(k)", {}, r"an infinity in row 0, column 'log\(k\)'"),
        ("y ~ C(g, levels=['u', 'v'])", {}, "it is 'w' in row 2"),
        ("y ~ lag(a)", {"sample_weight": np.r_[1, np.nan, np.ones(88)], "missing": "drop"}, "lag"),
        ("y ~ a", {"sample_weight": FRAME["w"][::-1]}, "indexes of the data and sample_weight"),
    ],
)
def test_bad_formulas(formula, options, message):
    with pytest.raises(ValueError, match=message):
        sl.ols(formula, FRAME, **options)


def test_a_formula_needs_frames():
    with pytest.raises(TypeError, match="A data frame must go with a formula"):
        sl.ols("y ~ a", X)
    with pytest.raises(TypeError, match="A data frame must go with a fit that has a formula"):
        sl.ols("y ~ a + b", FRAME).predict(X)
    with pytest.raises(ValueError, match="column 'b'"):
        sl.ols("y ~ a + b", FRAME).predict(FRAME[["a"]])


@pytest.mark.parametrize(
    ("package", "use", "extra"),
    [
        ("formulaic", "sl.ols('y ~ x', {'x': [1, 2], 'y': [1, 3]})", "formula"),
        ("matplotlib", "sl.plot", "plot"),
        ("pandas", "sl.ols([1, 2], [1, 3]).coef_table()", "pandas"),
    ],
)
def test_a_missing_extra_is_named(package, use, extra):
    output = output_of(f"""
        import sys, snapline as sl
        sys.modules["{package}"] = None
        try:
            {use}
        except ImportError as error:
            print(error)
    """)
    assert f"needs {package}" in output
    assert f'pip install ".[{extra}]"' in output
