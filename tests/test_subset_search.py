"""What `best_subset` gives where it has no proof."""

import numpy as np
import pytest

import reference
import snapline as sl
from reference.subsets import rss_of
from support import regression


def unproven(X, y, cause="far too many", **options):
    with pytest.warns(sl.ConvergenceWarning, match=f"better ones may exist.*{cause}"):
        fit = sl.best_subset(X, y, **options)
    assert (fit.proven, fit.converged, fit.method) == (False, False, "local_search")
    assert (np.diff(fit.rss_by_size[np.isfinite(fit.rss_by_size)]) <= 0).all()
    return fit


def assert_no_swap_helps(X, y, support, fixed=()):
    A, b, _ = reference.centre(X, y)
    rss = rss_of(A, b, support)
    for leaving in set(support) - set(fixed):
        basis = np.linalg.qr(A[:, [j for j in support if j != leaving]])[0]
        others, residual = (v - basis @ (basis.T @ v) for v in (np.delete(A, support, 1), b))
        gains = (residual @ others) ** 2 / (others**2).sum(axis=0)
        assert residual @ residual - gains.max() >= rss * (1 - 1e-9)


def test_a_wide_problem_gets_its_true_columns_by_default():
    X, y = regression(300, 2000, noise=1)
    fit = unproven(X, y)
    assert (fit.support.tolist(), fit.criterion) == (list(range(10)), "ebic")
    assert len(fit.supports) == 1 + int(300 / np.log(2000))


def test_plain_bic_runs_into_the_size_limit_and_says_so():
    X, y = regression(60, 2000)
    with (
        pytest.warns(sl.GridWarning, match="largest that was searched"),
        pytest.warns(sl.ConvergenceWarning, match="better ones"),
    ):
        sl.best_subset(X, y, criterion="bic")


@pytest.mark.parametrize("include", [(), (17, 400)])
@pytest.mark.parametrize("correlation", [0.5, 0.98])
def test_no_single_swap_improves_any_size(correlation, include):
    X, y = regression(80, 700, noise=3, correlation=correlation)
    fit = unproven(X, y, max_size=12, include=include)
    A, b, _ = reference.centre(X, y)
    for support in fit.supports[max(1, len(include)) :]:
        assert set(include) <= set(support)
        assert fit.rss_by_size[len(support)] == pytest.approx(rss_of(A, b, support), rel=1e-10)
        assert_no_swap_helps(X, y, support, include)


def test_small_sizes_are_still_searched_in_full(rng):
    y, common = rng.normal(size=(2, 60))
    X = np.c_[y[:, None] + rng.normal(size=(60, 1000)), 1e3 * common + y, 1e3 * common]
    fit = unproven(X, y + 0.01 * rng.normal(size=60), size=8)
    assert all({1000, 1001} <= set(support) for support in fit.supports[2:])


def test_spectra_and_genes(real_data):
    for name in ("gasoline", "riboflavin"):
        X, y = real_data(name)
        assert_no_swap_helps(X, y, unproven(X, y, size=9).support)


def test_without_time_it_is_forward_selection():
    X, y = regression(100, 25, noise=3, correlation=0.9)
    fit = unproven(X, y, "time_limit=0 ran out", time_limit=0)
    A, b, _ = reference.centre(X, y)
    chosen = []
    for support in fit.supports[1:]:
        chosen.append(min(set(range(25)) - set(chosen), key=lambda j: rss_of(A, b, [*chosen, j])))
        assert support.tolist() == sorted(chosen)


def test_the_time_limit_ends_a_search_that_would_take_years(rng):
    X, y = rng.normal(size=(300, 200)), rng.normal(size=300)
    assert len(unproven(X, y, "time_limit=0.3 ran out", time_limit=0.3).supports) == 201


def test_the_largest_of_very_many_sizes_wait_for_time(rng):
    X, y = rng.normal(size=(700, 600)), rng.normal(size=700)
    assert len(unproven(X, y, "ran out", time_limit=0).supports) == 501
