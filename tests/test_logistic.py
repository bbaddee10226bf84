"""Maximum-likelihood logistic regression, and the input that all logistic models share."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax

import snapline as sl
from reference.logistic import logistic as reference
from support import assert_close, classification, score_terms

each_class_count = pytest.mark.parametrize("classes", [2, 4])


def error_terms(fit):
    return np.c_[np.atleast_1d(fit.intercept_stderr), np.atleast_2d(fit.stderr)]


@each_class_count
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("extra", [None, "sample_weight", "offset"])
@pytest.mark.parametrize("rows", [150, 14_001])
def test_the_fit_and_its_errors_match_the_reference(rows, extra, fit_intercept, classes, rng):
    X, y = classification(rows, 5, classes)
    options = {"fit_intercept": fit_intercept}
    if extra == "sample_weight":
        options[extra] = rng.uniform(0, 3, rows) * (rng.uniform(size=rows) > 0.1)
    elif extra:
        options[extra] = rng.normal(2, 1, rows if classes == 2 else (rows, classes))
    fit = sl.logistic(X, y, **options)
    terms, cov = reference(X, y, **options)
    assert_close(score_terms(fit), terms)
    assert_close(error_terms(fit), np.sqrt(np.abs(cov.diagonal())).reshape(terms.shape), 1e-7)
    assert_close(fit.cov.reshape(-1, 5, 5)[-1], cov[-5:, -5:], 1e-7)


def test_the_statistics_are_those_of_statsmodels(rng):
    X, y = classification(300, 4)
    counts, offset = rng.integers(1, 4, 300), rng.normal(size=300)
    fit = sl.logistic(X, y, sample_weight=counts, offset=offset)
    model = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), offset, freq_weights=counts)
    other = model.fit(tol=1e-13)
    found = fit.deviance, fit.null_deviance, fit.log_likelihood, fit.aic, fit.bic, fit.df_resid
    expected = other.deviance, other.null_deviance, other.llf, other.aic, other.bic_llf
    assert_allclose(found, [*expected, other.df_resid], 1e-8)
    assert_allclose(fit.zvalues, other.tvalues[1:], 1e-6)
    assert_allclose(np.r_[fit.intercept_pvalue, fit.pvalues], other.pvalues, 1e-5)
    assert_allclose(fit.conf_int(0.9), other.conf_int(0.1)[1:], 1e-6)
    wald = other.wald_test(np.eye(5)[1:3], scalar=True)
    assert fit.test(np.eye(4)[:2]).f_pvalue == pytest.approx(wald.pvalue, 1e-5)
    interval = other.get_prediction(sm.add_constant(X), offset=offset).conf_int()
    assert_allclose(fit.predict_interval(X, offset=offset), interval, 1e-6)


def test_the_multinomial_statistics_are_those_of_statsmodels():
    X, y = classification(400, 3, 4)
    fit, other = sl.logistic(X, y), sm.MNLogit(y, sm.add_constant(X)).fit(disp=0)
    assert_close(score_terms(fit)[1:] - score_terms(fit)[0], other.params.T, 1e-8)
    found = fit.aic, fit.bic, fit.r2, fit.lr_statistic, fit.df_model, np.log(fit.lr_pvalue)
    expected = other.aic, other.bic, other.prsquared, other.llr, 9, np.log(other.llr_pvalue)
    assert_allclose(found, expected, 1e-6)


def test_one_vs_rest_is_a_binary_fit_for_each_class(rng):
    X, y = classification(300, 4, 3)
    offset = rng.normal(size=(300, 3))
    fit = sl.logistic(X, y, multiclass="ovr", offset=offset)
    each = [sl.logistic(X, y == k, offset=offset[:, k]) for k in range(3)]
    assert_close(score_terms(fit), np.vstack([score_terms(one) for one in each]))
    assert_close(error_terms(fit), np.vstack([error_terms(one) for one in each]))
    assert fit.deviance == pytest.approx(sum(one.deviance for one in each))
    chances = expit(fit.decision_function(X))
    assert_close(fit.predict_proba(X), chances / chances.sum(axis=1, keepdims=True))


def test_the_heart_disease_tables(data_folder):
    tables = json.loads((data_folder / "tables/expected.json").read_text())["saheart"]
    frame = pd.read_csv(data_folder / "tables/saheart.csv")
    for name in ("table_4_2", "table_4_3"):
        fit = sl.logistic(frame[tables[name]["terms"][1:]], frame["chd"])
        published = tables[name]["published"]
        assert_array_equal(score_terms(fit)[0].round(3), published["coef"])
        assert_array_equal(error_terms(fit)[0].round(3), published["stderr"])
        z = np.r_[fit.intercept_tvalue, fit.zvalues].round(tables[f"{name}_z"]["decimals"])
        assert_array_equal(z, tables[f"{name}_z"]["published"]["z"])
        assert fit.deviance == pytest.approx(tables[name]["deviance"], 1e-12)


def test_the_vowel_table(data_folder):
    expected = json.loads((data_folder / "tables/expected.json").read_text())["vowel"]
    train, test = (pd.read_csv(data_folder / "tables" / name) for name in expected["files"])
    fit = sl.logistic(train.drop(columns="y"), train["y"])
    wrong = [(fit.predict(rows) != rows["y"]).sum() for rows in (train, test)]
    assert wrong == expected["multinomial_logistic"]["misclassified"]


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(200, 500)), draw(st.integers(1, 6)), draw(st.integers(2, 4))
    return *classification(*shape, seed=rng), rng


@given(problems())
def test_units_and_origins_change_no_probability_or_z(problem):
    X, y, rng = problem
    moved = (X + rng.choice([0, 1e5], X.shape[1])) * 10 ** rng.uniform(-200, 200, X.shape[1])
    fit, other = sl.logistic(X, y), sl.logistic(moved, y)
    assert_close(other.predict_proba(moved), fit.predict_proba(X), 1e-8)
    assert_close(other.zvalues, fit.zvalues, 1e-7)


@given(problems())
def test_weights_are_repeated_rows_in_any_order(problem):
    X, y, rng = problem
    counts = rng.integers(0, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), counts))
    X = np.where(counts[:, None] > 0, X, 1e300)
    fit, other = sl.logistic(X, y, sample_weight=counts), sl.logistic(X[rows], y[rows])
    assert_close(score_terms(fit), score_terms(other))
    assert_close(error_terms(fit), error_terms(other), 1e-7)
    assert fit.bic == pytest.approx(other.bic)


def test_timestamps():
    slope = 2 * np.log(3) / 86400
    fit = sl.logistic(np.repeat([1.7e9, 1.7e9 + 86400], 4), [0, 0, 0, 1, 0, 1, 1, 1])
    assert_allclose(score_terms(fit)[0], [-np.log(3) - slope * 1.7e9, slope], 1e-12)


@each_class_count
def test_raw_powers_give_the_fit_of_orthogonal_ones(classes):
    x, y = classification(2000, 1, classes)
    x = np.round(16 * (x[:, 0] - x.mean())) + 400
    raw, tame = x[:, None] ** np.arange(1, 6), ((x[:, None] - 400) / 16) ** np.arange(1, 6)
    fit, other = sl.logistic(raw, y), sl.logistic(tame, y)
    assert fit.condition_number > 1e6
    assert_close(fit.predict_proba(raw), other.predict_proba(tame), 1e-7)
    assert_close(fit.zvalues[..., -1], other.zvalues[..., -1], 1e-6)


@each_class_count
def test_dependent_columns_give_the_least_norm_and_no_errors_of_their_own(classes):
    X, y = classification(300, 3, classes)
    wider = np.c_[X, 2 * X[:, 0] + 1, np.full(300, 7.0)]
    with pytest.warns(sl.RankWarning, match="rank 3: columns 0, 3 and 4"):
        fit = sl.logistic(wider, y)
    plain = sl.logistic(X, y)
    shares = np.array([[0.2, 0, 0, 0.4, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0]])
    assert_close(fit.coef, plain.coef @ shares)
    assert_close(fit.predict_proba(wider), plain.predict_proba(X))
    assert_close(fit.stderr[..., 1:3], plain.stderr[..., 1:], 1e-7)
    assert np.isnan(fit.stderr[..., [0, 3, 4]]).all()
    assert fit.aic == pytest.approx(plain.aic)
    if classes == 2:
        assert_close(fit.predict_interval(wider), plain.predict_interval(X), 1e-7)
        assert_array_equal(fit.predict_interval(np.zeros((1, 5))), [[0, 1]])


def test_wide_data_of_low_rank_have_a_fit(rng):
    X, y = classification(60, 2)
    mix = rng.integers(-3, 4, (2, 100))
    with pytest.warns(sl.RankWarning, match="rank 2"):
        fit = sl.logistic(X.round() @ mix, y)
    assert_close(fit.coef, np.linalg.pinv(mix) @ sl.logistic(X.round(), y).coef, 1e-9)


def test_constant_columns_alone_give_the_null_model():
    with pytest.warns(sl.RankWarning):
        fit = sl.logistic(np.ones((8, 2)), [0, 1, 1, 1] * 2)
    assert_close(score_terms(fit)[0], [np.log(3), 0, 0])


@each_class_count
@pytest.mark.parametrize(("rows", "columns", "density"), [(500, 8, 0.3), (6000, 120, 0.05)])
def test_sparse_input_gives_the_dense_fit(rows, columns, density, classes):
    X, y = classification(rows, columns, classes, density=density)
    fit, dense = sl.logistic(X, y), sl.logistic(X.toarray(), y)
    assert_close(score_terms(fit), score_terms(dense))
    assert_close(error_terms(fit), error_terms(dense), 1e-7)
    assert_close(fit.predict_proba(X), dense.predict_proba(X.toarray()))


def test_thousands_of_sparse_dummies_give_each_group_its_share(rng):
    group = np.repeat(np.arange(2100), 5)
    wins = rng.integers(1, 5, 2100)
    y = np.tile(np.arange(5), 2100) < wins[group]
    X = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), group)))
    with pytest.warns(sl.RankWarning):
        fit = sl.logistic(X, y)
    odds = np.log(wins / (5 - wins))
    assert_close(score_terms(fit)[0], np.r_[odds.mean(), odds - odds.mean()], 1e-7)
    with pytest.raises(sl.NotAvailableError, match="no inference"):
        _ = fit.stderr


@pytest.mark.parametrize("form", ["F", "strided", "float32", "int16", "frame"])
def test_any_layout_or_dtype_gives_the_same_fit(form):
    X, y = classification(300, 4)
    X = np.round(10 * X)
    held = {
        "F": np.asfortranarray,
        "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        "frame": pd.DataFrame,
    }.get(form, lambda X: X.astype(form))(X)
    assert_close(sl.logistic(held, y), sl.logistic(X, y))


@pytest.mark.parametrize(
    "labels",
    [["no", "yes"], [False, True], [-1, 1], [0.5, 2.0], [1.0, 2.0, 7.0], list("abc"), [3, 10**12]],
)
def test_labels_of_any_type_come_back(labels):
    X, y = classification(200, 3, len(labels))
    named = np.array(labels)[y]
    plain = sl.logistic(X, y)
    for held in (
        named,
        named[::-1].copy()[::-1],
        named.tolist(),
        pd.Series(named, dtype="category"),
    ):
        fit = sl.logistic(X, held)
        assert fit.classes.tolist() == labels
        assert_array_equal(fit.coef, plain.coef)
        assert_array_equal(fit.predict(X), np.array(labels)[plain.predict(X)])


def test_class_weights_multiply_those_of_the_rows(rng):
    X, y = classification(300, 3, 3)
    labels, weights = np.array(list("abc"))[y], rng.uniform(1, 2, 300)
    expected = sl.logistic(X, y, sample_weight=weights * np.array([1, 5, 1])[y])
    for given_as in ({"b": 5}, [1, 5, 1], pd.Series({"c": 1, "b": 5, "a": 1})):
        fit = sl.logistic(X, labels, sample_weight=weights, class_weight=given_as)
        assert_close(score_terms(fit), score_terms(expected))
    even = weights * (weights.sum() / 3 / np.bincount(y, weights))[y]
    fit = sl.logistic(X, y, sample_weight=weights, class_weight="balanced")
    assert_close(error_terms(fit), error_terms(sl.logistic(X, y, sample_weight=even)))


@each_class_count
def test_predictions_follow_from_the_scores(classes, rng):
    X, y = classification(100, 3, classes)
    fit = sl.logistic(X, y)
    offset = 500 * rng.normal(size=fit.decision_function(X).shape)
    scores = X @ fit.coef.T + fit.intercept + offset
    assert_close(fit.decision_function(X, offset=offset), scores)
    chances = softmax(np.c_[0 * scores, scores] if classes == 2 else scores, axis=1)
    assert_allclose(fit.predict_proba(X, offset=offset), chances, rtol=1e-11, atol=1e-300)
    assert_array_equal(fit.predict(X, offset=offset), chances.argmax(axis=1))
    assert fit.predict_proba(X[:0]).shape == (0, classes)


@each_class_count
def test_a_far_offset_only_moves_the_intercept(classes):
    X, y = classification(200, 3, classes)
    shift = np.array([900.0] if classes == 2 else [900, -900, 0, 0])
    fit = sl.logistic(X, y, offset=np.tile(shift, (200, 1)))
    assert_close(score_terms(fit) + np.outer(shift, [1, 0, 0, 0]), score_terms(sl.logistic(X, y)))


@pytest.mark.parametrize(("classes", "multiclass"), [(2, "ovr"), (3, "ovr"), (3, "multinomial")])
def test_the_summary_names_columns_and_classes_and_survives_pickling(classes, multiclass):
    X, y = classification(200, 2, classes)
    frame = pd.DataFrame(X, columns=["age", "<b>"])
    fit = sl.logistic(frame, np.array(["<i>", "ill", "well"])[y], multiclass=multiclass)
    summary = pickle.loads(pickle.dumps(fit)).summary()
    assert summary == fit.summary()
    assert all(word in summary for word in ("age", "<b>", " z ", "ill", "AIC", "McFadden"))
    assert "<b>" not in summary._repr_html_()
    assert "<i>" not in summary._repr_html_()


def test_the_threads_change_no_bit():
    X, y = classification(30_000, 12, 3)
    fits = []
    for threads in (1, 3):
        sl.set_num_threads(threads)
        fits.append(sl.logistic(X, y))
    assert_array_equal(fits[0].coef, fits[1].coef)


def test_too_few_steps_are_reported():
    with pytest.warns(sl.ConvergenceWarning, match="2 iterations.*Raise max_iter"):
        fit = sl.logistic(*classification(200, 3), max_iter=2)
    assert not fit.converged
    assert "did not converge" in fit.summary()


@pytest.mark.parametrize("model", [sl.logistic, sl.logistic_path, sl.logistic_cv])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.zeros(80)}, "y has only 1 class"),
        ({"y": np.r_[np.nan, np.arange(79) % 2]}, "missing label in row 0"),
        ({"y": np.arange(80) / 7}, "looks like a quantity"),
        ({"y": np.arange(79) % 2}, "y has 79 rows"),
        ({"X": np.full((80, 2), np.inf)}, "X has an infinity in row 0"),
        ({"sample_weight": np.arange(80) % 2}, "no row of positive weight in class 0"),
        ({"offset": np.zeros(3)}, "offset has 3 rows"),
        ({"offset": np.zeros((80, 2))}, "offset must have one column"),
        ({"offset": np.full(80, np.nan)}, "offset has a NaN in row 0"),
        ({"class_weight": "even"}, "balanced"),
        ({"class_weight": [1, -1]}, "class_weight must be finite and above 0"),
        ({"class_weight": [1, 1, 1]}, "class_weight has 3 values"),
        ({"class_weight": {"1": 2}}, "label that y does not"),
        ({"multiclass": "auto"}, "multiclass must be"),
        ({"l1_ratio": 2}, "l1_ratio must be"),
        ({"penalty_factor": [1]}, "penalty_factor has 1 value"),
        ({"tol": -1}, "tol must be"),
    ],
)
def test_bad_input_is_named(model, change, message, rng):
    with pytest.raises(ValueError, match=message):
        model(**{"X": rng.normal(size=(80, 2)), "y": np.arange(80) % 2} | change)
