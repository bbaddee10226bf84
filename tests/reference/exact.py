"""Least squares in rational arithmetic, for data on which no floating-point peer can be trusted."""

from fractions import Fraction

import numpy as np

as_fractions = np.frompyfunc(lambda value: Fraction(float(value)), 1, 1)

# A ridge penalty this small gives the least-norm solution to every digit of a float.
VANISHING = Fraction(1, 2**400)


def exact_ridge(X, y, sample_weight=None, alpha=0):
    design = as_fractions(np.column_stack([np.ones(len(y)), X]))
    weights = as_fractions(np.ones(len(y)) if sample_weight is None else sample_weight)
    system = (design.T * weights) @ np.column_stack([design, as_fractions(y)])
    size = len(system)
    system[range(1, size), range(1, size)] += Fraction(alpha) or VANISHING
    for k in range(size):  # Positive definite, so no pivot is zero.
        system[k] /= system[k, k]
        others = np.arange(size) != k
        system[others] -= np.outer(system[others, k], system[k])
    return system[:, -1].astype(float)
