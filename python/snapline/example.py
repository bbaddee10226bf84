"""Fits the main models to real data, beside plain NumPy: ``python -m snapline.example``.

The data are from the RAND Health Insurance Experiment, as statsmodels ships them: each person's
visits to a doctor in a year, against their insurance plan and their health.
"""

import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import snapline as sl

Array = NDArray[np.floating[Any]]


def numpy_ols(X: Array, y: Array) -> Array:
    coef: Array = np.linalg.lstsq(X, y, rcond=None)[0]
    return coef


def numpy_ridge(X: Array, y: Array, alpha: float) -> Array:
    coef: Array = np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)
    return coef


def numpy_elastic_net(X: Array, y: Array, alpha: float, l1_ratio: float = 1.0) -> Array:
    gram, gradient, coef = X.T @ X / len(y), X.T @ y / len(y), np.zeros(X.shape[1])
    while True:
        before = coef.copy()
        for j, column in enumerate(gram):
            pull = gradient[j] - column @ coef + column[j] * coef[j]
            shrunk = np.sign(pull) * max(abs(pull) - alpha * l1_ratio, 0)
            coef[j] = shrunk / (column[j] + alpha * (1 - l1_ratio))
        if np.abs(coef - before).max() < 1e-12:
            return coef


def numpy_tls(X: Array, y: Array) -> Array:
    weakest: Array = np.linalg.svd(np.column_stack([X, y]), full_matrices=False)[2][-1]
    return -weakest[:-1] / float(weakest[-1])


def numpy_dls(X: Array, y: Array) -> Array:
    weakest: Array = np.linalg.svd(X - np.outer(y, y @ X / (y @ y)), full_matrices=False)[2][-1]
    return weakest * float(y @ y / (y @ X @ weakest))


MODELS: list[tuple[Callable[..., sl.LinearFit], Callable[..., Array], dict[str, float]]] = [
    (sl.ols, numpy_ols, {}),
    (sl.ridge, numpy_ridge, {"alpha": 100.0}),
    (sl.lasso, numpy_elastic_net, {"alpha": 0.05}),
    (sl.elastic_net, numpy_elastic_net, {"alpha": 0.05, "l1_ratio": 0.5}),
    (sl.tls, numpy_tls, {}),
    (sl.dls, numpy_dls, {}),
]


def on_centred(solve: Callable[..., Array], X: Array, y: Array, **options: float) -> Array:
    return solve(X - X.mean(axis=0), y - y.mean(), **options)


def milliseconds(call: Callable[[], object]) -> float:
    time.sleep(0.25)  # NumPy's threads spin for a while after their work.
    return 1e3 * min(timeit.repeat(call, number=1, repeat=20))


def main() -> None:
    try:
        from statsmodels.datasets import randhie
    except ImportError:
        sys.exit('The example reads its data from statsmodels: pip install ".[example]"')
    data = randhie.load()
    X, y = np.asarray(data.exog, dtype=float), np.asarray(data.endog, dtype=float)

    print(f"RAND Health Insurance Experiment: {len(X):,} rows, {X.shape[1]} predictors\n")
    print(f"{'model':<12}{'snapline':>11}{'NumPy':>11}{'ratio':>8}{'difference':>12}")
    for model, solve, options in MODELS:
        ours = partial(model, X, y, **options)
        theirs = partial(on_centred, solve, X, y, **options)
        difference = np.abs(ours().coef - theirs()).max() / np.abs(theirs()).max()
        our_time, their_time = milliseconds(ours), milliseconds(theirs)
        print(
            f"{model.__name__:<12}{our_time:>8.3f} ms{their_time:>8.3f} ms"
            f"{their_time / our_time:>7.1f}x{difference:>12.0e}"
        )
    print(f"\n{sl.ols(X, y)}\n")
    sl.show_config()


if __name__ == "__main__":
    main()
