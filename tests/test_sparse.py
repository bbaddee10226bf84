import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import reference
import snapline as sl
from optimality import assert_optimal, relative_gap
from support import (
    PENALISED,
    assert_close,
    assert_each_close,
    each_model,
    regression,
    sparse_regression,
)


@each_model()
@pytest.mark.parametrize("density", [0.05, 0.5])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_sparse_and_dense_give_the_same_fit(model, density, fit_intercept, rng):
    X, y = sparse_regression(700, 14, density)
    X, y = 10 * X, 10 * y
    for weights in (None, rng.integers(3, size=700)):
        options = {"fit_intercept": fit_intercept, "sample_weight": weights}
        fit, expected = model(X, y, **options), model(X.toarray(), y, **options)
        assert_close(fit, expected)
        assert fit.rss == pytest.approx(expected.rss, rel=1e-10)
        assert_close(fit.predict(X), fit.predict(X.toarray()), 1e-13)


@each_model(*PENALISED)
@pytest.mark.parametrize("standardize", [False, True])
def test_so_they_do_on_wide_data_with_awkward_columns(model, standardize, rng):
    X, y = sparse_regression(50, 300, 0.1)
    X = 10 * X.toarray()
    X[:, 20] = 1.7e9 + 3 * (y - y.mean()).round(3) + rng.normal(size=50)
    X[:, 21] = 0.1
    X[:, 22] = 0
    weights = np.r_[0, rng.uniform(0.5, 2, 49)]
    X[0, :30] = 1e300
    options = {"standardize": standardize, "sample_weight": weights}
    fit, expected = (model(form, np.c_[y, -y], **options) for form in (sparse.csc_array(X), X))
    assert_close(fit.coef, expected.coef)
    assert fit.coef[0, 20] != 0 == fit.coef[0, 21]


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32, np.longdouble])
def test_every_format_and_dtype(form, kind, dtype, rng):
    X, y = (
        (rng.integers(5, size=(30, 4)) * (rng.random((30, 4)) < 0.4)).astype(dtype),
        rng.random(30),
    )
    matrix = kind(X).asformat(form)
    fit = sl.ols(matrix, y)
    assert_close(fit, reference.ols(X, y))
    assert_close(fit.predict(matrix), X.astype(float) @ fit.coef + fit.intercept)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_unsorted_repeated_and_zero_entries_are_read_and_left_as_they_are(kind, index_type, rng):
    X = kind((30, 30))
    X.indptr = np.arange(0, 601, 20, dtype=index_type)
    X.indices = rng.integers(30, size=600, dtype=index_type)
    X.data = rng.integers(-2, 3, size=600).astype(float)
    for part in (X.indptr, X.indices, X.data):
        part.flags.writeable = False
    y = rng.normal(size=30)
    assert_close(sl.ridge(X, y), reference.ridge(X.toarray(), y, alpha=1))
    path = sl.lasso_path(X, y, eps=0.05)
    assert_close(path.predict(X), X.toarray() @ path.coefs.T + path.intercepts)


def test_columns_of_very_different_scales_are_solved_exactly(rng):
    X = (
        rng.integers(9, size=(200, 5))
        * (rng.random((200, 5)) < 0.1)
        * 2.0 ** np.r_[-700, -9, 0, 20, 700]
    )
    coef = 2.0 ** np.r_[700, 9, 0, -20, -700]
    assert_each_close(sl.ols(sparse.csr_array(X), 3 + X @ coef), np.r_[3, coef])


def test_one_hot_columns_give_the_fit_of_least_norm(rng):
    X = np.hstack([np.eye(12)[rng.integers(12, size=400)] for _ in range(3)])
    y = rng.normal(size=400)
    with pytest.warns(sl.RankWarning, match="36 columns but rank 33"):
        assert_close(sl.ols(sparse.csr_array(X), y), reference.ols(X, y))
    for fit in sl.lasso_path(sparse.csr_array(X), y, alphas=20, eps=1e-6):
        assert_optimal(fit, X, y)


@pytest.mark.parametrize("difference", [0, 1e-10, 1e-5])
@pytest.mark.parametrize("alpha", [0, 1e-13])
def test_nearly_dependent_columns_are_told_from_dependent_ones(difference, alpha, rng):
    X, y = sparse_regression(500, 60, 0.05)
    X = X.toarray()
    X[:, 7] = (X[:, 2] - 3 * X[:, 50]) * (1 + difference * rng.normal(size=500))
    X[:, 9], X[:, 55] = 0, 1000 * X[:, 20]
    options = {"alpha": alpha, "sample_weight": rng.uniform(0.5, 2, 500)}
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit, expected = (sl.ridge(form, y, **options) for form in (sparse.csr_array(X), X))
    assert len({str(warning.message) for warning in caught}) == (alpha == 0)
    assert_close(fit, expected)


