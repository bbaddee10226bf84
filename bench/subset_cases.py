"""Best subsets and the bridge penalty: what is timed, and against whom."""

import shutil
import subprocess
import tempfile
import time
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import peers
import snapline as sl
from case import Case, shaped

LEAPS = """{{
  table <- matrix(readBin("{path}", "double", {size}), ncol = {columns}, byrow = TRUE)
  fit <- leaps::regsubsets(table[, -1], table[, 1], nvmax = {max_size}, really.big = TRUE)
  cat(sprintf("%.17g", fit$ress), "\\n")
}}
"""


@cache
def r_session():
    """It stays open, so that R's start is not timed."""
    check = ["Rscript", "-e", "library(leaps)"]
    if not shutil.which("R") or subprocess.run(check, capture_output=True, check=False).returncode:
        pytest.skip("R's leaps is not installed")
    command = ["R", "--no-echo", "--no-save"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def leaps(X, y, max_size):
    table = np.column_stack([y, X])
    with tempfile.TemporaryDirectory() as folder:
        table.tofile(path := Path(folder) / "table")
        code = LEAPS.format(path=path, size=table.size, columns=table.shape[1], max_size=max_size)
        print(code, file=r_session().stdin, flush=True)
        return np.array(r_session().stdout.readline().split(), float)


def exact_subsets(rows, columns, target, max_size=None, slow=("leaps",), **details):
    label, problem = shaped(rows, columns, **details)
    return Case(
        f"subsets {label}, " + (f"up to {max_size}" if max_size else "every size"),
        problem,
        target,
        sl.best_subset,
        leaps,
        {"leaps": leaps},
        {"max_size": max_size or columns},
        answer=attrgetter("rss_by_size"),
        slow=frozenset(["snapline"] if slow else []),
    )


def abess_rss(X, y, size, **_):
    coef = peers.find("abess", "LinearRegression")(support_size=size).fit(X, y).coef_
    return np.var(y - X @ coef) * len(y)


def within_the_time_of_abess(X, y):
    abess_rss(X, y, 10)
    start = time.perf_counter()
    abess_rss(X, y, 10)
    return {"size": 10, "time_limit": time.perf_counter() - start}


def local_subsets(correlation):
    label, problem = shaped(500, 5000, correlation=correlation, true_columns=10)
    return Case(
        f"10 of {label}, correlation {correlation}",
        problem,
        1,
        sl.best_subset,
        abess_rss,
        {"abess": abess_rss},
        within_the_time_of_abess,
        lambda rss, of_abess, *_: rss / of_abess - 1,
        answer=attrgetter("rss"),
    )


def objective_and_gradient(coef, A, b, alpha, q):
    residual, powers = b - A @ coef, np.abs(coef) ** (q - 1)
    value = residual @ residual / (2 * len(b)) + alpha * powers @ np.abs(coef)
    return value, alpha * q * np.sign(coef) * powers - residual @ A / len(b)


def lbfgs(X, y, alpha, q, tol):
    """Tall data are first reduced to a factor of their Gram matrix."""
    if len(y) > X.shape[1]:
        gram, products = peers.moments(X, y)
        A = np.linalg.cholesky(gram).T
        b, alpha = np.linalg.solve(A.T, products), alpha * len(y) / len(A)
    else:
        A, b = X - X.mean(axis=0), y - y.mean()
    options = {"ftol": tol, "gtol": 0, "maxiter": 10**5, "maxfun": 10**5}
    start = np.zeros(X.shape[1])
    return optimize.minimize(
        objective_and_gradient, start, (A, b, alpha, q), "L-BFGS-B", True, options=options
    ).x


def skglm_root(X, y, alpha, q, tol):
    solver = peers.find("skglm.solvers", "AndersonCD")(tol=tol, ws_strategy="fixpoint")
    penalty = peers.find("skglm.penalties", "L0_5")(alpha)
    model = peers.find("skglm", "GeneralizedLinearEstimator")(penalty=penalty, solver=solver)
    return model.fit(X - X.mean(axis=0), y).coef_


def bridge_objective(coef, X, y, alpha, q):
    return np.var(y - X @ coef) / 2 + alpha * np.sum(np.abs(coef) ** q)


def bridge(rows, columns, alpha, q):
    """Any coordinate-wise minimum counts for q < 1, and its error shows which is the lower."""
    label, problem = shaped(rows, columns, true_columns=20)
    name, peer = ("SciPy L-BFGS", lbfgs) if q > 1 else ("skglm", skglm_root)
    tolerances = 10.0 ** -np.arange(5, 14) if q > 1 else [1e-4]

    def reference(X, y, **options):
        return bridge_objective(peer(X, y, tol=1e-14, **options), X, y, **options)

    return Case(
        f"bridge {label}, q = {q}",
        problem,
        2,
        sl.bridge,
        reference,
        {name: [partial(peer, tol=tol) for tol in tolerances]},
        {"alpha": alpha, "q": q},
        lambda coef, least, X, y, options: (
            (bridge_objective(coef, X, y, **options) - least) / (np.var(y) / 2)
        ),
        1e-6,
        slow=frozenset(["snapline"] if rows * columns > 10**5 else []),
    )


SUBSET_CASES = [
    exact_subsets(500, 40, 10, correlation=0.7),
    exact_subsets(2000, 36, 10, correlation=0.9, true_columns=5),
    exact_subsets(300, 100, 10, max_size=5, true_columns=30),
    exact_subsets(250, 18, 2, slow=False),
    exact_subsets(300_000, 15, 2),
    local_subsets(0.5),
    local_subsets(0.95),
    bridge(200, 10, 0.1, 1.5),
    bridge(100_000, 100, 0.1, 1.5),
    bridge(200, 10_000, 0.1, 1.5),
    bridge(200, 10_000, 0.1, 4),
    bridge(50_000, 200, 0.1, 0.5),
    bridge(500, 5000, 0.3, 0.5),
]
