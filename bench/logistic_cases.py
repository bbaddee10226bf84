"""The logistic fits and paths that are timed."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

import logistic_peers as peers
import snapline as sl
from case import Case
from lasso_peers import at_tolerances
from problems import drawn, real

NULL_LOSS = np.log(2)


def each_fit(answer, X):
    """Yield the coefficients at each alpha, and the scores of all classes."""
    coefs, intercepts = answer
    coefs = coefs.toarray() if sparse.issparse(coefs) else coefs
    for coef, intercept in zip(coefs, intercepts, strict=True):
        scores = X @ np.atleast_2d(coef).T + intercept
        yield np.atleast_2d(coef), np.c_[0 * scores, scores] if scores.shape[1] == 1 else scores


def objectives(answer, X, y, alphas, l1_ratio):
    return np.array(
        [
            (logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]).mean()
            + alpha * (l1_ratio * np.abs(coef).sum() + (1 - l1_ratio) * (coef**2).sum() / 2)
            for alpha, (coef, scores) in zip(alphas, each_fit(answer, X), strict=False)
        ]
    )


def minimum(X, y, alphas, l1_ratio):
    """A tight fit by snapline, whose optimality conditions are checked in NumPy."""
    answer = as_answer(sl.logistic_path(X, y, alphas=alphas, l1_ratio=l1_ratio, tol=1e-11))
    for alpha, (coef, scores) in zip(alphas, each_fit(answer, X), strict=True):
        residuals = (np.eye(scores.shape[1])[y] - softmax(scores, axis=1))[:, -len(coef) :]
        gradient = (X.T @ residuals).T / len(y) - alpha * (1 - l1_ratio) * coef
        bound = alpha * l1_ratio
        off = np.where(coef == 0, abs(gradient) - bound, abs(gradient - bound * np.sign(coef)))
        assert max(off.max(), np.abs(residuals.mean(axis=0)).max()) < 1e-9 * abs(X).max()
    return answer


def objective_error(answer, best, X, y, options):
    found, least = (objectives(each, X, y, **options) for each in (answer, best))
    return max((found - least).max(), 0) / NULL_LOSS if len(found) == len(least) else np.inf


def coefficient_error(answer, best, X, y, options):
    """Multinomial coefficients are compared as differences between the classes."""
    found, expected = (np.atleast_2d(each[0][0]) for each in (answer, best))
    if len(found) > 1:
        found, expected = found - found.mean(axis=0), expected - expected.mean(axis=0)
    return np.abs(found - expected).max() / np.abs(expected).max()


def excess_loss(answer, best, X, y, options):
    return (objectives(answer, X, y, **options) / objectives(best, X, y, **options))[0] - 1


def as_answer(result):
    if isinstance(result, sl.LogisticPath):
        return result.coefs, result.intercepts
    return [result.coef], [result.intercept]


def fit(X, y, alphas, l1_ratio):
    """As a user would call it: snapline finds a path's grid itself."""
    if len(alphas) == 1:
        return sl.logistic(X, y, alpha=alphas[0], l1_ratio=l1_ratio)
    return sl.logistic_path(X, y, l1_ratio=l1_ratio, eps=alphas[-1] / alphas[0])


def stream(X, y, alphas, l1_ratio):
    return peers.in_batches(sl.OnlineLogistic([0, 1]).update, X, y).result()


def unit_c(X, y, l1_ratio=0.0):
    return {"alphas": [1 / len(y)], "l1_ratio": l1_ratio}


def grid(X, y, l1_ratio=1.0):
    indicators = np.eye(y.max() + 1)[y]
    largest = np.abs(X.T @ (indicators - indicators.mean(axis=0))).max() / len(y) / l1_ratio
    return {"alphas": np.geomspace(1, 1e-3, 100) * largest, "l1_ratio": l1_ratio}


def real_classes(name):
    X, y = real(name)
    return X, np.unique(y, return_inverse=True)[1]