def test_a_sparse_pandas_frame_stays_sparse(rng):
    frame = pd.get_dummies(np.arange(3000) % 2100, prefix="g", sparse=True)
    frame["g_x"] = pd.arrays.SparseArray(rng.random(3000).round(1), fill_value=0)
    y = rng.normal(size=3000)
    fit = sl.ridge(frame, y)
    assert (fit.method, fit.feature_names) == ("conjugate_gradients", tuple(frame.columns))
    assert_close(fit.predict(frame.iloc[:, ::-1]), frame.to_numpy(float) @ fit.coef + fit.intercept)
    with pytest.raises(ValueError, match="NaN in row 1"):
        sl.ols(pd.DataFrame({"a": pd.arrays.SparseArray([1, np.nan, 2])}), [1, 2, 3])


def test_an_unpenalised_column_that_fits_nearly_all_does_not_blur_the_rest(rng):
    X, y = sparse_regression(1500, 900, 0.005)
    column = rng.normal(size=(1500, 1))
    X, options = sparse.hstack([column, X]), {"penalty_factor": np.r_[0, np.ones(900)]}
    path = sl.lasso_path(X.toarray(), y, alphas=3, **options)
    fit = sl.lasso(X, y + 1000 * column[:, 0], alpha=path.alphas[-1], **options)
    assert_close(fit.coef[1:], path.coefs[-1, 1:], 1e-6)
    assert sl.lasso_cv(X, y, alphas=3, eps=0.5, **options).path.df[0] == 1


def test_a_matrix_without_entries():
    fit = sl.lasso_cv(sparse.csr_array((10, 5000)), np.arange(10))
    assert (fit.coef.any(), fit.intercept) == (False, 4.5)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.2])
@pytest.mark.parametrize("shape", [(1500, 900, 0.005), (500, 2500, 0.01)], ids=["tall", "wide"])
@pytest.mark.parametrize("option", ["plain", "positive", "standardize", "weights", "factors"])
def test_a_large_support_matches_the_dense_path(l1_ratio, shape, option, rng):
    X, y = sparse_regression(*shape)
    options = {
        "plain": {"fit_intercept": False},
        "positive": {"positive": True},
        "standardize": {"standardize": True},
        "weights": {"sample_weight": rng.uniform(0.2, 2, shape[0])},
        "factors": {"penalty_factor": np.r_[np.zeros(15), rng.uniform(1, 2, shape[1] - 15)]},
    }[option] | {"l1_ratio": l1_ratio}
    path = sl.elastic_net_path(X, y, alphas=27, **options)
    expected = sl.elastic_net_path(X.toarray(), y, alphas=27, **options)
    assert path.converged
    assert path.df[-1] > 256
    assert_close(path.alphas, expected.alphas)
    assert_close(path.predict(X), expected.predict(X), 1e-6)
    single = sl.elastic_net(X, y, alpha=path.alphas[-3], **options)
    assert_close(single.predict(X), expected[-3].predict(X), 1e-6)


def test_sweeps_hand_collinear_columns_over_to_exact_steps(rng):
    base, _ = sparse_regression(900, 200, 0.02)
    X = sparse.hstack([base.multiply(1 + 1e-4 * rng.normal(size=base.shape)) for _ in range(3)])
    y = rng.normal(size=900)
    fit = sl.lasso(X, y, alpha=1e-10)
    assert np.count_nonzero(fit.coef) > 500
    assert_optimal(fit, X, y)


@pytest.mark.parametrize("name", ["we8there", "polarity"])
def test_text_is_certified_at_every_alpha(name, real_data):
    X, y = real_data(name)
    path = sl.lasso_path(X, y)
    assert path.converged
    assert max(relative_gap(fit, X.astype(float), y.astype(float)) for fit in path) < 1e-8


def test_a_sparse_path_cut_short_says_so():
    X, y = sparse_regression(1500, 6000, 0.003)
    with pytest.warns(sl.ConvergenceWarning, match="Raise max_iter"):
        path = sl.lasso_path(X, y, alphas=20, max_iter=12)
    assert path.duality_gaps[-1] / (y.var() / 2) == pytest.approx(relative_gap(path[-1], X, y))


