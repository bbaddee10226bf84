"""Logistic regression by Newton's method on the whole Hessian, and its optimality conditions."""

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax


def residuals(scores, y):
    """Each class's indicator less its probability; for one column of log odds, the second's."""
    if scores.shape[1] == 1:
        return np.where(y[:, None] == 1, expit(-scores), -expit(scores))
    return np.eye(scores.shape[1])[y] - softmax(scores, axis=1)


def information(Z, scores, weights):
    if scores.shape[1] == 1:
        return Z.T @ (weights[:, None] * expit(scores) * expit(-scores) * Z)
    p = softmax(scores, axis=1).T
    return np.block(
        [
            [Z.T @ ((weights * p[k] * ((k == m) - p[m]))[:, None] * Z) for m in range(len(p))]
            for k in range(len(p))
        ]
    )


def logistic(X, y, alpha=0.0, sample_weight=None, offset=0.0, fit_intercept=True):
    """Return [intercept, coef...] and their covariance, with a row and a block for each score."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    Z = np.c_[np.full(len(y), float(fit_intercept)), X]
    terms = np.zeros((1 if y.max() == 1 else y.max() + 1, Z.shape[1]))
    offset = np.reshape(offset, (len(y), -1)) if np.ndim(offset) else offset
    ridge = np.tile(np.r_[0, np.full(X.shape[1], alpha * weights.sum())], len(terms))
    for _ in range(100):
        scores = Z @ terms.T + offset
        gradient = (weights[:, None] * residuals(scores, y)).T @ Z
        hessian = information(Z, scores, weights) + np.diag(ridge)
        inverse = np.linalg.pinv(hessian, 1e-12, hermitian=True)
        step = (inverse @ (gradient.ravel() - ridge * terms.ravel())).reshape(terms.shape)
        terms += step / max(1, np.abs(Z @ step.T).max() / 3)
        if np.abs(step).max() < 1e-11:
            return terms, inverse
    raise AssertionError("The reference did not converge.")


def violation(fit, X, y, sample_weight=None, offset=None, penalty_factor=1.0, fit_intercept=True):
    """The most that a gradient is off, for columns of unit variance."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    weights = weights / weights.sum()
    X = X.toarray() if sparse.issparse(X) else np.asarray(X, float)
    coef, numbers = np.atleast_2d(fit.coef), np.searchsorted(fit.classes, y)
    scores = X @ coef.T + fit.intercept
    scores += 0 if offset is None else np.reshape(offset, scores.shape)
    if fit.multiclass == "ovr" and len(coef) > 1:
        left = np.eye(len(coef))[numbers] - expit(scores)
    else:
        left = residuals(scores, numbers)
    centred = X - weights @ X * fit_intercept
    penalty = fit.alpha * np.asarray(penalty_factor)
    gradient = (weights[:, None] * left).T @ centred - penalty * (1 - fit.l1_ratio) * coef
    bound = penalty * fit.l1_ratio
    off = np.where(coef == 0, np.abs(gradient) - bound, np.abs(gradient - bound * np.sign(coef)))
    spreads = np.sqrt(weights @ centred**2)
    off = off[:, spreads > 0] / spreads[spreads > 0]
    return max(off.max(), np.abs(weights @ left).max() * fit_intercept)