def scikit_learn(solver, loosest=3, **options):
    return at_tolerances(partial(peers.scikit_learn, solver=solver, **options), loosest, 8)


NEWTON = {
    "scikit-learn, newton-cholesky": scikit_learn("newton-cholesky"),
    "scikit-learn, newton-cg": scikit_learn("newton-cg", 4),
}
ONE_DAL = {"oneDAL": scikit_learn("lbfgs", 4, module="sklearnex.linear_model")}
# liblinear penalises the intercept, less so if that column is larger.
LIBLINEAR = {"liblinear": scikit_learn("liblinear", 1, intercept_scaling=100)}
GLMNET = {"glmnet": at_tolerances(peers.glmnet, 6, 12)}
PATHS = GLMNET | {
    "adelie": at_tolerances(peers.adelie, 6, 12),
    "adelie, 2 threads": at_tolerances(partial(peers.adelie, threads=2), 6, 12),
}
UNPENALISED = {"alphas": [0.0], "l1_ratio": 0.0}


def case(name, problem, target, contenders, options, is_quick=False, **details):
    checks = (
        {"error": coefficient_error, "tolerance": 1e-5}
        if options is UNPENALISED
        else {"error": objective_error, "tolerance": 1e-6}
    )
    slow = frozenset() if is_quick else frozenset({"snapline"})
    details = {"model": fit, "answer": as_answer, "slow": slow} | checks | details
    return Case(
        name, problem, target, reference=minimum, peers=contenders, options=options, **details
    )


def shaped(kind, rows, columns, classes=2, true_columns=None):
    remark = f", {classes} classes" if classes > 2 else ""
    return f"{kind} {rows:,} x {columns:,}{remark}", partial(
        drawn, rows, columns, classes, true_columns
    )


polarity = partial(real_classes, "polarity")
only_cg = {"scikit-learn, newton-cg": scikit_learn("newton-cg", 4)}

LOGISTIC_CASES = [
    case(*shaped("logistic", 250_000, 50), 5, NEWTON | ONE_DAL, UNPENALISED),
    case(*shaped("logistic", 200, 10), 2, NEWTON | ONE_DAL, UNPENALISED, is_quick=True),
    case(*shaped("multinomial", 30_000, 40, 6), 2, NEWTON | ONE_DAL, UNPENALISED),
    case(*shaped("multinomial ridge", 10_000, 150, 8), 2, NEWTON | ONE_DAL, unit_c),
    case(*shaped("logistic ridge", 200, 20_000, 2, 20), 2, only_cg | ONE_DAL, unit_c),
    case(*shaped("logistic lasso path", 200, 20_000, 2, 20), 3, PATHS, grid),
    case(*shaped("logistic lasso path", 20_000, 50), 2, PATHS, grid),
    case(*shaped("logistic lasso path", 1500, 1500, 2, 40), 2, PATHS, grid),
    case(*shaped("multinomial lasso path", 200, 5000, 4, 20), 2, GLMNET, grid),
    case(
        "logistic lasso path on leukemia", partial(real_classes, "leukemia"), 2, PATHS, grid, True
    ),
    case(
        "logistic ridge on polarity",
        polarity,
        2,
        only_cg | LIBLINEAR | {"liblinear, dual": scikit_learn("liblinear", 0, dual=True)},
        unit_c,
    ),
    case("logistic lasso on polarity", polarity, 2, LIBLINEAR, partial(unit_c, l1_ratio=1.0)),
    case(
        "logistic lasso path on polarity", polarity, 2, GLMNET | {"adelie": PATHS["adelie"]}, grid
    ),
    case("multinomial ridge on we8there", partial(real_classes, "we8there"), 2, only_cg, unit_c),
    case(
        *shaped("online, batches of 1,000,", 250_000, 50),
        2,
        {"scikit-learn, SGD": peers.scikit_learn_stream},
        UNPENALISED,
        model=stream,
        error=excess_loss,
        tolerance=0.01,
    ),
]
