"""Other ways to the same answers. Each takes (X, y, **options) and returns coefficients."""

import functools

import numpy as np
import pytest
from scipy.linalg import lapack, solve_triangular


def moments(X, y, sample_weight=None):
    """The centred X'X and X'y, without a copy of X unless there are weights."""
    weights = np.ones(len(X), X.dtype) if sample_weight is None else sample_weight
    total = weights.sum()
    mean = weights @ X / total
    if sample_weight is not None:
        root = np.sqrt(weights)
        X, y = X * root[:, None], y * root
        return X.T @ X - total * np.outer(mean, mean), X.T @ y - (root @ y) * mean
    return X.T @ X - total * np.outer(mean, mean), X.T @ y - np.multiply.outer(mean, y.sum(axis=0))


def by_hand(X, y, alpha=0.0, sample_weight=None):
    if len(X) < X.shape[1]:
        gram = X @ X.T
        means = gram.mean(axis=0)
        gram += means.mean() - means - means[:, None] + alpha * np.eye(len(X))
        dual = np.linalg.solve(gram, y - y.mean())
        return X.T @ (dual - dual.mean())
    gram, products = moments(X, y, sample_weight)
    if alpha:
        gram += alpha * np.eye(len(gram))
    return np.linalg.solve(gram, products).T


def tls_by_hand(X, y):
    gram, products = moments(X, y)
    whole = np.block([[gram, products[:, None]], [products, len(y) * y.var()]])
    vector = np.linalg.eigh(whole)[1][:, 0]
    return -vector[:-1] / vector[-1]


def dls_by_hand(X, y):
    gram, products = moments(X, y)
    squares = len(y) * y.var()
    vector = np.linalg.eigh(gram - np.outer(products, products) / squares)[1][:, 0]
    return vector * squares / (products @ vector)


def centred(X, y, sample_weight=None):
    table = np.empty((len(X), X.shape[1] + y.size // len(y)), order="F")
    table[:, : X.shape[1]], table[:, X.shape[1] :] = X, y.reshape(len(y), -1)
    table -= np.average(table, axis=0, weights=sample_weight)
    if sample_weight is not None:
        table *= np.sqrt(sample_weight)[:, None]
    return table


def triangle(X, y, sample_weight=None):
    """By dgeqrt, which is LAPACK's fastest QR of a tall matrix."""
    table = centred(X, y, sample_weight)
    size = table.shape[1]
    return np.triu(lapack.dgeqrt(min(32, size), table, overwrite_a=True)[0][:size])


def lapack_qr(X, y, sample_weight=None):
    factor, p = triangle(X, y, sample_weight), X.shape[1]
    return solve_triangular(factor[:p, :p], factor[:p, p:]).T.reshape(*y.shape[1:], p)


def lapack_gels(X, y):
    """The usual driver, on the slower dgeqrf."""
    table = centred(X, y)
    work = int(lapack.dgels_lwork(*X.shape, 1)[0])
    return lapack.dgels(table[:, :-1], table[:, -1], lwork=work, overwrite_a=True)[1][: X.shape[1]]


def lstsq(X, y):
    return np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=None)[0]


def ridge_by_svd(X, y, alpha):
    table = triangle(X, y) if len(X) > X.shape[1] else centred(X, y)
    left, values, right = np.linalg.svd(table[:, :-1], full_matrices=False)
    return right.T @ (values / (values**2 + alpha) * (left.T @ table[:, -1]))


def tls_by_svd(X, y):
    vector = np.linalg.svd(triangle(X, y))[2][-1]
    return -vector[:-1] / vector[-1]


def dls_by_svd(X, y):
    factor = triangle(X, y)
    A, b = factor[:, :-1], factor[:, -1]
    vector = np.linalg.svd(A - np.outer(b, b @ A) / (b @ b))[2][-1]
    return vector * (b @ b) / (b @ A @ vector)


@functools.cache
def find(module, name):
    """A peer that is not installed is skipped. The cache keeps the import out of the timings."""
    return getattr(pytest.importorskip(module), name)


def estimator(package, name, **settings):
    def fit(X, y, sample_weight=None, **options):
        model = find(f"{package}.linear_model", name)
        return model(**settings, **options).fit(X, y, sample_weight=sample_weight).coef_

    return fit


def statsmodels_ols(X, y):
    model = find("statsmodels.regression.linear_model", "OLS")
    return model(y, np.column_stack([np.ones(len(y)), X])).fit(method="qr").params[1:]


def in_float64(peer):
    return lambda X, y: peer(X.astype(float), y.astype(float))
