"""Other solvers of logistic regression.

Each takes (X, y, alphas, l1_ratio) and returns (coefs, intercepts), with the alphas first and then
the scores.
"""

import numpy as np
from scipy import sparse

from peers import find


def scikit_learn(X, y, alphas, l1_ratio, tol, module="sklearn.linear_model", **options):
    (alpha,) = alphas
    C = 1 / (alpha * len(y)) if alpha else np.inf
    model = find(module, "LogisticRegression")(
        C=C, l1_ratio=l1_ratio, tol=tol, max_iter=2000, **options
    )
    model.fit(X, y)
    return model.coef_[None], model.intercept_[None]


def adelie(X, y, alphas, l1_ratio, tol, threads=1):
    if sparse.issparse(X):
        X = find("adelie.matrix", "sparse")(X.tocsc(), n_threads=threads)
    state = find("adelie", "grpnet")(
        X,
        find("adelie.glm", "binomial")(y.astype(float)),
        alpha=l1_ratio,
        lmda_path=np.array(alphas),
        tol=tol,
        irls_tol=tol,
        adev_tol=1,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    return state.betas, np.reshape(state.intercepts, (len(alphas), -1))


def glmnet(X, y, alphas, l1_ratio, tol):
    model = find("glmnet", "LogitNet")(
        alpha=l1_ratio,
        lambda_path=np.array(alphas),
        standardize=False,
        tol=tol,
        max_iter=10**7,
        n_splits=0,
    )
    model.fit(X, y)
    return model.coef_path_.transpose(2, 0, 1), model.intercept_path_.T


def in_batches(update, X, y, rows=1000):
    for first in range(0, len(y), rows):
        learner = update(X[first : first + rows], y[first : first + rows])
    return learner


def scikit_learn_stream(X, y, alphas, l1_ratio):
    """It has one learning rate for all columns, so they are standardised first."""
    scaler = find("sklearn.preprocessing", "StandardScaler")()
    model = find("sklearn.linear_model", "SGDClassifier")(
        "log_loss", penalty=None, learning_rate="constant", eta0=0.01, average=True
    )

    def update(rows, labels):
        return model.partial_fit(scaler.partial_fit(rows).transform(rows), labels, [0, 1])

    coef = in_batches(update, X, y).coef_ / scaler.scale_
    return coef[None], (model.intercept_ - coef @ scaler.mean_)[None]
