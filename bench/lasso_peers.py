"""Other solvers of the lasso and elastic net.

Each takes (X, y, alphas, ...) and returns some alphas, descending, with a row of coefficients for
each. Between those, the path is taken to be straight.
"""

from functools import partial

import numpy as np
from scipy import sparse

from peers import find, moments


def at_tolerances(peer, loosest, tightest):
    return [partial(peer, tol=10.0**-digits) for digits in range(loosest, tightest + 1)]


def adelie(X, y, alphas, tol, l1_ratio=1.0, sample_weight=None, threads=1):
    weights = None if sample_weight is None else sample_weight / sample_weight.sum()
    if sparse.issparse(X):
        X = find("adelie.matrix", "sparse")(X.tocsc(), n_threads=threads)
    state = find("adelie", "grpnet")(
        X,
        find("adelie.glm", "gaussian")(y, weights=weights),
        alpha=l1_ratio,
        lmda_path=np.array(alphas),
        tol=tol,
        adev_tol=1,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    return state.lmdas, state.betas


def glmnet(X, y, alphas, tol, sample_weight=None, cv=0):
    model = find("glmnet", "ElasticNet")(
        lambda_path=np.array(alphas),
        standardize=False,
        tol=tol,
        max_iter=10**7,
        n_splits=cv,
        n_jobs=2 if cv else 1,
        random_state=0,
    )
    model.fit(X, y, sample_weight=sample_weight)
    return model.lambda_path_, model.coef_path_.T


def scikit_learn(X, y, alphas, tol, l1_ratio=1.0, by_hand=False):
    """Its path has no intercept, so X is centred first; or else the Gram matrix is, by hand."""
    path = partial(
        find("sklearn.linear_model", "enet_path"),
        alphas=alphas,
        l1_ratio=l1_ratio,
        tol=tol,
        max_iter=100_000,
    )
    if not by_hand:
        return alphas, path(X - X.mean(axis=0), y - y.mean(), copy_X=False)[1].T
    gram, products = moments(X, y)
    return alphas, path(X, y - y.mean(), precompute=gram, Xy=products, check_input=False)[1].T


def scikit_learn_cv(X, y, alphas, tol, cv):
    folds = find("sklearn.model_selection", "KFold")(cv, shuffle=True, random_state=0)
    model = find("sklearn.linear_model", "LassoCV")
    fit = model(alphas=alphas, tol=tol, cv=folds, max_iter=100_000, n_jobs=2).fit(X, y)
    return np.array([fit.alpha_]), fit.coef_[None]


def lars(X, y, alphas):
    knots, _, coefs = find("sklearn.linear_model", "lars_path")(
        X - X.mean(axis=0), y - y.mean(), method="lasso", alpha_min=alphas[-1], max_iter=10_000
    )
    return knots, coefs.T


def celer(X, y, alphas, tol):
    (alpha,) = alphas
    return alphas, find("celer", "Lasso")(alpha=alpha, tol=tol).fit(X, y).coef_[None]
