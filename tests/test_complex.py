import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import snapline as sl
from support import assert_close, each_model


def complex_regression(rows, columns):
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    X = normal(rows, columns) + 3 * normal(columns)
    return X, 2 - 1j + X @ normal(columns) + 0.2 * normal(rows)


def weakest(matrix):
    return np.linalg.svd(matrix)[2][-1].conj()


def dls_reference(A, b):
    vector = weakest(A - np.outer(b, b.conj() @ A) / np.vdot(b, b))
    return vector * np.vdot(b, b) / np.vdot(b, A @ vector)


REFERENCES = {
    sl.ols: lambda A, b: np.linalg.lstsq(A, b, rcond=1e-11)[0],
    sl.ridge: lambda A, b: np.linalg.solve(A.conj().T @ A + np.eye(A.shape[1]), A.conj().T @ b),
    sl.tls: lambda A, b: -weakest(np.c_[A, b])[:-1] / weakest(np.c_[A, b])[-1],
    sl.dls: dls_reference,
}


def expected_terms(model, X, y, weights=None, fit_intercept=True):
    table = np.c_[X, y]
    means = np.average(table, axis=0, weights=weights) * fit_intercept
    table = (table - means) * np.sqrt(np.ones(len(y)) if weights is None else weights)[:, None]
    coef = REFERENCES[model](table[:, :-1], table[:, -1])
    return np.r_[means[-1] - means[:-1] @ coef, coef]


@pytest.mark.parametrize("model", REFERENCES)
@pytest.mark.parametrize("shape", [(30, 1), (500, 6), (12, 9)], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_each_model_against_complex_algebra(model, shape, weighted, fit_intercept, rng):
    X, y = complex_regression(*shape)
    weights = rng.uniform(0.2, 2, len(y)) if weighted else None
    fit = model(X, y, sample_weight=weights, fit_intercept=fit_intercept)
    assert_close(fit, expected_terms(model, X, y, weights, fit_intercept))
    assert_close(fit.predict(X), X @ fit.coef + fit.intercept, 1e-13)
    squares = np.abs([y - fit.predict(X), y - fit_intercept * np.average(y, weights=weights)]) ** 2
    rss, tss = squares @ (weights if weighted else np.ones(len(y)))
    assert_allclose([fit.rss, fit.r2, fit.n_samples], [rss, 1 - rss / tss, len(y)], rtol=1e-9)
    assert_close(pickle.loads(pickle.dumps(fit)), fit, 0)


@each_model("ols", "ridge", "tls", "dls")
def test_any_layout_and_either_part_alone(model):
    X, y = complex_regression(40, 3)
    fit = model(X, y)
    assert_close(model(np.asfortranarray(X), y[::-1].copy()[::-1]), fit, 0)
    assert_close(model(pd.DataFrame(X), y.tolist()), fit, 0)
    assert_close(model(X.astype("c8"), y.astype("c8")), fit, 1e-5)
    assert_close(model(X.real + 0j, y.real), model(X.real, y.real), 1e-12)
    assert_close(model(X.real, 1j * y.real).coef, 1j * model(X.real, y.real).coef, 1e-12)


@pytest.mark.parametrize("method", ["auto", "qr", "svd"])
def test_units_offsets_and_several_targets(method):
    X, y = complex_regression(60, 3)
    X, units = np.round(10 * X), np.array([1e-100, 1j, 1e100])
    fit = sl.ols((X + 1e9j) * 2.0 ** np.array([-300, 0, 300]), np.c_[y, y.conj()], method=method)
    expected = [expected_terms(sl.ols, X, target)[1:] for target in (y, y.conj())]
    assert_close(fit.coef * 2.0 ** np.array([-300, 0, 300]), expected, 1e-12)
    assert_close(sl.ols(X * units, y, method=method).coef * units, expected[0], 1e-12)
    assert fit.predict(X).shape == (60, 2)


@pytest.mark.parametrize("dtype", ["c16", "c8"])
def test_dependent_columns_get_the_least_norm_and_are_named(dtype):
    X, y = complex_regression(200, 4)
    X += 100
    X[:, 3] = (0.3 - 0.7j) * X[:, 1]
    with pytest.warns(sl.RankWarning, match="4 columns but rank 3: columns 1 and 3 are"):
        fit = sl.ols(X.astype(dtype), y)
    assert fit.rank == 3
    assert_close(fit.coef, expected_terms(sl.ols, X, y)[1:], 1e-9 if dtype == "c16" else 1e-4)
    with pytest.raises(sl.NoSolutionError, match="columns 1 and 3 are"):
        sl.tls(X.astype(dtype), y)


def test_wide_data():
    X, y = complex_regression(10, 30)
    assert_close(sl.ridge(X, y), expected_terms(sl.ridge, X, y))
    with pytest.warns(sl.RankWarning, match="30 columns but rank 9"):
        assert_close(sl.ols(X, y), expected_terms(sl.ols, X, y))
    with pytest.raises(sl.NoSolutionError, match="needs at least 31 rows"):
        sl.dls(X, y)


def test_corrections_with_noise_scales_and_exact_columns():
    X, y = complex_regression(50, 3)
    scales = np.array([0.5, 2, 1, 3])
    fit = sl.tls(X, y, noise_scale=scales)
    plain = sl.tls(X / scales[:3], y / 3)
    assert_close(fit.coef * scales[:3] / 3, plain.coef)
    of_x, of_y = fit.corrections(X, y)
    assert_close(fit.predict(X + of_x), y + of_y, 1e-13)
    assert np.linalg.norm(np.c_[of_x, of_y] / scales) == pytest.approx(plain.correction_norm)
    assert_close(sl.tls(X, y, exact_columns=[0, 1, 2]), sl.ols(X, y))


X, Y = complex_regression(10, 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: sl.ols(np.r_[X, [[0, 0, complex(0, np.nan)]]], np.r_[Y, 0]),
            ValueError,
            "NaN in row 10, column 2",
        ),
        (lambda: sl.ols(X, np.r_[Y[1:], np.inf]), ValueError, r"y has an infinity in row 9\."),
        (lambda: sl.ols(X, Y).predict(X[:, :2]), ValueError, "X has 2 columns, but the fit has 3"),
        (lambda: sl.ols(X, Y, cov="HC1"), ValueError, "cov is not available for complex"),
        (lambda: sl.ridge(X, Y, positive=True), ValueError, "positive is not available"),
        (lambda: sl.tls(X, Y).stderr, ValueError, "no inference"),
        (lambda: sl.ridge(X, Y).df, ValueError, "complex data"),
        (lambda: sl.ols(sparse.csr_array(X), Y), TypeError, "must be dense"),
        (lambda: sl.ols(X, Y, sample_weight=Y), TypeError, "sample_weight must hold real"),
        (
            lambda: sl.lasso(X, Y),
            TypeError,
            "X must hold real numbers, but its dtype is complex128",
        ),
        (lambda: sl.elastic_net(X, Y), TypeError, "X must hold real numbers"),
        (lambda: sl.ols(X.real, Y.real).predict(X), TypeError, "X must hold real numbers"),
    ],
)
def test_what_cannot_be_done_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
