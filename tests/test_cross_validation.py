import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as splitters

import snapline as sl
from support import assert_close, regression, sparse_regression


def by_hand(X, y, splits, alphas, sample_weight=None, **options):
    """The test errors, (folds, alphas), of single fits on copies of the rows."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight

    def error(train, test, alpha):
        fit = sl.elastic_net(
            X[train], y[train], alpha=alpha, sample_weight=weights[train], **options
        )
        return np.average((y[test] - fit.predict(X[test])) ** 2, weights=weights[test])

    return np.array([[error(*split, alpha) for alpha in alphas] for split in splits])


def assert_equals_refitting(X, y, cv, tolerance=1e-9, **options):
    fit = sl.elastic_net_cv(X, y, cv=cv, alphas=7, eps=0.01, **options)
    errors = by_hand(X, y, cv.split(X) if hasattr(cv, "split") else cv, fit.alphas, **options)
    np.testing.assert_allclose(fit.cv_mean, errors.mean(axis=0), rtol=tolerance)
    standard_errors = errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
    assert (np.abs(fit.cv_se - standard_errors) <= tolerance * fit.cv_mean).all()
    assert_close(fit, sl.elastic_net(X, y, alpha=fit.alpha, **options), tolerance)


PROBLEMS = {
    "tall": regression(203, 12, noise=2),
    "wide": regression(42, 300),
    "sparse-tall": sparse_regression(300, 20, 0.1),
    "sparse-wide": sparse_regression(60, 150, 0.2),
}
SPLITTERS = [
    splitters.KFold(4),
    splitters.TimeSeriesSplit(3),
    splitters.ShuffleSplit(3, test_size=0.3, random_state=0),
    splitters.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
]


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
@pytest.mark.parametrize(
    "options",
    [{"l1_ratio": 1}, {"standardize": True}, {"fit_intercept": False, "standardize": True}],
    ids=str,
)
def test_it_equals_refitting_each_fold(problem, cv, options, rng):
    X, y = PROBLEMS[problem]
    assert_equals_refitting(X, y, cv, **options)
    assert_equals_refitting(X, y, cv, sample_weight=rng.integers(4, size=len(y)), **options)


def test_folds_may_repeat_rows_or_leave_some_untested(rng):
    X, y = PROBLEMS["tall"]
    rows = np.arange(len(y))
    assert_equals_refitting(X, y, [rng.integers(len(y), size=(2, 100)) for _ in range(3)])
    assert_equals_refitting(X, y, [(rows[rows % 7 != k], rows[k::7]) for k in range(3)])
    assert_equals_refitting(X[:30], y[:30], splitters.LeaveOneOut())
    factors = np.r_[0, rng.uniform(0.5, 2, 11)]
    assert_equals_refitting(X, y, splitters.KFold(3), penalty_factor=factors, positive=True)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_held_out_fold_leaves_no_trace(standardize):
    X, y = (array.copy() for array in PROBLEMS["tall"])
    X[:, 10] = 0.1
    X[:3, 10] = 5
    X[-1, 11] = 1e9
    assert_equals_refitting(X, y, splitters.KFold(4), standardize=standardize)


@pytest.mark.parametrize(("noise", "difference"), [(1e-6, 1), (1, 1e-6)])
def test_tiny_errors_and_ill_conditioned_columns_keep_their_digits(noise, difference, rng):
    X, y = regression(400, 5, noise=noise)
    X = np.column_stack([X, X[:, 0] + difference * rng.normal(size=400)])
    alphas, splits = [1e-3, 1e-7, 1e-14, 0], list(splitters.KFold(3).split(X))
    fit = sl.lasso_cv(X, y, alphas=alphas, cv=splits)
    expected = by_hand(X, y, splits, alphas, l1_ratio=1).mean(axis=0)
    np.testing.assert_allclose(fit.cv_mean, expected, rtol=1e-6)


@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1])
@pytest.mark.parametrize("rows", [33, 64, 203])
def test_a_count_gives_the_folds_of_a_shuffled_kfold(seed, rows):
    X, y = regression(rows, 4)
    cv = splitters.KFold(6, shuffle=True, random_state=seed)
    fit = sl.lasso_cv(X, y, cv=6, random_state=seed)
    np.testing.assert_array_equal(fit.cv_mean, sl.lasso_cv(X, y, cv=cv).cv_mean)


def test_groups_masks_and_generators():
    X, y = PROBLEMS["tall"]
    groups, cv = np.arange(len(y)) % 3, splitters.LeaveOneGroupOut()
    expected = sl.lasso_cv(X, y, cv=cv, groups=groups).cv_mean
    masks = [(groups != k, groups == k) for k in range(3)]
    for folds in (masks, cv.split(X, y, groups)):
        np.testing.assert_array_equal(sl.lasso_cv(X, y, cv=folds).cv_mean, expected)


def test_groups_and_masks_in_another_order_are_refused():
    X, y = PROBLEMS["tall"]
    groups = pd.Series(np.arange(len(y)) // 50)[::-1]
    with pytest.raises(ValueError, match="indexes of X and groups differ"):
        sl.lasso_cv(pd.DataFrame(X), y, cv=splitters.GroupKFold(3), groups=groups)
    with pytest.raises(ValueError, match="indexes of y and a mask in fold 0 of cv differ"):
        sl.lasso_cv(X, pd.Series(y), cv=[(groups > 0, groups == 0)])


def test_the_two_rules():
    X, y = PROBLEMS["wide"]
    least, cautious = (sl.lasso_cv(X, y, rule=rule) for rule in ("min", "1se"))
    best = least.cv_mean.argmin()
    within = least.cv_mean <= least.cv_mean[best] + least.cv_se[best]
    assert least.alpha == least.alpha_min == cautious.alpha_min == least.alphas[best]
    assert cautious.alpha == least.alpha_1se == least.alphas[within].max() > least.alpha
    assert_close(cautious, sl.lasso(X, y, alpha=cautious.alpha))
    np.testing.assert_array_equal(least.alphas, least.path.alphas)
    assert_close(least.path.coefs, sl.lasso_path(X, y).coefs)


def test_the_best_of_several_ratios_is_chosen():
    X, y = PROBLEMS["wide"]
    ratios = [0.1, 1.0, 0.5, 0]
    fit = sl.elastic_net_cv(X, y, l1_ratio=ratios, alphas=20)
    each = [sl.elastic_net_cv(X, y, l1_ratio=ratio, alphas=20) for ratio in ratios]
    np.testing.assert_array_equal(fit.cv_mean_by_ratio, [one.cv_mean for one in each])
    np.testing.assert_array_equal(fit.alphas_by_ratio, [one.alphas for one in each])
    best = min(each, key=lambda one: one.cv_mean.min())
    assert (fit.l1_ratio, fit.alpha, fit.path.l1_ratio) == (
        best.l1_ratio,
        best.alpha,
        best.l1_ratio,
    )
    np.testing.assert_array_equal(fit.coef, best.coef)


@pytest.mark.parametrize("problem", ["tall", "wide"])
@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_the_choice_does_not_depend_on_the_units_of_y(problem, unit):
    X, y = PROBLEMS[problem]
    assert sl.lasso_cv(X, unit * y).alpha / unit == pytest.approx(sl.lasso_cv(X, y).alpha)


def test_a_fold_without_test_weight_is_left_out():
    X, y = PROBLEMS["tall"]
    splits = list(splitters.KFold(3).split(X))
    weights = np.isin(np.arange(len(y)), splits[0][0])
    fit = sl.lasso_cv(X, y, cv=splits, sample_weight=weights)
    assert_close(fit.cv_mean, sl.lasso_cv(X, y, cv=splits[1:], sample_weight=weights).cv_mean)
    assert not sl.lasso_cv(X, y, cv=splits[:1]).cv_se.any()


def test_a_fold_that_stops_short_is_reported():
    with pytest.warns(sl.ConvergenceWarning) as caught:
        fit = sl.lasso_cv(*PROBLEMS["wide"], alphas=5, max_iter=2)
    assert not fit.converged
    assert any(str(warning.message).startswith("Fold 0: ") for warning in caught)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cv": 1}, ValueError, "cv must be from 2 to the number of rows, 20, but is 1"),
        ({"cv": 21}, ValueError, "cv must be from 2"),
        ({"cv": 2.5}, TypeError, "cv must be a count, a splitter"),
        ({"cv": "loo"}, TypeError, "cv must be a count, a splitter"),
        ({"cv": []}, ValueError, "cv has no folds"),
        ({"cv": [0, 1]}, TypeError, "pairs, but fold 0"),
        ({"cv": [([0, 1], [])]}, ValueError, "cv has no test rows in fold 0"),
        ({"cv": [([0, 20], [1])]}, ValueError, "cv has the training row 20 in fold 0"),
        ({"cv": [([0, 1], [-1])]}, ValueError, "cv has the test row -1"),
        ({"cv": [([0.5], [1])]}, TypeError, "cv must give row numbers"),
        ({"cv": splitters.KFold}, TypeError, r"pass KFold\(\)"),
        ({"cv": splitters.GroupKFold(), "groups": [1, 2]}, ValueError, "groups has shape"),
        ({"rule": "best"}, ValueError, 'rule must be "min" or "1se"'),
        ({"random_state": -1}, ValueError, "random_state must be from 0"),
        ({"groups": np.arange(20)}, ValueError, "groups is for a splitter"),
        ({"l1_ratio": []}, ValueError, "l1_ratio has no values"),
        ({"sample_weight": np.eye(20)[3]}, ValueError, "zero in every training row of fold"),
        ({"y": np.r_[np.ones(19), np.nan]}, ValueError, "y has a NaN in row 19"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_options(options, error, message):
    X, y = regression(20, 3)
    with pytest.raises(error, match=message):
        sl.elastic_net_cv(**{"X": X, "y": y} | options)
