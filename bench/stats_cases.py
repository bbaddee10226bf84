"""Inference, the ridge family and PCA: what is timed, and against whom."""

from functools import partial

import numpy as np

import peers
import snapline as sl
import stats_peers
from case import Case, shaped
from problems import correlated, real

ALPHAS = np.geomspace(1e6, 1e-2, 50)
SLOW = frozenset({"statsmodels", "statsmodels, QR"})


def itself(result):
    return result


def summarised(X, y, **options):
    fit = sl.ols(X, y, **options)
    fit.summary()
    return fit.stderr


def with_summary(label, problem):
    rivals = {
        "statsmodels": partial(stats_peers.statsmodels_errors, shown=True),
        "statsmodels, QR": partial(stats_peers.statsmodels_errors, method="qr", shown=True),
    }
    name, reference = f"OLS, HC3 and summary {label}", stats_peers.errors_by_hand
    slow = frozenset({"snapline"})
    return Case(
        name, problem, 20, summarised, reference, rivals, {"cov": "HC3"}, answer=itself, slow=slow
    )


def errors(kind, label, problem, options):
    rivals = {
        "NumPy by hand": stats_peers.errors_by_hand,
        "statsmodels": stats_peers.statsmodels_errors,
    }
    return Case(
        f"{kind} errors {label}",
        problem,
        2,
        lambda X, y, **options: sl.ols(X, y, **options).stderr,
        stats_peers.statsmodels_errors,
        rivals,
        options,
        answer=itself,
        slow=SLOW,
    )


def in_clusters(X, _):
    return {"cluster": np.random.default_rng(0).integers(1000, size=len(X))}


def leave_one_out(label, problem, target, remark="", rivals=None):
    return Case(
        f"leave-one-out ridge {label}{remark}",
        problem,
        target,
        sl.ridge_cv,
        stats_peers.ridge_cv_by_svd,
        rivals or {"scikit-learn": stats_peers.ridge_cv},
        {"alphas": ALPHAS},
    )


def plain(name, label, problem, model, rivals, **details):
    """The first peer is also the reference."""
    return Case(
        f"{name} {label}", problem, 2, model, next(iter(rivals.values())), rivals, **details
    )


def pca(label, problem, count, solvers):
    rivals = {f"scikit-learn, {solver}": stats_peers.pca("sklearn", solver) for solver in solvers}
    if "covariance_eigh" in solvers:
        rivals["oneDAL"] = stats_peers.pca("sklearnex", "auto")
    return plain(
        f"PCA, {count} components,",
        label,
        problem,
        lambda X, _, n_components: sl.pca(X, n_components).explained_variance,
        rivals,
        options={"n_components": count},
        answer=itself,
    )


def complex_problem(rows, columns):
    X, y = correlated(rows, 2 * columns, targets=2)
    return X.view(complex), y @ [1, 1j]


STATS_CASES = [
    leave_one_out(*shaped(100_000, 100), 20),
    leave_one_out(*shaped(500, 15_000), 2),
    with_summary(*shaped(400_000, 100)),
    leave_one_out(
        *shaped(100_000, 100), 2, ", against NumPy", {"NumPy by hand": stats_peers.ridge_cv_by_hand}
    ),
    leave_one_out(*shaped(300, 10), 2),
    leave_one_out(*shaped(1500, 1200), 2),
    leave_one_out("on diamonds", partial(real, "diamonds"), 2),
    leave_one_out("on riboflavin", partial(real, "riboflavin"), 2),
    plain(
        "5-fold ridge",
        *shaped(20_000, 50),
        sl.ridge_cv,
        {"scikit-learn": stats_peers.ridge_cv},
        options={"alphas": ALPHAS, "cv": 5},
        slow=frozenset({"snapline"}),
    ),
    plain(
        "ridge path",
        *shaped(200_000, 60),
        sl.ridge_path,
        {"NumPy by hand": stats_peers.ridge_path_by_hand},
        options={"alphas": ALPHAS},
        answer=lambda path: path.coefs,
    ),
    errors("classical", *shaped(200, 5), {}),
    errors("classical", *shaped(200_000, 40), {}),
    errors("HC1", *shaped(200_000, 40), {"cov": "HC1"}),
    errors("HC3", *shaped(200_000, 40), {"cov": "HC3"}),
    errors("HAC, 10 lags,", *shaped(200_000, 40), {"cov": "HAC", "lags": 10}),
    errors("clustered", *shaped(200_000, 40), in_clusters),
    plain(
        "diagnostics",
        *shaped(200_000, 40),
        lambda X, y: sl.ols(X, y).diagnostics(X, y).cooks_distance,
        {
            "statsmodels": stats_peers.statsmodels_influence,
            "NumPy by hand": stats_peers.influence_by_hand,
        },
        answer=itself,
        slow=SLOW,
    ),
    *(
        plain(
            "Tikhonov",
            *shaped(*shape),
            sl.tikhonov,
            {
                "LAPACK QR": stats_peers.tikhonov_by_qr,
                "NumPy by hand": stats_peers.tikhonov_by_hand,
            },
            options=lambda X, _: {"L": sl.difference_operator(X.shape[1], 2)},
        )
        for shape in [(100_000, 60), (2000, 500)]
    ),
    # scikit-learn counts the intercept's row in the evidence, and stops early.
    plain(
        "Bayesian ridge",
        *shaped(100_000, 60),
        sl.bayesian_ridge,
        {"scikit-learn": stats_peers.bayesian_ridge},
        tolerance=1e-6,
    ),
    pca(*shaped(200_000, 60), 10, ["full", "covariance_eigh"]),
    pca(*shaped(5000, 1000), 20, ["covariance_eigh", "arpack"]),
    pca(*shaped(300, 12_000), 10, ["full", "arpack"]),
    plain(
        "complex OLS",
        "100,000 x 30",
        partial(complex_problem, 100_000, 30),
        sl.ols,
        {"NumPy lstsq": peers.lstsq, "NumPy by hand": stats_peers.complex_by_hand},
    ),
]
