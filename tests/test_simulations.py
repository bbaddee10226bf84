"""Seeded simulations of what the formulas promise. Each bound is four standard errors."""

import numpy as np
import pytest

import snapline as sl
from support import regression

X = regression(25, 3, correlation=0.8)[0]
TRUTH = np.array([1.0, -2.0, 0.5])
MEANS = 3 + X @ TRUTH
DRAWS = 20_000


def assert_mean_is(samples, expected):
    samples = np.asarray(samples, float)
    error = samples.std(axis=0) / np.sqrt(len(samples))
    assert (np.abs(samples.mean(axis=0) - expected) <= 4 * error).all(), samples.mean(axis=0)


def covers(intervals, truth):
    return (intervals[..., 0] <= truth) & (truth <= intervals[..., 1])


def noisy_targets(rng, weights=1.0):
    return (MEANS + 2 * rng.normal(size=(DRAWS, len(X))) / np.sqrt(weights)).T


@pytest.mark.parametrize(
    "weights", [np.ones(25), np.linspace(0.2, 5, 25)], ids=["plain", "weighted"]
)
def test_least_squares_is_unbiased_and_its_intervals_cover(weights, rng):
    fit = sl.ols(X, noisy_targets(rng, weights), sample_weight=weights)
    assert_mean_is(np.c_[fit.intercept, fit.coef, fit.sigma**2], [3, *TRUTH, 4])
    assert_mean_is(covers(fit.conf_int(), TRUTH), 0.95)
    assert_mean_is(covers(fit.intercept_conf_int(), 3), 0.95)
    assert_mean_is(fit.test(np.eye(3), TRUTH).f_pvalue < 0.05, 0.05)

    new = noisy_targets(rng, weights)
    assert_mean_is(covers(fit.predict_interval(X[:3], "mean"), MEANS[:3, None]).T, 0.95)
    assert_mean_is(covers(fit.predict_interval(X[:3], sample_weight=weights[:3]), new[:3]).T, 0.95)
    test_error = np.average((new - fit.predict(X)) ** 2, axis=0, weights=weights)
    assert_mean_is(test_error - fit.expected_test_error, 0)
    assert_mean_is(fit.train_error, 4 * (25 - 4) / weights.sum())


@pytest.mark.parametrize(
    "model",
    [
        lambda y: sl.ridge(X, y, alpha=6),
        lambda y: sl.tikhonov(X, y, L=sl.difference_operator(3), alpha=6, prior_mean=[1, 0, 0]),
    ],
    ids=["ridge", "tikhonov"],
)
def test_the_bias_and_variance_of_a_penalised_fit(model, rng):
    targets = noisy_targets(rng)
    first = model(targets[:, 0])
    deviations = model(targets).coef - TRUTH - first.bias(TRUTH)
    assert_mean_is(deviations, 0)
    assert_mean_is(deviations[:, :, None] * deviations[:, None], first.cov * 4 / first.sigma**2)


@pytest.mark.parametrize(
    ("model", "scales"),
    [
        (sl.tls, [1, 1, 1, 1]),
        (lambda X, y: sl.tls(X, y, noise_scale=[2, 1, 0, 4]), [1, 0.5, 0, 2]),
        (lambda X, y: sl.dls(X, y, exact_columns=1), [1, 0, 1, 0]),
    ],
    ids=["tls", "tls with scales", "dls"],
)
def test_intervals_cover_when_the_predictors_are_noisy(model, scales, rng):
    exact = regression(1000, 3, correlation=0.3)[0]
    table = np.c_[exact, 3 + exact @ TRUTH]
    hits = []
    for _ in range(2000):
        noisy = table + 0.6 * rng.normal(size=table.shape) * scales
        fit = model(noisy[:, :3], noisy[:, 3])
        hits.append(covers(np.r_[[fit.intercept_conf_int()], fit.conf_int()], [3, *TRUTH]))
    assert_mean_is(hits, 0.95)
