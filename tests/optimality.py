"""The elastic net's optimality conditions and duality gap, worked out from the data."""

import numpy as np
from scipy import sparse

import reference


def deviations(X, sample_weight=None):
    variances = np.average((X - np.average(X, 0, sample_weight)) ** 2, 0, sample_weight)
    return np.where(np.ptp(X, axis=0) > 0, np.sqrt(variances), 1)


def assert_optimal(
    fit, X, y, *, penalty_factor=1.0, standardize=False, positive=False, share=1e-8, **options
):
    """Each condition holds to this share of its threshold, with each column in its own units."""
    X = X.toarray() if sparse.issparse(X) else X
    A, b, means = reference.centre(X, y, **options)
    weights = options.get("sample_weight")
    n = len(b) if weights is None else weights.sum()
    units = deviations(X, weights) if standardize else 1
    l1 = n * fit.alpha * fit.l1_ratio * penalty_factor * units
    l2 = n * fit.alpha * (1 - fit.l1_ratio) * penalty_factor * units**2

    gradient = A.T @ (b - A @ fit.coef) - l2 * fit.coef
    pull = gradient if positive else np.abs(gradient)
    violation = np.where(fit.coef == 0, pull - l1, np.abs(gradient - l1 * np.sign(fit.coef)))
    norms = np.sqrt((A**2).sum(axis=0) + l2)
    rounding = 1e-12 * norms * (np.linalg.norm(b) + norms @ np.abs(fit.coef))
    assert fit.converged
    assert (violation <= share * l1 + rounding).all()
    assert not positive or fit.coef.min() >= 0
    assert 0 <= fit.duality_gap <= 1e-8 * b @ b / n / 2
    level = np.abs(means[-1]) + np.abs(means[:-1]) @ np.abs(fit.coef)
    assert abs(fit.intercept - means[-1] + means[:-1] @ fit.coef) <= 1e-12 * level


def relative_gap(fit, X, y):
    """The textbook duality gap of a lasso, over the objective at zero. X may be sparse."""
    target, residual = y - y.mean(), y - X @ fit.coef - fit.intercept
    threshold = len(y) * fit.alpha
    dual = residual * min(1, threshold / np.abs(X.T @ residual).max())
    primal = residual @ residual / 2 + threshold * np.abs(fit.coef).sum()
    return (primal - dual @ (target - dual / 2)) / (target @ target / 2)
