"""The data that the benchmarks fit. Each function returns a row-major X and its y."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse


def correlated(rows, columns, dtype=np.float64, targets=None, correlation=0.5, true_columns=None):
    """AR(1) columns with non-zero means, at a signal-to-noise ratio of 3."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((columns, rows))
    for j in range(1, columns):
        X[j] = correlation * X[j - 1] + np.sqrt(1 - correlation**2) * X[j]
    X = np.ascontiguousarray(X.T) + rng.uniform(-3, 3, columns)
    coef = rng.standard_normal((columns, targets) if targets else columns)
    if true_columns:
        coef[rng.permutation(columns)[true_columns:]] = 0
    return X.astype(dtype), with_noise(X @ coef, rng).astype(dtype)


def labelled(rows, columns, classes):
    """The same columns, with means that differ a little between the classes."""
    rng = np.random.default_rng(1)
    labels = rng.integers(classes, size=rows)
    return correlated(rows, columns)[0] + rng.normal(0, 0.3, (classes, columns))[labels], labels


def drawn(rows, columns, classes, true_columns=None):
    """The same columns, with labels from a logistic model of that signal-to-noise ratio."""
    X, rng = correlated(rows, columns)[0], np.random.default_rng(1)
    coef = rng.standard_normal((columns, classes))
    if true_columns:
        coef[rng.permutation(columns)[true_columns:]] = 0
    signal, noise = X @ coef, rng.gumbel(size=(rows, classes))
    signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    return X, (np.sqrt(3) * noise.std() * signal + noise).argmax(axis=1)


def scattered(rows, columns, density, true_columns):
    """A sparse X with normal values in random places."""
    rng = np.random.default_rng(0)
    X = sparse.random(rows, columns, density, "csr", random_state=rng, data_rvs=rng.standard_normal)
    return X, with_noise(X[:, :true_columns] @ rng.standard_normal(true_columns), rng)


def with_noise(signal, rng):
    return signal + rng.standard_normal(signal.shape) * signal.std(axis=0) / np.sqrt(3)


def ill_conditioned(rows, columns, condition):
    """Singular values that fall evenly to 1 / condition, along no column's axis."""
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.standard_normal((columns, columns)))[0]
    X = rng.standard_normal((rows, columns)) * np.geomspace(1, 1 / condition, columns) @ rotation
    y = X @ rng.standard_normal(columns) + rng.standard_normal(rows) / condition
    return X + 1, y


def real(name):
    folder = os.environ.get("SNAPLINE_DATA")
    if not folder:
        pytest.skip("SNAPLINE_DATA does not name the folder of reference data")
    with np.load(Path(folder) / "real" / f"{name}.npz") as arrays:
        y = arrays["y"].astype(float)
        if "X" in arrays:
            return np.ascontiguousarray(arrays["X"], float), y
        parts = arrays["data"].astype(float), arrays["indices"], arrays["indptr"]
        return sparse.csr_matrix(parts, shape=arrays["shape"]), y
