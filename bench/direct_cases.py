"""The direct fits that are timed, and against whom."""

from functools import partial

import numpy as np

import peers
import snapline as sl
from case import Case, shaped
from problems import ill_conditioned, real

ONEDAL = peers.estimator("sklearnex", "LinearRegression")
FAST_OLS = {"NumPy by hand": peers.by_hand, "oneDAL": ONEDAL}
ALL_OLS = FAST_OLS | {
    "LAPACK QR": peers.lapack_qr,
    "LAPACK dgels": peers.lapack_gels,
    "NumPy lstsq": peers.lstsq,
    "scikit-learn": peers.estimator("sklearn", "LinearRegression"),
    "statsmodels": peers.statsmodels_ols,
}
FLOAT32_OLS = FAST_OLS | {f"{name}, cast": peers.in_float64(fit) for name, fit in FAST_OLS.items()}
SLOW_OLS = frozenset({"LAPACK dgels", "NumPy lstsq", "scikit-learn", "statsmodels"})


def ols(label, problem, target, rivals=ALL_OLS, remark="", **details):
    return Case(
        f"OLS {label}{remark}",
        problem,
        target,
        sl.ols,
        peers.lapack_qr,
        rivals,
        slow=SLOW_OLS,
        **details,
    )


def ridge(label, problem, target, wide=False):
    rivals = {
        "NumPy by hand": peers.by_hand,
        "scikit-learn": peers.estimator("sklearn", "Ridge"),
    }
    if not wide:  # It would form the p x p matrix.
        rivals["oneDAL"] = peers.estimator("sklearnex", "Ridge")
    return Case(
        f"ridge {label}", problem, target, sl.ridge, peers.ridge_by_svd, rivals, {"alpha": 1.0}
    )


def corrected(model, label, problem, target):
    by_hand, by_svd = (getattr(peers, f"{model.__name__}_by_{way}") for way in ("hand", "svd"))
    rivals = {"NumPy by hand": by_hand, "LAPACK QR": by_svd}
    return Case(f"{model.__name__.upper()} {label}", problem, target, model, by_svd, rivals)


WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 200_000)

DIRECT_CASES = [
    ols(*shaped(100, 5), 2),
    ols(*shaped(10_000, 20), 3),
    ols(*shaped(2_000_000, 10), 3),
    ols(*shaped(400_000, 100), 3),
    ols(*shaped(20_000, 1000), 1.5),
    ols(*shaped(500_000, 64, dtype=np.float32), 2.5, FLOAT32_OLS, ", float32"),
    ols("on diamonds", partial(real, "diamonds"), 2),
    ols("on california", partial(real, "california"), 2),
    ols(
        "150,000 x 100, condition 1e9",
        partial(ill_conditioned, 150_000, 100, 1e9),
        5,
        tolerance=1e-5,
    ),
    ridge(*shaped(500_000, 50), 3),
    corrected(sl.tls, *shaped(500_000, 50), 3),
    corrected(sl.dls, *shaped(500_000, 50), 3),
    ols(*shaped(200_000, 40), 2, FAST_OLS, ", column-major", order="F"),
    ols(*shaped(200_000, 40), 2, FAST_OLS, ", weights", options={"sample_weight": WEIGHTS}),
    ols(*shaped(200_000, 40, targets=8), 2, FAST_OLS, ", 8 targets"),
    ridge(*shaped(300, 12_000), 2, wide=True),
    corrected(sl.tls, *shaped(8000, 500), 2),
]
