"""The best subsets, by trying them all."""

from itertools import combinations

import numpy as np

from reference.models import centre, with_intercept


def rss_of(A, b, columns):
    chosen = A[:, list(columns)]
    norms = np.linalg.norm(chosen, axis=0)
    chosen = chosen[:, norms > 0] / norms[norms > 0]
    basis, values, _ = np.linalg.svd(chosen, full_matrices=False)
    basis = basis[:, values > 1e-13]
    return np.sum((b - basis @ (basis.T @ b)) ** 2)


def enumerate_subsets(X, y, max_size=None, include=(), **options):
    """Return the least RSS of each size from that of `include` on, and the columns that have it."""
    A, b, _ = centre(X, y, **options)
    others = [j for j in range(A.shape[1]) if j not in include]
    largest = A.shape[1] if max_size is None else max_size
    best = [
        min(
            (rss_of(A, b, [*include, *some]), sorted([*include, *some]))
            for some in combinations(others, size)
        )
        for size in range(largest - len(include) + 1)
    ]
    return np.array([rss for rss, _ in best]), [columns for _, columns in best]


@with_intercept
def best_subset(A, b, n, alpha, max_size):
    rss, supports = enumerate_subsets(A, b, min(max_size, A.shape[1]), fit_intercept=False)
    support = supports[np.argmin(rss / (2 * n) + alpha * np.arange(len(rss)))]
    coef = np.zeros(A.shape[1])
    coef[support] = np.linalg.lstsq(A[:, support], b, rcond=None)[0]
    return coef
