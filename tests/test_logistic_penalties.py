"""Ridge, lasso and elastic-net logistic regression, its paths and its cross-validation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold

import snapline as sl
from reference.logistic import logistic as reference
from reference.logistic import violation
from support import HARD_DESIGNS, assert_close, classification, hard_design, score_terms

#: What the default `tol` allows a gradient to be off by.
NEAR = 1e-6
SHAPES = {
    "tall": (400, 8, None),
    "square": (90, 70, None),
    "wide": (50, 400, None),
    "sparse": (500, 600, 0.02),
}
each_shape = pytest.mark.parametrize("shape", SHAPES)
each_kind = pytest.mark.parametrize(
    ("classes", "multiclass"), [(2, "multinomial"), (3, "multinomial"), (3, "ovr")]
)


def problem(shape, classes=2, seed=0):
    rows, columns, density = SHAPES[shape]
    return classification(rows, columns, classes, seed=seed, strength=2, density=density)


@each_shape
@each_kind
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("with_options", [False, True])
def test_fits_and_paths_meet_their_conditions(
    with_options, l1_ratio, classes, multiclass, shape, rng
):
    X, y = problem(shape, classes)
    options = {}
    if with_options:
        options = {
            "sample_weight": rng.uniform(0.1, 2, len(y)) * (np.arange(len(y)) % 9 < 8),
            "offset": rng.normal(size=len(y) if classes == 2 else (len(y), classes)),
            "penalty_factor": rng.uniform(0.5, 2, X.shape[1]),
            "fit_intercept": l1_ratio != 0.5,
        }
    model = {"l1_ratio": l1_ratio, "multiclass": multiclass} | options
    path = sl.logistic_path(X, y, alphas=12, **model)
    fit = sl.logistic(X, y, alpha=path.alphas[-2], **model)
    assert max(violation(each, X, y, **options) for each in (*path, fit)) < NEAR
    assert fit.deviance == pytest.approx(path.deviances[-2], 1e-5)
    if l1_ratio > 0:
        assert path.df[0] == 0
        assert sl.logistic(X, y, alpha=0.999 * path.alphas[0], **model).coef.any()


@each_shape
@each_kind
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_unpenalised_columns_start_a_path(l1_ratio, classes, multiclass, shape):
    X, y = problem(shape, classes)
    factors = (np.arange(X.shape[1]) != 1).astype(float)
    if sparse.issparse(X):
        X = sparse.hstack([X[:, :1], X[:, :40].sum(axis=1)[:, None], X[:, 2:]], "csr")
    options = {"l1_ratio": l1_ratio, "multiclass": multiclass, "penalty_factor": factors}
    path = sl.logistic_path(X, y, alphas=6, eps=0.02, **options)
    assert max(violation(fit, X, y, penalty_factor=factors) for fit in path) < NEAR
    if l1_ratio > 0:
        alone = sl.logistic(X[:, [1]], y, multiclass=multiclass)
        assert_close(path[0].coef, alone.coef * (1 - factors), 1e-8)
        assert path.df[0] == alone.coef.size


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("rows", "columns"), [(300, 6), (40, 70), (13_000, 7), (900, 120)])
def test_ridge_matches_the_reference(rows, columns, classes):
    X, y = classification(rows, columns, classes)
    assert_close(score_terms(sl.logistic(X, y, alpha=0.01)), reference(X, y, 0.01)[0], 1e-5)


def test_alpha_is_one_over_c_n():
    X, y = classification(200, 5, 3)
    other = LogisticRegression(C=0.3, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_close(sl.logistic(X, y, alpha=1 / 60).predict_proba(X), other.predict_proba(X), 1e-7)


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@pytest.mark.parametrize(("rows", "columns"), [(300, 12), (60, 80)])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("classes", [2, 4])
def test_hard_designs_converge(classes, l1_ratio, rows, columns, kind, rng):
    X = hard_design(kind, rows, columns, rng)
    y = (X[:, 1].argsort().argsort() * classes // rows + (rng.uniform(size=rows) < 0.4)) % classes
    path = sl.logistic_path(X, y, l1_ratio=l1_ratio, alphas=8, eps=1e-4)
    fit = sl.logistic(X, y, l1_ratio=l1_ratio, alpha=1e-3)
    assert max(violation(each, X, y) for each in (*path, fit)) < NEAR


@pytest.mark.parametrize("classes", [2, 3])
def test_a_slight_ridge_still_shares_between_dependent_columns(classes):
    X, y = classification(300, 2, classes)
    fit = sl.logistic(1e9 * np.c_[X, 2 * X[:, 0]], y, alpha=1.0)
    assert_close(1e9 * fit.coef, sl.logistic(X, y).coef @ [[0.2, 0, 0.4], [0, 1, 0]], 1e-6)


@pytest.mark.parametrize("alpha", [1e-6, 1e-14])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_any_penalty_gives_separated_classes_a_fit(alpha, l1_ratio):
    slope = sl.logistic([-1, 1], [0, 1], alpha=alpha, l1_ratio=l1_ratio).coef[0]
    assert 1 / (1 + np.exp(slope)) == pytest.approx(alpha * slope ** (1 - l1_ratio), 1e-6, 0)


@pytest.mark.parametrize("held", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("far", [1e9, 1e20])
@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize(("rows", "columns"), [(30, 80), (60, 200), (100, 30), (300, 100)])
def test_a_far_row_on_its_own_side_changes_nothing(rows, columns, l1_ratio, far, held, rng):
    X = rng.normal(size=(rows, columns))
    y = np.r_[True, 2 * X[1:, 0] > rng.logistic(size=rows - 1)]
    plain = sl.logistic(X[1:], y[1:], alpha=0.02 * rows / (rows - 1), l1_ratio=l1_ratio)
    X[0, 0] = far
    assert_close(sl.logistic(held(X), y, alpha=0.02, l1_ratio=l1_ratio), plain, 1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_offsets_that_leave_most_rows_no_curvature(classes, rng):
    for _ in range(20):
        X, y = classification(100, 8, classes, seed=rng, density=0.05)
        offset = 50 * rng.normal(size=100 if classes == 2 else (100, classes))
        path = sl.logistic_path(X, y, offset=offset, alphas=4, eps=0.1)
        assert max(violation(fit, X, y, offset=offset) for fit in path) < NEAR


def test_a_lasso_with_many_minimisers_stops_at_one(rng):
    X, y = rng.normal(size=(300, 60)) * (rng.random((300, 60)) < 0.05), rng.integers(4, size=300)
    for held in (X, sparse.csr_array(X)):
        assert violation(sl.logistic(held, y, alpha=1e-5, l1_ratio=1, max_iter=100), X, y) < NEAR


def test_a_tolerance_of_zero_stops_at_rounding():
    X, y = classification(90, 4)
    assert violation(sl.logistic_path(X, y, alphas=3, tol=0, max_iter=100)[2], X, y) < 1e-13


def test_a_vanishing_gradient():
    X = 1e-170 * np.arange(1.0, 5)[:, None]
    assert_allclose(sl.logistic(X, [0, 1, 0, 1], alpha=0.25).predict_proba(X), 0.5)


@given(st.sampled_from(list(SHAPES)), st.sampled_from([0, 0.5]), st.integers(0, 2**32))
def test_standardized_fits_ignore_units_and_repeat_weighted_rows(shape, l1_ratio, seed):
    X, y = problem(shape, seed=seed)
    rng = np.random.default_rng(seed)
    units, counts = 10 ** rng.uniform(-8, 8, X.shape[1]), rng.integers(1, 3, len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    options = {"alpha": 0.05, "l1_ratio": l1_ratio, "standardize": True}
    fit = sl.logistic(X * units, y, sample_weight=counts, **options)
    assert_close(fit.coef * units, sl.logistic(X[rows], y[rows], **options).coef, 1e-4)


@pytest.mark.parametrize("name", ["leukemia", "colon"])
def test_paths_on_genes(name, real_data):
    X, y = real_data(name)
    path = sl.logistic_path(X, y)
    assert max(violation(path[i], X, y) for i in (1, 30, 60, 99)) < NEAR
    assert (path[-1].predict(X) == y).all()


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_the_polarity_of_sentences(l1_ratio, real_data):
    X, y = real_data("polarity")
    X = X.astype(float)
    fit = sl.logistic(X[::2], y[::2], alpha=2 / len(y), l1_ratio=l1_ratio)
    pull = X[::2].T @ (y[::2] - fit.predict_proba(X[::2])[:, 1])
    expected = (
        np.where(fit.coef == 0, pull.clip(-1, 1), np.sign(fit.coef)) if l1_ratio else fit.coef
    )
    assert_allclose(pull, expected, atol=2e-4)
    assert (fit.predict(X[1::2]) == y[1::2]).mean() > 0.71


@each_kind
def test_a_path_predicts_as_its_fits_do_after_pickling(classes, multiclass, rng):
    X, y = classification(80, 6, classes)
    frame, labels = pd.DataFrame(X, columns=list("uvwxyz")), np.array(list("abc"))[y]
    path = sl.logistic_path(frame, labels, alphas=[0.01, 0.1, 0, 0.03], multiclass=multiclass)
    path = pickle.loads(pickle.dumps(path))
    assert_array_equal(path.alphas, [0.1, 0.03, 0.01, 0])
    assert_array_equal(path.coefs, [fit.coef for fit in path])
    assert_array_equal(path.sparse_coefs.toarray(), path.coefs.reshape(-1, 6))
    assert_array_equal(path.df, [np.count_nonzero(fit.coef) for fit in path])
    assert_close(path[3].coef, sl.logistic(X, y, multiclass=multiclass).coef)
    offset = rng.normal(size=path[0].decision_function(X).shape)
    for method in ("decision_function", "predict_proba"):
        each = [getattr(fit, method)(X, offset=offset) for fit in path]
        assert_close(getattr(path, method)(frame.iloc[:, ::-1], offset=offset), np.stack(each, 1))
    assert_array_equal(path.predict(X)[:, 2], path[2].predict(X))


def test_a_penalised_fit_refuses_inference_by_name():
    fit = sl.logistic(*classification(50, 2), alpha=0.1)
    for name in ("stderr", "aic", "lr_pvalue"):
        with pytest.raises(sl.NotAvailableError, match="without a penalty"):
            getattr(fit, name)


@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_too_few_steps_are_reported_along_a_path(shape):
    with pytest.warns(sl.ConvergenceWarning, match="of 5 alphas.*Raise max_iter"):
        path = sl.logistic_path(*problem(shape), alphas=5, max_iter=1)
    assert len(path) == 5
    assert not path[-1].converged


@each_kind
@pytest.mark.parametrize("shape", ["tall", "wide", "sparse"])
def test_cross_validation_is_refitting_on_stratified_folds(shape, classes, multiclass, rng):
    X, y = problem(shape, classes)
    y, weights = classes - 1 - y, rng.uniform(0.5, 2, len(y))
    offset = rng.normal(size=len(y) if classes == 2 else (len(y), classes))
    options = {"multiclass": multiclass, "standardize": True, "l1_ratio": 0.9}
    fit = sl.logistic_cv(
        X,
        y,
        alphas=5,
        eps=0.05,
        cv=4,
        random_state=3,
        sample_weight=weights,
        offset=offset,
        **options,
    )
    errors = []
    for train, test in StratifiedKFold(4, shuffle=True, random_state=3).split(X, y):
        own = options | {"sample_weight": weights[train], "offset": offset[train]}
        path = sl.logistic_path(X[train], y[train], alphas=fit.alphas, **own)
        chances = path.predict_proba(X[test], offset=offset[test]).swapaxes(0, 1)
        losses = -np.log(chances[:, np.arange(len(test)), y[test]])
        errors.append(np.average(losses, axis=1, weights=weights[test]))
    assert_allclose(fit.cv_mean, np.mean(errors, axis=0), 1e-4)
    assert_allclose(fit.cv_se, np.std(errors, axis=0, ddof=1) / 2, 1e-3)
    assert fit.alpha == fit.alphas[fit.cv_mean.argmin()]
    assert_array_equal(fit.coef, fit.path[int(fit.cv_mean.argmin())].coef)


def test_cross_validation_takes_ratios_rules_and_splitters():
    X, y = classification(200, 30)
    labels, groups = np.array(["no", "yes"])[y], np.arange(200) % 7
    fit = sl.logistic_cv(
        X, labels, l1_ratio=[0, 1], alphas=20, cv=GroupKFold(3), groups=groups, rule="1se"
    )
    assert fit.cv_mean_by_ratio.shape == (2, 20)
    assert fit.l1_ratio == fit.l1_ratios[fit.cv_mean_by_ratio.min(axis=1).argmin()]
    assert fit.alpha == fit.alpha_1se > fit.alpha_min
    assert set(pickle.loads(pickle.dumps(fit)).path.predict(X).ravel()) == {"no", "yes"}


def test_a_class_that_a_fold_cannot_train_on_is_named():
    X, y = classification(60, 2)
    with pytest.raises(ValueError, match=r"class 2, .* training rows of fold"):
        sl.logistic_cv(X, np.r_[2, y[1:]])