def test_an_identity_of_a_million_columns():
    y = np.r_[5.0, -3, np.zeros(10**6 - 2)]
    fit = sl.lasso(sparse.identity(10**6, format="csr"), y, alpha=1e-6, fit_intercept=False)
    assert_close(fit.coef, np.r_[4, -2, y[2:]])


@pytest.fixture(scope="module")
def many_columns():
    X, y = sparse_regression(3500, 2100, 0.004)
    return X @ sparse.diags(10 ** np.random.default_rng(0).uniform(-2, 2, 2100)), y


@pytest.mark.parametrize(
    "options", [{}, {"alpha": 1e-3}, {"alpha": 2, "standardize": True}, {"positive": True}], ids=str
)
def test_least_squares_and_ridge_on_many_columns(options, many_columns):
    X, y = many_columns
    model = sl.ridge if "alpha" in options else sl.ols
    fit, expected = model(X, y, **options), model(X.toarray(), y, **options)
    assert fit.converged
    assert fit.n_iter > 0
    norms = np.sqrt(X.power(2).sum(axis=0))
    assert_close(fit.coef * norms, expected.coef * norms, 1e-9)
    assert fit.rss == pytest.approx(expected.rss, rel=1e-9)


def test_dependent_ones_among_many_are_named_and_share_by_least_norm(many_columns):
    X, y = many_columns
    whole = sl.ols(X, y)
    assert (whole.rank, whole.method) == (2100, "conjugate_gradients")
    with pytest.warns(sl.RankWarning, match="a lower rank: columns 0 and 2100 are"):
        fit = sl.ols(sparse.hstack([X, 2 * X[:, [0]]]), y)
    assert fit.rank is None
    assert_close(fit.coef[[0, -1]], whole.coef[0] * np.array([0.2, 0.4]), 1e-9)


@pytest.mark.parametrize("rows", [40, 400])
@pytest.mark.parametrize("alpha", [0, 1e-12, 1])
def test_wide_least_squares_and_ridge(rows, alpha, rng):
    X, y = sparse_regression(rows, 2500, 0.03)
    X = X @ sparse.diags(10 ** rng.uniform(-1, 1, 2500))
    with warnings.catch_warnings(action="ignore", category=sl.RankWarning):
        fit = sl.ridge(X, y, alpha=alpha)
    solve = reference.ols if alpha < 1 else lambda *data: reference.ridge(*data, alpha=1)
    assert_close(fit.coef, solve(X.toarray(), y)[1:], 1e-8)


def test_a_penalty_that_dwarfs_many_columns_still_gives_small_coefficients(many_columns):
    X, y = many_columns
    assert_close(sl.ridge(X, y, alpha=1e40).coef, X.T @ (y - y.mean()) / 1e40)


def test_conjugate_gradients_that_stop_short_say_so(many_columns):
    with pytest.warns(sl.ConvergenceWarning, match="Raise max_iter"):
        fit = sl.ridge(*many_columns, max_iter=3)
    assert (fit.converged, fit.n_iter) == (False, 3)


def test_what_cannot_take_many_columns_refuses_by_name(many_columns):
    for model, name in [(sl.tls, "tls"), (sl.dls, "dls")]:
        with pytest.raises(ValueError, match=f"2100 columns, but {name} takes at most 2000"):
            model(*many_columns)
    with pytest.raises(ValueError, match='method="svd" takes at most 2000'):
        sl.ridge(*many_columns, method="svd")


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("part", "place", "value", "message"),
    [
        ("data", -1, np.nan, "X has a NaN in row 9, column 2"),
        ("data", 0, np.inf, "X has an infinity in row 0, column 0"),
        ("indices", 4, 10**6, "malformed.*the index 1"),
        ("indices", 4, -1, "malformed.*the index -1"),
        ("indptr", 1, 29, "malformed.*must ascend"),
        ("indptr", -1, 31, "malformed.*must ascend"),
    ],
)
def test_bad_entries(kind, part, place, value, message):
    dense, y = regression(10, 3)
    X = kind(dense)
    getattr(X, part)[place] = value
    calls = [sl.ols(dense, y).predict, sl.lasso_path(dense, y).predict, lambda X: sl.lasso(X, y)]
    for call in calls:
        with pytest.raises(ValueError, match=message):
            call(X)
