"""Grouped and rolling fits, and streams: what is timed, and against whom."""

import numpy as np

import peers
import snapline as sl
from case import Case, shaped

# Of the fits of a batch, these many are checked against LAPACK.
CHECKED = 40


def exact(X, y):
    return np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]


def checked_error(coefs, expected, *_):
    places, values = expected
    return np.abs(np.asarray(coefs)[places] - values).max() / np.abs(values).max()


def numpy_batched(X, y, count, groups=None):
    """The normal equations, which give no standard errors."""
    if groups is not None:
        order = np.argsort(groups, kind="stable")
        X, y = X[order], y[order]
    X, y = X.reshape(count, -1, X.shape[1]), y.reshape(count, -1, 1)
    ones = np.full((1, X.shape[1]), X.shape[1] ** -0.5)
    sums, transposed = (ones @ X).transpose(0, 2, 1), X.transpose(0, 2, 1)
    gram = transposed @ X - sums * sums.transpose(0, 2, 1)
    return np.linalg.solve(gram, transposed @ y - sums * (ones @ y))[..., 0]


def polars_frame(X, y, **more):
    names = [f"x{j}" for j in range(X.shape[1])]
    return peers.find("polars", "DataFrame")(
        dict(zip(names, X.T, strict=True)) | {"y": y, **more}
    ), names


def polars_grouped(X, y, count, groups=None):
    frame, names = polars_frame(
        X, y, g=np.arange(count).repeat(len(y) // count) if groups is None else groups
    )
    fit = peers.find("polars_ds", "lin_reg")(*names, target="y", add_bias=True).alias("coef")
    coefs = frame.group_by("g").agg(fit).sort("g")["coef"]
    return coefs.list.to_array(len(names) + 1).to_numpy()[:, :-1]


def grouped(count, rows, columns, target, keys=None):
    def options(X, y):
        groups = np.arange(count).repeat(rows)
        groups = np.random.default_rng(0).permutation(groups) if keys == "shuffled" else groups
        return {"count": count} | ({"groups": groups} if keys else {})

    def model(X, y, count, groups=None):
        if groups is None:
            return sl.grouped_ols(X.reshape(count, rows, columns), y.reshape(count, rows))
        return sl.grouped_ols(X, y, groups=groups)

    def reference(X, y, count, groups=None):
        groups = np.arange(count).repeat(rows) if groups is None else groups
        places = np.linspace(0, count - 1, CHECKED).astype(int)
        return places, np.array([exact(X[groups == k], y[groups == k]) for k in places])

    return Case(
        f"{count:,} groups of {rows:,} x {columns}, {f'{keys} keys' if keys else 'stacked'}",
        shaped(count * rows, columns)[1],
        target,
        model,
        reference,
        {"NumPy batched": numpy_batched, "polars-ds": polars_grouped},
        options,
        checked_error,
        answer=lambda fit: fit.coefs,
        slow=frozenset(["polars-ds", *["snapline"] * bool(keys)]),
    )


def polars_rolling(X, y, window):
    frame, names = polars_frame(X, y)
    options = {"window_size": window} if window else {"start_with": 10 * len(names)}
    model = peers.find("polars_ds", "rolling_lin_reg" if window else "recursive_lin_reg")
    fits = frame.select(model(*names, target="y", add_bias=True, **options).alias("fit"))["fit"]
    return fits.struct.field("coeffs").list.to_array(len(names) + 1).to_numpy()[:, :-1]


def numpy_rolling(X, y, window):
    """Differences of running sums, which a spike spoils for good."""
    rows = np.column_stack([np.ones(len(y)), X, y])
    sums = np.cumsum(rows[:, :-1, None] * rows[:, None], axis=0)
    if window:
        sums[window:] -= sums[:-window].copy()
    sums[: X.shape[1] + 2] = sums[-1]
    return np.linalg.solve(sums[..., :-1], sums[..., -1:])[:, 1:, 0]


def rolling(rows, columns, window, target):
    label, problem = shaped(rows, columns)

    def reference(X, y, window):
        places = np.linspace(window or rows // 10, rows - 1, CHECKED).astype(int)
        spans = [slice(i + 1 - window if window else 0, i + 1) for i in places]
        return places, np.array([exact(X[span], y[span]) for span in spans])

    return Case(
        f"rolling {label}, " + (f"window {window:,}" if window else "expanding"),
        problem,
        target,
        sl.rolling_ols,
        reference,
        {"polars-ds": polars_rolling, "NumPy running sums": numpy_rolling},
        {"window": window},
        checked_error,
        answer=lambda fit: fit.coefs,
        slow=frozenset(["NumPy running sums", *["snapline"] * (target == 2)]),
    )


def streamed(X, y, chunk):
    moments = sl.Moments()
    for k in range(0, len(y), chunk):
        moments.update(X[k : k + chunk], y[k : k + chunk])
    return sl.ols(moments)


def numpy_streamed(X, y, chunk):
    gram = products = sums = total = 0
    for k in range(0, len(y), chunk):
        rows, own = X[k : k + chunk], y[k : k + chunk]
        gram, products = gram + rows.T @ rows, products + own @ rows
        sums, total = sums + np.ones(len(own)) @ rows, total + own.sum()
    return np.linalg.solve(gram - np.outer(sums, sums) / len(y), products - sums * total / len(y))


def stream(rows, columns, chunk):
    label, problem = shaped(rows, columns)
    return Case(
        f"stream {label}, chunks of {chunk:,}",
        problem,
        2,
        streamed,
        lambda X, y, chunk: exact(X, y),
        {"NumPy by hand": numpy_streamed},
        {"chunk": chunk},
        slow=frozenset(["snapline"]),
    )


SCALE_CASES = [
    grouped(10_000, 100, 5, 4),
    grouped(10_000, 100, 5, 2, "sorted"),
    grouped(10_000, 100, 5, 2, "shuffled"),
    grouped(100_000, 12, 2, 2),
    grouped(1000, 400, 20, 2),
    grouped(20, 20_000, 50, 2),
    rolling(500_000, 5, 250, 6),
    rolling(500_000, 5, None, 2),
    rolling(2000, 2, 30, 2),
    rolling(50_000, 20, 5000, 2),
    stream(1_000_000, 50, 100_000),
    stream(200_000, 10, 1000),
]
