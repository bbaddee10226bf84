"""Other ways to standard errors, ridge's cross-validation, posteriors and components."""

import numpy as np
from scipy import linalg

from peers import centred, find, moments


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def statsmodels_errors(X, y, cov="classical", lags=None, cluster=None, method="pinv", shown=False):
    model = find("statsmodels.regression.linear_model", "OLS")(y, with_ones(X))
    if cluster is not None:
        options = {"cov_type": "cluster", "cov_kwds": {"groups": cluster}}
    elif cov == "HAC":
        options = {"cov_type": cov, "cov_kwds": {"maxlags": lags}}
    else:
        options = {"cov_type": "nonrobust" if cov == "classical" else cov}
    fit = model.fit(method, **options)
    if shown:
        str(fit.summary())
    return fit.bse[1:]


def errors_by_hand(X, y, cov="classical", lags=None, cluster=None):
    n, p = X.shape
    gram, products = moments(X, y)
    inverse = np.linalg.inv(gram)
    coef = inverse @ products
    if cov == "classical" and cluster is None:
        return np.sqrt((n * y.var() - coef @ products) / (n - p - 1) * inverse.diagonal())

    scores = X - np.ones(n) @ X / n
    residuals = y - y.mean() - scores @ coef
    if cov == "HC3":
        residuals /= 1 - 1 / n - np.einsum("ij,ij->i", scores @ inverse, scores)
    scores *= residuals[:, None]
    factor = n / (n - p - 1) if cov == "HC1" else 1
    if cluster is not None:
        scores = np.column_stack([np.bincount(cluster, column) for column in scores.T])
        factor = (n - 1) / (n - p - 1) * len(scores) / (len(scores) - 1)
    meat = scores.T @ scores
    for lag in range(1, (lags or 0) + 1):
        cross = scores[lag:].T @ scores[:-lag]
        meat += (1 - lag / (lags + 1)) * (cross + cross.T)
    return np.sqrt(factor * (inverse @ meat @ inverse).diagonal())


def statsmodels_influence(X, y):
    model = find("statsmodels.regression.linear_model", "OLS")
    return model(y, with_ones(X)).fit().get_influence().cooks_distance[0]


def influence_by_hand(X, y):
    n, p = X.shape
    gram, products = moments(X, y)
    inverse, rows = np.linalg.inv(gram), X - np.ones(n) @ X / n
    squares = (y - y.mean() - rows @ (inverse @ products)) ** 2
    leverage = 1 / n + np.einsum("ij,ij->i", rows @ inverse, rows)
    return squares / squares.sum() * (n - p - 1) / (p + 1) * leverage / (1 - leverage) ** 2


def ridge_cv(X, y, alphas, cv=None):
    folds = cv and find("sklearn.model_selection", "KFold")(cv, shuffle=True, random_state=0)
    model = find("sklearn.linear_model", "RidgeCV")
    return model(alphas, cv=folds, scoring=cv and "neg_mean_squared_error").fit(X, y).coef_


def leaving_out(left, squares, y, alphas):
    """The alpha of least error, given U and the squared singular values of the centred X."""
    kept = squares[:, None] / (squares[:, None] + alphas)
    y = y - y.mean()
    errors = (y[:, None] - left @ (kept * (y @ left)[:, None])) / (1 - 1 / len(y) - left**2 @ kept)
    return alphas[np.einsum("ij,ij->j", errors, errors).argmin()]


def ridge_cv_by_hand(X, y, alphas):
    gram, products = moments(X, y)
    squares, right = np.linalg.eigh(gram)
    to_left = right / np.sqrt(squares)
    left = X @ to_left
    left -= np.ones(len(X)) @ X / len(X) @ to_left
    return right @ (products @ right / (squares + leaving_out(left, squares, y, alphas)))


def ridge_cv_by_svd(X, y, alphas):
    left, values, right = np.linalg.svd(centred(X, y)[:, :-1], full_matrices=False)
    alpha = leaving_out(left, values**2, y, alphas)
    return right.T @ (values / (values**2 + alpha) * ((y - y.mean()) @ left))


def ridge_path_by_hand(X, y, alphas):
    gram, products = moments(X, y)
    squares, right = np.linalg.eigh(gram)
    return (products @ right / (squares + alphas[:, None])) @ right.T


def tikhonov_by_hand(X, y, L):
    gram, products = moments(X, y)
    return np.linalg.solve(gram + L.T @ L, products)


def tikhonov_by_qr(X, y, L):
    table = centred(X, y)
    return linalg.lstsq(
        np.r_[table[:, :-1], L], np.r_[table[:, -1], np.zeros(len(L))], lapack_driver="gelsy"
    )[0]


def bayesian_ridge(X, y):
    return find("sklearn.linear_model", "BayesianRidge")().fit(X, y).coef_


def pca(package, solver):
    def variances(X, _, n_components):
        model = find(f"{package}.decomposition", "PCA")
        return model(n_components, svd_solver=solver).fit(X).explained_variance_

    return variances


def complex_by_hand(X, y):
    mean, adjoint = np.ones(len(X)) @ X / len(X), X.conj().T
    gram = adjoint @ X - len(X) * np.outer(mean.conj(), mean)
    return np.linalg.solve(gram, adjoint @ y - y.sum() * mean.conj())
