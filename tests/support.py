"""Data and assertions that the tests share."""

import os
import subprocess
import sys
import textwrap
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import reference
import snapline as sl

#: Each model, at settings that leave some coefficients non-zero, and its reference.
MODELS = {
    "ols": (sl.ols, reference.ols),
    "ridge": (partial(sl.ridge, alpha=3.0), partial(reference.ridge, alpha=3.0)),
    "lasso": (partial(sl.lasso, alpha=0.1), partial(reference.elastic_net, alpha=0.1)),
    "elastic_net": (
        partial(sl.elastic_net, alpha=0.1, l1_ratio=0.4),
        partial(reference.elastic_net, alpha=0.1, l1_ratio=0.4),
    ),
    "bridge": (partial(sl.bridge, alpha=0.1, q=1.5), partial(reference.bridge, alpha=0.1, q=1.5)),
    "best_subset": (
        partial(sl.best_subset, alpha=0.01, max_size=2),
        partial(reference.best_subset, alpha=0.01, max_size=2),
    ),
    "tls": (sl.tls, reference.tls),
    "dls": (sl.dls, reference.dls),
}
PENALISED = ("ridge", "lasso", "elastic_net")


def each_model(*names):
    names = names or tuple(MODELS)
    return pytest.mark.parametrize("model", [MODELS[name][0] for name in names], ids=names)


#: Every function that takes X and y, with options under which all the columns matter.
REGRESSIONS = {name: model for name, (model, _) in MODELS.items()} | {
    "tikhonov": lambda *data, **options: sl.tikhonov(*data, L=[[1, -1, 0]], **options),
    "bayesian_ridge": sl.bayesian_ridge,
    "ridge_cv": partial(sl.ridge_cv, cv=3),
    "ridge_path": partial(sl.ridge_path, alphas=4),
    "lasso_path": partial(sl.lasso_path, alphas=4),
    "lasso_cv": partial(sl.lasso_cv, alphas=4),
    "elastic_net_path": partial(sl.elastic_net_path, alphas=4),
    "elastic_net_cv": partial(sl.elastic_net_cv, alphas=4),
}
CLASSIFIERS = {
    "logistic": sl.logistic,
    "logistic_path": partial(sl.logistic_path, alphas=4),
    "logistic_cv": partial(sl.logistic_cv, alphas=4),
    "lda": sl.lda,
    "online": lambda *data, **options: (
        sl.OnlineLogistic([False, True]).update(*data, **options).result()
    ),
}
#: The tables of each library, from a dict of lists or arrays.
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}

each_library = pytest.mark.parametrize("table", LIBRARIES.values(), ids=LIBRARIES)
each_function = pytest.mark.parametrize(
    ("model", "classifies"),
    [(model, name in CLASSIFIERS) for name, model in (REGRESSIONS | CLASSIFIERS).items()],
    ids=[*REGRESSIONS, *CLASSIFIERS],
)


def scores(fit, X):
    return getattr(fit, "decision_function", fit.predict)(X)


def regression(rows, columns, *, seed=0, noise=0.3, correlation=0.5):
    """Correlated columns with non-zero means, and a target that depends on up to ten of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    for j in range(1, columns):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    X += rng.uniform(-3, 3, columns)
    coef = rng.uniform(0.5, 2, min(columns, 10)) * rng.choice([-1, 1], min(columns, 10))
    return X, 4 + X[:, :10] @ coef + noise * rng.normal(size=rows)


def sparse_regression(rows, columns, density, *, seed=0):
    """Positive values in random places, and a target that depends on ten of the columns."""
    rng = np.random.default_rng(seed)
    X = sparse.csr_array(sparse.random(rows, columns, density, random_state=rng))
    signal = X[:, :10] @ rng.normal(size=min(columns, 10))
    return X, 4 + signal + 0.5 * signal.std() * rng.normal(size=rows)


HARD_DESIGNS = ["correlated", "duplicates", "one-hot", "spectra", "units", "powers"]


def hard_design(kind, rows, columns, rng):
    match kind:
        case "correlated":
            return regression(rows, columns, seed=rng, correlation=0.9999)[0]
        case "duplicates":
            return rng.normal(size=(rows, columns))[:, rng.integers(columns // 2, size=columns)]
        case "one-hot":
            return np.hstack([np.eye(4)[rng.integers(4, size=rows)] for _ in range(columns // 4)])
        case "spectra":
            return np.exp(-20 * (rng.uniform(size=(rows, 1)) - np.linspace(0, 1, columns)) ** 2)
        case "units":
            return rng.normal(size=(rows, columns)) * 10 ** rng.uniform(-6, 6, columns)
    return np.vander(rng.uniform(1, 4, rows), min(columns, 10), increasing=True)


def orthogonal_signs(columns):
    """16 rows of centred, orthogonal columns of +1 and -1."""
    matrix = np.ones((1, 1))
    for _ in range(4):
        matrix = np.kron(matrix, [[1, 1], [1, -1]])
    return matrix[:, 1 : columns + 1]


def terms(fit):
    return np.r_[fit.intercept, fit.coef]


def assert_close(found, expected, tolerance=1e-10):
    """To a share of the largest expected value."""
    found = terms(found) if isinstance(found, sl.LinearFit) else found
    expected = terms(expected) if isinstance(expected, sl.LinearFit) else expected
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_each_close(fit, expected, tolerance=1e-14):
    """Each term to a share of itself, however the terms differ in size."""
    np.testing.assert_allclose(terms(fit), expected, rtol=tolerance)


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def output_of(code, **environment):
    result = run_python(code, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def classification(rows, columns, classes=2, *, seed=0, strength=1.0, density=None):
    """Labels that are drawn from a logistic model on up to ten columns, and include every class."""
    rng = np.random.default_rng(seed)
    if density is None:
        X = regression(rows, columns, seed=rng)[0]
    else:
        X = sparse_regression(rows, columns, density, seed=rng)[0]
    scores = X[:, :10] @ rng.normal(size=(min(columns, 10), classes))
    scores = strength * (scores - scores.mean(axis=0)) / scores.std(axis=0)
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[:classes] = range(classes)
    return X, y


def score_terms(fit):
    """[intercept, coef...] for each of a classifier's scores."""
    return np.c_[np.atleast_1d(fit.intercept), np.atleast_2d(fit.coef)]
