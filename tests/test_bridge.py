"""The bridge penalty, against grids, optimality conditions and its two named cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse

import reference
import snapline as sl
from support import (
    HARD_DESIGNS,
    assert_close,
    hard_design,
    orthogonal_signs,
    regression,
    sparse_regression,
)

SHAPES = [(200, 12), (60, 50), (25, 400)]


def objective(coef, A, b, alpha, q):
    return np.sum((b - A @ coef) ** 2) / (2 * len(b)) + alpha * np.sum(np.abs(coef) ** q)


def assert_no_coordinate_helps(fit, X, y):
    A, b, _ = reference.centre(X, y)
    squares = (A**2).mean(axis=0)
    free = fit.coef + A.T @ (b - A @ fit.coef) / len(b) / np.where(squares > 0, squares, 1)

    def along(values):
        return squares * (values - free) ** 2 / 2 + fit.alpha * np.abs(values) ** fit.q

    trials = np.r_[
        np.linspace(0, 1, 501)[:, None] * free, [(1 - 1e-5) * fit.coef, (1 + 1e-5) * fit.coef]
    ]
    assert fit.converged
    assert (along(fit.coef) - along(trials).min(axis=0)).max() <= 1e-14 * np.mean(b**2)


def duality_gap(fit, X, y):
    """Relative to the objective at zero, with the residual as the dual point."""
    A, b, _ = reference.centre(X, y)
    pulls = A.T @ (b - A @ fit.coef) / len(b)
    answer = (np.abs(pulls) / (fit.alpha * fit.q)) ** (1 / (fit.q - 1))
    conjugate = (1 - 1 / fit.q) * np.abs(pulls) * answer
    return np.sum(fit.alpha * np.abs(fit.coef) ** fit.q + conjugate - pulls * fit.coef) / np.mean(
        b**2
    )


@pytest.mark.parametrize("q", [0.1, 0.5, 1.5, 4])
@pytest.mark.parametrize("alpha", [0.02, 0.7, 3])
def test_one_coefficient_is_the_lowest_point_of_a_fine_grid(q, alpha):
    x = orthogonal_signs(1)
    slopes = np.linspace(-4, 4, 161)
    found = sl.bridge(x, x * slopes, alpha=alpha, q=q).coef[:, 0]
    grid = np.arange(-80_000, 80_001) / 20_000
    penalties = alpha * np.abs(grid) ** q
    for slope, coef in zip(slopes, found, strict=True):
        values = (grid - slope) ** 2 / 2 + penalties
        assert (coef - slope) ** 2 / 2 + alpha * abs(coef) ** q <= values.min() + 1e-14
        assert abs(coef - grid[values.argmin()]) <= 1 / 20_000


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("standardize", [False, True])
def test_q_of_1_is_the_lasso_and_q_of_2_is_ridge_and_both_are_limits(shape, standardize, rng):
    X, y = regression(*shape)
    weights = rng.uniform(0, 3, len(y))
    options = {"sample_weight": weights, "standardize": standardize}
    named = {
        1: sl.lasso(X, y, alpha=0.1, **options),
        2: sl.ridge(X, y, alpha=0.2 * weights.sum(), **options),
    }
    for q, expected in named.items():
        assert_close(sl.bridge(X, y, alpha=0.1, q=q, **options), expected, 1e-12)
        for near in (q - 1e-8, q + 1e-8):
            assert_close(sl.bridge(X, y, alpha=0.1, q=near, **options), expected, 1e-5)


@pytest.mark.parametrize("q", [1.3, 3])
def test_a_convex_fit_is_the_one_that_a_general_optimiser_finds(q):
    X, y = regression(80, 6)
    A, b, _ = reference.centre(X, y)
    found = optimize.minimize(objective, np.ones(6), (A, b, 0.2, q), jac="3-point", tol=1e-12)
    fit = sl.bridge(X, y, alpha=0.2, q=q)
    assert_close(fit.coef, found.x, 1e-7)
    assert fit.rss == pytest.approx(np.sum((y - fit.predict(X)) ** 2), rel=1e-10)


@pytest.mark.parametrize("q", [1.01, 1.5, 4, 30])
@pytest.mark.parametrize("alpha", [1e-4, 0.1, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_convex_fit_has_no_duality_gap(shape, alpha, q):
    X, y = regression(*shape, correlation=0.95)
    fit = sl.bridge(X, y, alpha=alpha, q=q)
    assert (fit.is_global, fit.converged) == (True, True)
    assert duality_gap(fit, X, y) < 1e-10


@pytest.mark.parametrize("q", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("alpha", [1e-4, 0.1])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_concave_fit_is_a_coordinate_wise_minimum_and_says_so(shape, alpha, q):
    X, y = regression(*shape, correlation=0.95)
    fit = sl.bridge(X, y, alpha=alpha, q=q)
    assert not fit.is_global
    assert "is_global=False" in repr(fit)
    assert_no_coordinate_helps(fit, X, y)


@pytest.mark.parametrize("q", [0.5, 1.1, 3])
@pytest.mark.parametrize("alpha", [1e-7, 0.01])
@pytest.mark.parametrize("shape", [(100, 24), (20, 300)])
@pytest.mark.parametrize("kind", HARD_DESIGNS)
def test_hard_designs(kind, shape, alpha, q, rng):
    X = hard_design(kind, *shape, rng)
    y = rng.normal(size=len(X)) + X[:, :5] @ (1 / np.abs(X[:, :5]).max(axis=0).clip(1e-9))
    assert_no_coordinate_helps(sl.bridge(X, y, alpha=alpha, q=q), X, y)


@pytest.mark.parametrize("q", [1.5, 3])
def test_a_slight_penalty_on_powers_gives_least_squares(q, rng):
    X = np.vander(rng.uniform(1, 2, 60), 9, increasing=True)[:, 1:]
    y = rng.normal(size=60)
    assert sl.bridge(X, y, alpha=1e-45, q=q).rss == pytest.approx(sl.ols(X, y).rss, rel=1e-7)


@pytest.mark.parametrize("alpha", [1e-25, 1e-3])
def test_equal_columns_share_a_convex_penalty(alpha):
    X, y = regression(50, 3)
    X = np.c_[X, X[:, 0]]
    convex = sl.bridge(X, y, alpha=alpha, q=1.5).coef
    assert convex[0] == pytest.approx(convex[3], rel=1e-4)


def test_a_concave_penalty_takes_one_of_two_equal_columns():
    X, y = regression(50, 3)
    assert np.count_nonzero(sl.bridge(np.c_[X, X[:, 0]], y, alpha=1e-3, q=0.5).coef[[0, 3]]) == 1


@pytest.mark.parametrize("q", [1.5, 4])
@pytest.mark.parametrize("shape", [(20, 30), (20, 300)])
def test_wide_data_in_huge_units_get_the_exact_fit_of_least_penalty(shape, q):
    X, y = regression(*shape)
    coef = sl.bridge(1e15 * X, y, alpha=1, q=q).coef * 1e15
    A, b, _ = reference.centre(X, y)
    assert_close(A @ coef, b, 1e-9)
    slopes = np.sign(coef) * np.abs(coef) ** (q - 1)
    assert_close(A.T @ np.linalg.lstsq(A.T, slopes, rcond=1e-10)[0], slopes, 1e-3)


@pytest.mark.parametrize(("q", "alpha"), [(1.003, 0.1), (1.005, 1), (1.01, 0.01)])
@pytest.mark.parametrize("seed", [0, 3])
def test_coefficients_that_underflow_just_above_the_lasso_are_zero(seed, q, alpha):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 1500))
    y = X[:, 0] + rng.normal(size=40)
    assert duality_gap(sl.bridge(X, y, alpha=alpha, q=q), X, y) < 1e-10


def test_columns_that_pay_only_together_are_found_and_a_start_chooses_the_minimum(rng):
    y, common = rng.normal(size=(2, 200))
    X = np.c_[3 * common + y, 3 * common]
    options = {"alpha": 0.08, "q": 0.3}
    assert not sl.bridge(X, y, init=[0, 0], **options).coef.any()
    assert_close(sl.bridge(X, y, **options).coef, np.array([1, -1]), 0.1)


@pytest.mark.parametrize("init", [1e300, -5.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_wild_start_does_no_harm(shape, init):
    X, y = regression(*shape)
    start = np.full(shape[1], init)
    assert_close(sl.bridge(X, y, alpha=0.1, q=3, init=start), sl.bridge(X, y, alpha=0.1, q=3), 1e-7)
    assert_no_coordinate_helps(sl.bridge(X, y, alpha=0.1, q=0.5, init=start), X, y)


@given(
    st.integers(0, 2**32),
    st.sampled_from([0.5, 1.25, 2.5]),
    st.integers(-75, 75),
    st.sampled_from(SHAPES),
)
def test_units_change_only_alpha(seed, q, exponent, shape):
    X, y = regression(*shape, seed=seed)
    unit = 16.0**exponent
    fit = sl.bridge(X, y, alpha=0.1, q=q)
    assert_close(sl.bridge(X * unit, y, alpha=0.1 * unit**q, q=q).coef * unit, fit.coef, 1e-7)
    assert_close(
        sl.bridge(X, y * unit, alpha=0.1 * unit ** (2 - q), q=q).coef / unit, fit.coef, 1e-7
    )


@pytest.mark.parametrize("q", [0.5, 1.5])
def test_standardising_and_several_targets(q, rng):
    X, y = regression(50, 6)
    X *= 10 ** rng.uniform(-5, 5, 6)
    fit = sl.bridge(X, np.c_[y, -3 * y], alpha=0.1, q=q, standardize=True)
    for coef, target in zip(fit.coef, (y, -3 * y), strict=True):
        assert_close(
            coef * X.std(axis=0), sl.bridge(X / X.std(axis=0), target, alpha=0.1, q=q).coef
        )


@pytest.mark.parametrize(
    ("shape", "q"), [((400, 30), 1.5), ((400, 300), 3), ((40, 2500), 1.5), ((500, 3000), 0.5)]
)
def test_sparse_input(shape, q):
    X, y = sparse_regression(*shape, 0.05)
    assert_close(sl.bridge(X, y, alpha=1e-3, q=q), sl.bridge(X.toarray(), y, alpha=1e-3, q=q), 1e-7)


def test_no_penalty_is_least_squares():
    X, y = regression(30, 4)
    fit = sl.bridge(X, y, alpha=0, q=0.5)
    assert fit.is_global
    assert_close(fit, sl.ols(X, y), 1e-15)


@pytest.mark.parametrize("q", [0.5, 1.5])
@pytest.mark.parametrize("shape", SHAPES)
def test_running_out_of_iterations_is_reported(shape, q):
    with pytest.warns(sl.ConvergenceWarning, match="Raise max_iter"):
        assert not sl.bridge(*regression(*shape), alpha=0.01, q=q, max_iter=2).converged


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"q": 0}, ValueError, "q must be above 0 and at most 10000, but is 0"),
        ({"q": np.inf}, ValueError, "q must be above 0"),
        ({"q": np.nan}, ValueError, "q must be above 0"),
        ({"q": "2"}, TypeError, "q must be a number"),
        ({"alpha": -1}, ValueError, "alpha must be finite and at least 0"),
        ({"init": [1]}, ValueError, "init must have 5 coefficients"),
        ({"X": sparse.eye(3000), "y": np.ones(3000)}, ValueError, "with q > 1 takes at most 2000"),
    ],
)
def test_bad_options(options, error, message):
    X, y = regression(6, 5)
    with pytest.raises(error, match=message):
        sl.bridge(**{"X": X, "y": y, "q": 1.5} | options)
