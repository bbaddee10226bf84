"""Each grouped or rolling fit is `ols` on the same rows."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import snapline as sl
from support import assert_close, each_library, regression

OPTIONS = st.fixed_dictionaries(
    {"fit_intercept": st.booleans(), "alpha": st.sampled_from([0, 0, 2.5])}
)


def assert_is_the_fit(batch, k, X, y, weights, alpha=0, fit_intercept=True, with_errors=True):
    """Returns that fit, or None if there is to be none."""
    count = np.count_nonzero(weights)
    assert batch.n_samples[k] == count
    fit, status = None, "too_few_rows"
    if count >= (1 if alpha else X.shape[1] + fit_intercept):
        with warnings.catch_warnings(record=True, action="always") as caught:
            options = {"sample_weight": weights, "fit_intercept": fit_intercept}
            fit = sl.ridge(X, y, alpha=alpha, **options) if alpha else sl.ols(X, y, **options)
        status = "rank_deficient" if caught else "ok"
    assert batch.status[k] == status
    if status != "ok":
        assert np.isnan([*batch.coefs[k], batch.intercepts[k], batch.r2[k]]).all()
        return None
    assert_allclose(
        batch.coefs[k], fit.coef, rtol=1e-9, atol=1e-10 * np.abs(fit.coef).max() + 1e-13
    )
    assert_allclose(
        [batch.intercepts[k], batch.r2[k]], [fit.intercept, fit.r2], rtol=1e-8, atol=1e-9
    )
    if alpha:
        assert batch.stderrs is None
    elif with_errors:
        errors = [batch.intercept_stderrs[k], *batch.stderrs[k]]
        expected = [fit.intercept_stderr, *fit.stderr]
        assert_allclose(errors[1 - fit_intercept :], expected[1 - fit_intercept :], rtol=1e-7)
    return fit


def awkward(rows, columns, seed):
    """With a dummy that is rarely on, and weights of which some are zero."""
    rng = np.random.default_rng(seed)
    X, y = regression(rows, columns, seed=seed)
    if seed % 2:
        X[:, -1] = rng.random(rows) < 0.15
    weights = rng.uniform(0.5, 2, rows) * (rng.random(rows) > 0.2) if seed % 3 else np.ones(rows)
    weights[0] = 1
    return X, y, weights


@given(
    st.integers(1, 400),
    st.integers(1, 6),
    st.integers(1, 30),
    st.booleans(),
    OPTIONS,
    st.integers(0, 99),
)
def test_each_group(rows, columns, count, is_sorted, options, seed):
    X, y, weights = awkward(rows, columns, seed)
    groups = np.random.default_rng(seed).integers(count, size=rows) ** 2
    groups = np.sort(groups) if is_sorted else groups
    fit = sl.grouped_ols(X, y, groups=groups, sample_weight=weights, **options)
    assert_array_equal(fit.groups, np.unique(groups))
    for k, own in enumerate(fit.groups[:, None] == groups):
        assert_is_the_fit(fit, k, X[own], y[own], weights[own], **options)


@given(
    st.integers(1, 90),
    st.integers(1, 4),
    st.none() | st.integers(5, 40),
    st.none() | st.floats(3, 50),
    OPTIONS,
    st.integers(0, 99),
)
def test_each_row(rows, columns, window, halflife, options, seed):
    X, y, weights = awkward(rows, columns, seed)
    fit = sl.rolling_ols(
        X, y, window=window, halflife=halflife, min_rows=1, sample_weight=weights, **options
    )
    for i in range(rows):
        own = np.arange(max(0, i + 1 - (window or rows)), i + 1)
        decayed = weights[own] * 0.5 ** ((i - own) / (halflife or np.inf))
        expected = assert_is_the_fit(
            fit, i, X[own], y[own], decayed, **options, with_errors=not halflife
        )
        if i + 1 < rows:
            assert_allclose(
                fit.forecast[i + 1],
                expected.predict(X[[i + 1]])[0] if expected else np.nan,
                atol=1e-7,
            )


@pytest.mark.parametrize("window", [None, 7, 250, 2500])
@pytest.mark.parametrize("halflife", [None, 90])
def test_long_series_at_high_levels_with_spikes(window, halflife, rng):
    X, y = regression(20_000, 3)
    X[:, 0], y = X[:, 0] + 1e9, y + 1e9
    X[[0, 7, 5000, 5001], 1] = 1e12
    fit = sl.rolling_ols(X, y, window=window, halflife=halflife)
    assert (fit.status == "too_few_rows").sum() == (window or 4) - 1
    for i in [*rng.integers(2600, 20_000, 25), 19_999, 5001 + (window or 0)]:
        own = np.arange(i + 1 - window if window else 0, i + 1)
        weights = 0.5 ** ((i - own) / (halflife or np.inf))
        expected = sl.ols(X[own], y[own], sample_weight=weights)
        assert np.abs((fit.coefs[i] - expected.coef) / expected.stderr).max() < 1e-6


def test_a_row_that_has_left_the_window_changes_no_bit():
    X, y = regression(500, 3)
    spiked = X.copy()
    spiked[100], spiked[110] = 1e15, 1e300
    clean, fit = sl.rolling_ols(X, y, window=20), sl.rolling_ols(spiked, y, window=20)
    assert set(fit.status[110:130]) == {"out_of_range"}
    for name in ("coefs", "stderrs", "r2"):
        assert_array_equal(getattr(fit, name)[130:], getattr(clean, name)[130:])


def test_a_forecast_never_sees_its_own_row():
    X, y = regression(600, 2)
    changed = np.where(np.arange(600) >= 300, -y, y)
    for options in ({}, {"window": 30}, {"halflife": 10}):
        assert_array_equal(
            sl.rolling_ols(X, y, **options).forecast[:301],
            sl.rolling_ols(X, changed, **options).forecast[:301],
        )


def test_errors_under_forgetting_match_the_scatter_of_the_coefficients(rng):
    X = rng.normal(size=(200_000, 2))
    fit = sl.rolling_ols(X, rng.normal(size=200_000), halflife=40)
    assert_allclose(fit.coefs[500:].std(axis=0), fit.stderrs[500:].mean(axis=0), rtol=0.05)


@each_library
def test_a_dropped_row_keeps_its_place(table):
    X, y = regression(60, 2)
    X[20, 0] = y[30] = y[59] = np.nan
    fit = sl.rolling_ols(table({"a": X[:, 0], "b": X[:, 1]}), y, window=10, missing="drop")
    assert (fit.n_dropped, fit.feature_names, len(fit.coefs)) == (3, ("a", "b"), 60)
    assert_close(fit.coefs[25], sl.ols(X[16:26], y[16:26], missing="drop").coef)
    assert np.flatnonzero(np.isnan(fit.forecast[10:])).tolist() == [10]
    assert fit.forecast[59] == pytest.approx(sl.ols(X[49:59], y[49:59]).predict(X[59:])[0])
    by_formula = sl.rolling_ols(
        "y ~ a + b", table({"a": X[:, 0], "b": X[:, 1], "y": y}), window=10, missing="drop"
    )
    assert_array_equal(by_formula.coefs, fit.coefs)


@pytest.mark.parametrize(("columns", "size"), [(3, 60_000), (40, 900)])
@pytest.mark.parametrize("options", [{}, {"alpha": 3.0}, {"fit_intercept": False}])
def test_large_groups_beside_small_ones(columns, size, options, rng):
    X, y, weights = awkward(2 * size + 100, columns, seed=2)
    groups = rng.permutation(np.repeat([0, 1, 2], [size, size, 100]))
    X[groups == 1, 1] = 2 * X[groups == 1, 0]
    fit = sl.grouped_ols(X, y, groups=groups, sample_weight=weights, **options)
    for k in range(3):
        assert_is_the_fit(fit, k, X[groups == k], y[groups == k], weights[groups == k], **options)


def test_a_stack_is_its_groups():
    X, y = regression(600, 3)
    y[5] = np.nan
    expected = sl.grouped_ols(X, y, groups=np.arange(600) // 20, missing="drop")
    found = sl.grouped_ols(X.reshape(30, 20, 3), y.reshape(30, 20), missing="drop")
    np.testing.assert_equal(vars(found), vars(expected))


def test_keys_of_any_type_a_formula_and_prediction():
    X, y = regression(90, 2)
    keys = np.array(["w", "u", "v"] * 30, object)
    keys[0], keys[1] = None, "gone"
    y[1] = np.nan
    data = pd.DataFrame({"y": y, "a": X[:, 0], "b": X[:, 1], "g": keys})
    fit = pickle.loads(pickle.dumps(sl.grouped_ols("y ~ a + b", data, groups="g", missing="drop")))
    assert dict(zip(fit.groups, fit.status, strict=True)) == {
        "gone": "too_few_rows",
        **dict.fromkeys("uvw", "ok"),
    }
    predicted = fit.predict(data)
    assert np.isnan(predicted[:2]).all()
    assert_close(predicted[2::3], sl.ols(X[2::3], y[2::3]).predict(X[2::3]))
    with pytest.raises(ValueError, match="never saw"):
        fit.predict(data.assign(g="new"))
    for labels in ([(k % 2, "x") for k in range(88)], np.datetime64("2020") + np.arange(88) % 2):
        assert_close(
            sl.grouped_ols(X[2:], y[2:], groups=labels).coefs[0], sl.ols(X[2::2], y[2::2]).coef
        )


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    X, y = regression(50, 2)
    found, expected = sl.rolling_ols(X * [unit, 1], y, window=9), sl.rolling_ols(X, y, window=9)
    assert_allclose(found.coefs * [unit, 1], expected.coefs, rtol=1e-9)
    assert_allclose(found.stderrs * [unit, 1], expected.stderrs, rtol=1e-9)


def test_a_sum_in_float32_is_dependent():
    X = regression(50, 2)[0].astype("f4")
    assert set(sl.rolling_ols(np.c_[X, X.sum(axis=1)], np.arange(50), window=9).status[8:]) == {
        "rank_deficient"
    }


def test_a_gap_does_not_hide_a_columns_precision():
    X, y = regression(40, 3)
    a, b = X[:, :2].astype("f4").T
    data = pd.DataFrame({"a": a, "b": b, "sum": a + b, "c": np.r_[np.nan, X[1:, 2]]})
    fit = sl.grouped_ols(data, y, groups=np.arange(40) % 2, missing="drop")
    assert set(fit.status) == {"rank_deficient"}


def test_a_penalty_that_dwarfs_the_rows():
    X, y = regression(40, 3)
    assert_close(sl.rolling_ols(1e-18 * X, y, alpha=1).coefs[-1], sl.ridge(1e-18 * X, y).coef)


def test_through_a_long_gap_a_fit_stands_until_its_rows_are_forgotten():
    X, y = regression(1500, 2)
    y[100:] = np.nan
    fit = sl.rolling_ols(X, y, halflife=2, missing="drop")
    assert_allclose(fit.stderrs[99:760], fit.stderrs[[99] * 661], rtol=1e-9)
    assert set(fit.status[780:]) == {"too_few_rows"}


def test_a_group_that_is_tiny_beside_the_rest_is_out_of_range():
    X, y = regression(60, 2)
    y[:20] *= 1e-150
    assert sl.grouped_ols(X, y, groups=np.arange(60) // 20).status.tolist() == [
        "out_of_range",
        "ok",
        "ok",
    ]


def test_a_list_of_masked_groups_keeps_its_masks():
    X, y = regression(40, 2)
    masked = np.ma.masked_array(y, np.arange(40) == 3).reshape(2, 20)
    assert sl.grouped_ols(list(X.reshape(2, 20, 2)), list(masked), missing="drop").n_dropped == 1


def test_the_bits_do_not_depend_on_the_threads():
    X, y = regression(60_000, 4)

    def fits():
        groups = np.arange(60_000) % 700
        return [
            vars(fit)
            for fit in (
                sl.rolling_ols(X, y),
                sl.rolling_ols(X, y, window=50),
                sl.grouped_ols(X, y, groups=groups),
            )
        ]

    sl.set_num_threads(1)
    expected = fits()
    sl.set_num_threads(3)
    np.testing.assert_equal(fits(), expected)


X, Y = regression(30, 2)


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        (sl.rolling_ols, {"window": 2}, "window must be at least 3"),
        (sl.rolling_ols, {"window": 5, "min_rows": 6}, "min_rows must be at most window"),
        (sl.rolling_ols, {"halflife": 0}, "halflife must be above 0"),
        (sl.rolling_ols, {"alpha": -1}, "alpha must be finite"),
        (sl.rolling_ols, {"y": np.c_[Y, Y]}, "must be 1 in rolling_ols"),
        (sl.rolling_ols, {"X": np.ones((30, 201))}, "at most 200"),
        (sl.rolling_ols, {"y": np.r_[Y[:29], np.nan]}, "y has a NaN in row 29. Pass missing"),
        (
            sl.rolling_ols,
            {"y": np.r_[np.nan, Y[1:29], np.inf], "missing": "drop"},
            "an infinity in row 29",
        ),
        (sl.grouped_ols, {"groups": [1, 2]}, "groups has 2 rows"),
        (sl.grouped_ols, {"groups": [1] * 29 + [None]}, "missing label in row 29"),
        (sl.grouped_ols, {"X": X.reshape(3, 10, 2)}, r"y must have shape \(3, 10\)"),
    ],
)
def test_bad_input(model, change, message):
    with pytest.raises(ValueError, match=message):
        model(**{"X": X, "y": Y} | change)
