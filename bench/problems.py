"""The data that the benchmarks fit. Each function returns a row-major X and its y."""

import os
from pathlib import Path

import numpy as np
import pytest


def correlated(rows, columns, dtype=np.float64, targets=None):
    """AR(1) columns of correlation 0.5 with non-zero means, at a signal-to-noise ratio of 3."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((columns, rows))
    for j in range(1, columns):
        X[j] = 0.5 * X[j - 1] + np.sqrt(0.75) * X[j]
    X = np.ascontiguousarray(X.T) + rng.uniform(-3, 3, columns)
    signal = X @ rng.standard_normal((columns, targets) if targets else columns)
    y = signal + rng.standard_normal(signal.shape) * signal.std(axis=0) / np.sqrt(3)
    return X.astype(dtype), y.astype(dtype)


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
        return np.ascontiguousarray(arrays["X"], float), arrays["y"].astype(float)
