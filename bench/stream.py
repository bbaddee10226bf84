"""Fits a stream that is generated on the fly, and prints its time, error and peak memory."""

import argparse
import resource
import time

import numpy as np

import snapline as sl

COLUMNS = 50
CHUNK_ROWS = 100_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=50)
    chunks = round(parser.parse_args().gigabytes * 1e9 / (8 * COLUMNS * CHUNK_ROWS))
    rng = np.random.default_rng(0)
    truth = rng.normal(size=COLUMNS)
    moments, X, seconds = sl.Moments(), np.empty((CHUNK_ROWS, COLUMNS)), 0.0
    for _ in range(chunks):
        rng.random(out=X)
        y = np.einsum("ij,j", X, truth) + rng.normal(size=CHUNK_ROWS)
        start = time.perf_counter()
        moments.update(X, y)
        seconds += time.perf_counter() - start
    fit = sl.ols(moments)
    print(f"{fit.n_samples:,} x {COLUMNS}: {8e-9 * fit.n_samples * COLUMNS:.1f} GB")
    print(f"in update: {seconds:.1f} s")
    furthest = np.abs((fit.coef - truth) / fit.stderr).max()
    print(f"furthest from the truth: {furthest:.1f} standard errors")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
