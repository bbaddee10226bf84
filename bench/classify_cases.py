"""The classifiers and gradient descent: what is timed, and against whom."""

from functools import partial

import numpy as np

import peers
import snapline as sl
from case import Case, shaped
from problems import labelled


def scikit_learn_lda(solver):
    def fit(X, y, shrinkage=None):
        model = peers.find("sklearn.discriminant_analysis", "LinearDiscriminantAnalysis")
        return model(solver, shrinkage=shrinkage).fit(X, y).coef_

    return fit


def direction_error(coef, expected, X, y, options):
    """The peers differ in a common factor, n or n - K, and in what they add to all classes."""

    def direction(rows):
        rows = np.atleast_2d(rows)
        rows = rows[1:] - rows[0] if len(rows) > 1 else rows
        return rows / np.abs(rows).max()

    return np.abs(direction(coef) - direction(expected)).max()


def lda(rows, columns, classes, target, solvers=("lsqr", "eigen", "svd"), shrinkage=None):
    remark = f", shrinkage {shrinkage}" if shrinkage else ""
    return Case(
        f"LDA {rows:,} x {columns:,}, {classes} classes{remark}",
        partial(labelled, rows, columns, classes),
        target,
        sl.lda,
        scikit_learn_lda("lsqr"),
        {f"scikit-learn, {solver}": scikit_learn_lda(solver) for solver in solvers},
        {"shrinkage": shrinkage},
        direction_error,
        slow=frozenset({"scikit-learn, svd"}),
    )


def descent_by_hand(X, y, method, step_size):
    gram, products = peers.moments(X, y)
    norms = np.sqrt(gram.diagonal())
    gram, products, coef = gram / np.outer(norms, norms), products / norms, np.zeros(len(norms))
    least = 1e-12 * np.sqrt(len(y)) * y.std()
    while np.linalg.norm(gradient := gram @ coef - products) > least:
        coef -= step_size * gradient
    return coef / norms


label, problem = shaped(100_000, 40)

CLASSIFY_CASES = [
    lda(200_000, 100, 10, 10),
    lda(300, 5, 3, 2),
    lda(1_000_000, 12, 2, 2),
    lda(8000, 600, 30, 2),
    lda(200, 2000, 4, 2, ["lsqr"], 0.2),
    Case(
        f"gradient descent {label}",
        problem,
        2,
        sl.ols,
        lambda X, y, **_: peers.lapack_qr(X, y),
        {"NumPy by hand": descent_by_hand},
        {"method": "gradient", "step_size": 0.3},
    ),
]
