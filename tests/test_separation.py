"""Classes that have no maximum-likelihood fit, and those that only look so."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import snapline as sl
from reference.logistic import violation
from support import assert_close, classification


def is_separated(X, y):
    """Whether some coefficients give no row a negative margin, and some row a positive one."""
    Z, classes = np.c_[np.ones(len(y)), X], np.eye(y.max() + 1)
    margins = np.array(
        [np.kron(classes[own] - other, z) for z, own in zip(Z, y, strict=True) for other in classes]
    )
    best = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return best.fun < -1e-6


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("has_ties", [False, True])
def test_the_verdict_is_that_of_linear_programming(has_ties, classes, rng):
    verdicts = []
    for _ in range(60):
        X, y = classification(rng.integers(15, 50), 3, classes, seed=rng, strength=4)
        X = X.round() if has_ties else X
        verdicts.append(is_separated(X, y))
        if verdicts[-1]:
            with pytest.raises(sl.NoSolutionError, match="separated"):
                sl.logistic(X, y)
        else:
            assert violation(sl.logistic(X, y), X, y) < 1e-12
    assert 5 < sum(verdicts) < 55


def test_quasi_separation_by_one_column():
    with pytest.raises(sl.NoSolutionError, match=r"separated by column 0, .* Add a penalty"):
        sl.logistic(np.repeat([0.0, 0, 1], [4, 2, 4]), np.repeat([0, 1, 1], [4, 2, 4]))


@pytest.mark.parametrize("held", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rows", [300, 20_000])
def test_a_rare_dummy_with_one_outcome_is_named(rows, classes, held):
    X, y = classification(rows, 3, classes)
    dummy = np.isin(np.arange(rows), np.flatnonzero(y == 1)[[5, 9]])
    with pytest.raises(sl.NoSolutionError, match="separated by column 3,"):
        sl.logistic(held(np.c_[X, dummy]), y)


def test_ties_on_a_slanted_boundary_name_its_columns(rng):
    X = np.c_[rng.integers(5, size=(2000, 2)), rng.normal(size=2000)]
    y = X[:, 0] - 2 * X[:, 1] + rng.uniform(-0.5, 0.5, 2000) > -1
    with pytest.raises(sl.NoSolutionError, match="separated by columns 0 and 1,"):
        sl.logistic(X, y)


def test_wide_data_are_separated(real_data):
    for name in ("leukemia", "polarity"):
        with pytest.raises(sl.NoSolutionError, match="separated"):
            sl.logistic(*real_data(name))


def test_thousands_of_sparse_columns_that_separate_only_together():
    X, y = classification(1500, 2100, density=0.03)
    X.data -= 0.5
    with pytest.raises(sl.NoSolutionError, match="separated"):
        sl.logistic(X, y)


def test_a_baseline_with_one_outcome_among_thousands_of_sparse_dummies(rng):
    group = np.repeat(np.arange(2100), 6)
    y = (np.tile(np.arange(6), 2100) % 2) | (group == 0)
    dummies = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), group)))[:, 1:]
    with pytest.raises(sl.NoSolutionError, match="separated"):
        sl.logistic(sparse.hstack([dummies, rng.normal(size=(len(y), 2))]), y)


def test_one_tied_pair_does_not_hide_the_separation_of_wide_data(rng):
    for _ in range(40):
        X = rng.integers(-3, 4, (3, 7))[[0, 0, 1, 2]]
        with pytest.raises(sl.NoSolutionError, match="separated"):
            sl.logistic(X, [0, 1, 1, 0], sample_weight=rng.uniform(1, 2, 4))


@pytest.mark.parametrize("model", [sl.logistic_path, sl.logistic_cv])
def test_an_unpenalised_column_that_separates_is_named(model):
    X, y = classification(100, 3)
    with pytest.raises(sl.NoSolutionError, match="separated by column 3,"):
        model(np.c_[X, y], y, penalty_factor=[1, 1, 1, 0])


def test_rows_without_weight_do_not_overlap():
    with pytest.raises(sl.NoSolutionError, match="separated"):
        sl.logistic(np.arange(6), [0, 0, 1, 0, 1, 1], sample_weight=[1, 1, 0, 1, 1, 1])


@pytest.mark.parametrize("rows", [20, 50_000])
def test_one_swapped_pair_is_enough_for_a_fit(rows):
    x = np.arange(rows, dtype=float)
    y = (x >= rows // 2).astype(int)
    y[rows // 2 - 1 : rows // 2 + 1] = 1, 0
    assert sl.logistic(x, y).coef[0] == pytest.approx(1.3101, abs=1e-3)


@pytest.mark.parametrize("overlap", [1e-3, 1e-6, 1e-9])
def test_a_slight_overlap_is_enough_for_a_fit(overlap):
    X, y = np.array([[-3, -2, -1, overlap, 0, 1, 2, 3]]).T, np.repeat([0, 1], 4)
    # The near pair pulls by half its gap, and the two rows at 1 by their chances of being wrong.
    assert sl.logistic(X, y).coef[0] == pytest.approx(np.log(4 / overlap), 1e-2)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_strong_signal_is_no_separation(classes):
    X, y = classification(20_000, 5, classes, strength=150)
    fit = sl.logistic(X, y)
    assert (fit.predict(X) == y).mean() > 0.99
    assert violation(fit, X, y) < 1e-12


@pytest.mark.parametrize("alpha", [0, 1e-3])
@pytest.mark.parametrize("far", [1e4, 1e9, 1e15])
@pytest.mark.parametrize("rows", [200, 15_000])
def test_a_far_row_on_its_own_side_changes_nothing(rows, far, alpha):
    X, y = classification(rows, 3)
    plain = sl.logistic(X, y, alpha=alpha * (rows + 1) / rows)
    fit = sl.logistic(np.r_[[[far, 0, 0]], X], np.r_[plain.coef[0] > 0, y], alpha=alpha)
    assert_close(fit, plain, 1e-6)
    if alpha == 0:
        assert_close(fit.stderr, plain.stderr, 1e-7)
        assert fit.intercept_stderr == pytest.approx(plain.intercept_stderr)
