"""The lasso and elastic net fits, paths and cross-validations that are timed."""

from functools import partial

import numpy as np
from scipy import sparse

import lasso_peers as peers
import snapline as sl
from case import Case, shaped
from lasso_peers import at_tolerances
from problems import real, scattered


class Objective:
    """The elastic net's objective and its dual, as shares of the objective at zero."""

    def __init__(self, X, y, l1_ratio=1.0, sample_weight=None, **_):
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self.X, self.l1_ratio, self.shares = X, l1_ratio, weights / weights.sum()
        self.y = y - self.shares @ y
        self.null = self.shares @ self.y**2 / 2

    def residuals(self, coef):
        fitted = self.X @ coef
        return self.y - fitted + self.shares @ fitted

    def primal(self, alpha, coef):
        penalty = self.l1_ratio * np.abs(coef).sum() + (1 - self.l1_ratio) * coef @ coef / 2
        return (self.shares @ self.residuals(coef) ** 2 / 2 + alpha * penalty) / self.null

    def lower_bound(self, alpha, coef):
        residuals, l2 = self.residuals(coef), alpha * (1 - self.l1_ratio)
        gradient = self.X.T @ (self.shares * residuals) - l2 * coef
        shrink = min(1, alpha * self.l1_ratio / np.abs(gradient).max())
        squares = self.shares @ residuals**2 + l2 * coef @ coef
        return shrink * (self.shares @ (residuals * self.y) - shrink * squares / 2) / self.null


def lower_bounds(X, y, alphas, cv=None, l1_ratio=1.0, **options):
    """They hold whatever snapline returns: any residual gives a bound, in NumPy alone."""
    path = sl.elastic_net_path(X, y, alphas=alphas, l1_ratio=l1_ratio, tol=1e-11, **options)
    objective = Objective(X, y, l1_ratio, **options)
    return [objective.lower_bound(fit.alpha, fit.coef) for fit in path]


def objective_error(answer, bounds, X, y, options):
    knots, coefs = np.asarray(answer[0]), sparse.csr_array(answer[1])
    objective = Objective(X, y, **options)
    errors = []
    for alpha, bound in zip(options["alphas"], bounds, strict=True):
        if len(knots) == 1 and "cv" in options and alpha != knots[0]:
            continue
        place = np.interp(-alpha, -knots, np.arange(len(knots)))
        shares = np.maximum(1 - np.abs(np.arange(len(knots)) - place), 0)
        errors.append(objective.primal(alpha, shares @ coefs) - bound)
    return max(*errors, 0)


def grid(X, y, first=1, eps=1e-3, count=100, weighted=False, **options):
    if weighted:
        options["sample_weight"] = np.random.default_rng(1).uniform(0.5, 2, len(y))
    objective = Objective(X, y, **options)
    largest = np.abs(X.T @ (objective.shares * objective.y)).max() / objective.l1_ratio
    return options | {"alphas": np.geomspace(1, eps, count) * first * largest}


def fit_path(X, y, alphas, l1_ratio=1.0, cv=None, **options):
    """As a user would call it: snapline finds the grid itself."""
    if len(alphas) == 1:
        return sl.elastic_net(X, y, alpha=alphas[0], l1_ratio=l1_ratio, **options)
    options |= {"eps": alphas[-1] / alphas[0], "l1_ratio": l1_ratio}
    return sl.elastic_net_cv(X, y, cv=cv, **options) if cv else sl.elastic_net_path(X, y, **options)


def answer(result):
    path = getattr(result, "path", result)
    if isinstance(path, sl.ElasticNetPath):
        return path.alphas, path.sparse_coefs
    return [result.alpha], result.coef[None]


PEERS = {
    "adelie": at_tolerances(peers.adelie, 5, 14),
    "adelie, 2 threads": at_tolerances(partial(peers.adelie, threads=2), 5, 14),
    "glmnet": at_tolerances(peers.glmnet, 5, 14),
    "scikit-learn": at_tolerances(peers.scikit_learn, 2, 8),
    "scikit-learn on a NumPy Gram": at_tolerances(partial(peers.scikit_learn, by_hand=True), 2, 8),
    "LassoCV": at_tolerances(peers.scikit_learn_cv, 2, 8),
    "lars_path": peers.lars,
    "celer": at_tolerances(peers.celer, 2, 8),
}
ADELIE = ("adelie", "adelie, 2 threads")
TALL = ("scikit-learn on a NumPy Gram", "scikit-learn", "adelie")
WIDE = (*ADELIE, "glmnet")
SMALL = ("lars_path", "adelie", "glmnet")


def case(title, label, problem, target, rivals, quick=False, order="C", **options):
    """The quick mode runs only the cases that ask for it, and only their first rival."""
    return Case(
        title.format(label),
        problem,
        target,
        fit_path,
        lower_bounds,
        {name: PEERS[name] for name in rivals},
        partial(grid, **options),
        objective_error,
        tolerance=1e-6,
        answer=answer,
        order=order,
        slow=frozenset(rivals[1:] if quick else ["snapline"]),
    )


def synthetic(rows, columns, **details):
    return shaped(rows, columns, true_columns=20, **details)


def on(name):
    return f"on {name}", partial(real, name)


PATH = "lasso path {}"
SCATTERED = "sparse 20,000 x 50,000", partial(scattered, 20_000, 50_000, 0.001, 50)
SINGLE = {"count": 1, "first": 1 / 20}

LASSO_CASES = [
    case(PATH, *synthetic(100_000, 200), 3, TALL, quick=True),
    case(PATH, *synthetic(200, 20_000), 6, WIDE, quick=True),
    case(PATH + ", column-major", *synthetic(200, 20_000), 6, ADELIE, order="F"),
    case(
        PATH + ", correlation 0.9",
        *synthetic(2000, 2000, correlation=0.9),
        4,
        ("lars_path", "adelie"),
    ),
    case(PATH, *on("riboflavin"), 5, SMALL, quick=True),
    case(PATH, *on("leukemia"), 5, SMALL, quick=True),
    case(PATH, *on("gasoline"), 3, SMALL, quick=True),
    case(PATH, *SCATTERED, 2, ("glmnet", "adelie")),
    case(PATH + ", to 0.01", *SCATTERED, 2, ("glmnet", "adelie"), eps=0.01),
    case(PATH, *on("we8there"), 2, ADELIE, quick=True),
    case("one lasso {}", *synthetic(1000, 20_000), 3, (*WIDE, "celer"), **SINGLE),
    case("10-fold lasso CV {}", *synthetic(100_000, 100), 20, ("LassoCV", "glmnet"), cv=10),
    case("10-fold lasso CV {}", *synthetic(150, 10_000), 8, ("glmnet",), cv=10),
    case("one lasso {}", *synthetic(100_000, 100), 2, TALL, **SINGLE),
    case("one lasso {}", *synthetic(30_000, 1000), 2, TALL, **SINGLE),
    case("elastic net path {}", *synthetic(300, 12_000), 2, ADELIE, l1_ratio=0.5),
    case("elastic net path {}", *synthetic(1500, 1200), 2, ADELIE, l1_ratio=0.5),
    case("elastic net path {}, ratio 0.1", *synthetic(120, 8000), 2, ADELIE, l1_ratio=0.1),
    case(PATH + ", weights", *synthetic(400, 6000), 2, WIDE, weighted=True),
    case(PATH + ", to 1e-5", *synthetic(500, 3000, correlation=0.8), 2, WIDE, eps=1e-5),
]
