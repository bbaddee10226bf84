"""Each model in a few lines of NumPy."""

import functools

import numpy as np


def centre(X, y, sample_weight=None, fit_intercept=True):
    """Return the centred and weighted A and b, and the means that were removed."""
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    table = np.column_stack([X, y]).astype(float)
    means = np.average(table, axis=0, weights=weights) * fit_intercept
    table = (table - means) * np.sqrt(weights)[:, None]
    return table[:, :-1], table[:, -1], means


def with_intercept(solve):
    @functools.wraps(solve)
    def model(X, y, sample_weight=None, fit_intercept=True, **options):
        A, b, means = centre(X, y, sample_weight, fit_intercept)
        total_weight = len(b) if sample_weight is None else np.sum(sample_weight)
        coef = solve(A, b, total_weight, **options)
        return np.r_[means[-1] - means[:-1] @ coef, coef]

    return model


@with_intercept
def ols(A, b, _):
    return np.linalg.lstsq(A, b, rcond=1e-11)[0]


@with_intercept
def ridge(A, b, _, alpha):
    left, values, right = np.linalg.svd(A, full_matrices=False)
    return right.T @ (values / (values**2 + alpha) * (left.T @ b))


@with_intercept
def elastic_net(A, b, n, alpha, l1_ratio=1.0, penalty_factor=1.0, positive=False):
    """Proximal gradient descent with restarted momentum: nothing like coordinate descent."""
    l1, l2 = n * alpha * l1_ratio * penalty_factor, n * alpha * (1 - l1_ratio) * penalty_factor
    step = 1 / (np.linalg.norm(A, 2) ** 2 + np.max(l2))
    coef = ahead = np.zeros(A.shape[1])
    age = 0
    for _ in range(200_000):
        moved = ahead + step * (A.T @ (b - A @ ahead) - l2 * ahead)
        new = np.sign(moved) * np.maximum(np.abs(moved) - step * l1, 0)
        new = np.maximum(new, 0) if positive else new
        if np.abs(new - ahead).max() <= 1e-15 * np.abs(new).max():
            return new
        age = 0 if (ahead - new) @ (new - coef) > 0 else age + 1
        coef, ahead = new, new + age / (age + 3) * (new - coef)
    raise AssertionError("The reference did not converge.")


@with_intercept
def bridge(A, b, n, alpha, q):
    """For 1 < q < 2: ridge regressions, each under the parabolas that touch the penalty."""
    gram, products, coef = A.T @ A, A.T @ b, np.ones(A.shape[1])
    for _ in range(int(40 / (q - 1))):
        roots = np.abs(coef) ** (1 - q / 2)
        system = roots[:, None] * gram * roots + n * alpha * q * np.eye(len(coef))
        coef = roots * np.linalg.solve(system, roots * products)
    return coef


@with_intercept
def tls(A, b, _):
    vector = np.linalg.svd(np.column_stack([A, b]), full_matrices=False)[2][-1]
    return -vector[:-1] / vector[-1]


@with_intercept
def dls(A, b, _):
    """The closed form: the weakest direction of A with b projected out."""
    vector = np.linalg.svd(A - np.outer(b, b @ A) / (b @ b), full_matrices=False)[2][-1]
    return vector * (b @ b) / (b @ A @ vector)
