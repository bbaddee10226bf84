"""Times fits on data that a local Dask cluster holds, beside the fit in memory and dask-ml's."""

import argparse
import time
import warnings

import dask
import dask.array as da
import numpy as np
from dask_ml.linear_model import LinearRegression, LogisticRegression
from distributed import Client, LocalCluster, wait

import snapline as sl

COLUMNS = 50
CHUNK_ROWS = 312_500


def timed(name, call, expected=None, rounds=3):
    """Prints the best time, and the largest error beside the largest coefficient."""
    best = np.inf
    for _ in range(rounds):
        start = time.perf_counter()
        coef = call()
        best = min(best, time.perf_counter() - start)
    expected = coef if expected is None else expected
    error = np.abs(coef - expected).max() / np.abs(expected).max()
    print(f"{name:<34}{best:8.2f} s   error {error:.0e}", flush=True)
    return coef


def make(rows):
    rng = da.random.default_rng(0)
    X = rng.standard_normal((rows, COLUMNS), chunks=(CHUNK_ROWS, COLUMNS)) + 1
    signal = X.map_blocks(np.dot, np.random.default_rng(0).normal(size=COLUMNS) / 4, drop_axis=1)
    y = signal + rng.logistic(size=rows, chunks=CHUNK_ROWS)
    return X, y, y > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4)
    data = make(round(parser.parse_args().gigabytes * 1e9 / (8 * COLUMNS)))
    warnings.simplefilter("ignore")

    X, y, labels = dask.compute(*data)
    plain = timed("ols, in memory", lambda: sl.ols(X, y).coef)
    likeliest = timed("logistic, in memory", lambda: sl.logistic(X, labels).coef)
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=sl.get_num_threads(), threads_per_worker=1, **options) as cluster,
        Client(cluster),
    ):
        X, y, labels = dask.persist(*data)
        wait([X, y, labels])
        timed("ols, Dask", lambda: sl.ols(X, y).coef, plain)
        timed("logistic, Dask", lambda: sl.logistic(X, labels).coef, likeliest)
        timed("ols, dask.array by hand", lambda: by_hand(X, y), plain)
        for solver in ("lbfgs", "newton"):
            settings = {"solver": solver, "C": 1e12}
            timed(
                f"ols, dask-ml {solver}",
                lambda s=settings: LinearRegression(**s).fit(X, y).coef_,
                plain,
                1,
            )
            timed(
                f"logistic, dask-ml {solver}",
                lambda s=settings: LogisticRegression(**s).fit(X, labels).coef_,
                likeliest,
                1,
            )


def by_hand(X, y):
    gram, products, sums, total = dask.compute(X.T @ X, X.T @ y, X.sum(axis=0), y.sum())
    return np.linalg.solve(gram - np.outer(sums, sums) / len(y), products - sums * total / len(y))


if __name__ == "__main__":
    main()
