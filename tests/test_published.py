"""Certified and published numbers."""

import json

import numpy as np
import pytest

import snapline as sl
from support import assert_close, terms

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def nist_problem(folder, name):
    case = json.loads((folder / "nist" / f"{name}.json").read_text())
    X = np.array(case["x"], float)
    if case["degree"] is not None:
        X = np.vander(X[:, 0], case["degree"] + 1, increasing=True)[:, 1:]
    return X, np.array(case["y"], float), case


def table(folder, name):
    expected = json.loads((folder / "tables" / "expected.json").read_text())[name]
    return np.loadtxt(folder / "tables" / expected["file"], delimiter=",", skiprows=1), expected


@pytest.mark.parametrize("method", ["auto", "qr", "svd"])
@pytest.mark.parametrize("name", NIST)
def test_nist_to_within_half_a_digit_of_what_float64_allows(name, method, data_folder):
    X, y, case = nist_problem(data_folder, name)
    fit = sl.ols(X, y, fit_intercept=case["intercept"], method=method)

    found = terms(fit) if case["intercept"] else fit.coef
    tolerance = 10 ** (0.5 - case["attainable_digits"])
    np.testing.assert_allclose(found, np.array(case["coef"], float), rtol=tolerance)
    assert fit.rank == X.shape[1]
    assert fit.r2 == pytest.approx(float(case["r2"]), rel=1e-9)
    deviation = np.sqrt(fit.rss / (len(y) - len(found)))
    assert deviation == pytest.approx(float(case["residual_sd"]), rel=1e-7, abs=1e-14)


@pytest.mark.parametrize("method", ["auto", "qr"])
@pytest.mark.parametrize("name", NIST)
def test_nist_standard_errors_to_nine_digits_and_filip_to_seven(name, method, data_folder):
    X, y, case = nist_problem(data_folder, name)
    fit = sl.ols(X, y, fit_intercept=case["intercept"], method=method)
    errors = [fit.intercept_stderr] * case["intercept"] + [*fit.stderr]
    certified = np.array([*case["stderr"], case["residual_sd"], case["r2"]], float)
    digits = 7 if name == "Filip" else 9
    for found, expected in zip([*errors, fit.sigma, fit.r2], certified, strict=True):
        assert abs(found - expected) <= 10.0**-digits * (expected or 1)


@pytest.mark.parametrize("name", NIST)
def test_a_thousand_copies_of_nist_keep_twelve_digits_on_unit_columns(name, data_folder):
    X, y, case = nist_problem(data_folder, name)
    once = sl.ols(X, y, fit_intercept=case["intercept"])
    often = sl.ols(np.tile(X, (1000, 1)), np.tile(y, 1000), fit_intercept=case["intercept"])
    assert_close(often.coef * X.std(axis=0), once.coef * X.std(axis=0), 1e-12)
    assert often.intercept == pytest.approx(once.intercept, rel=1e-10)


@pytest.mark.parametrize("method", ["auto", "eigen", "svd"])
def test_pearsons_line(method, data_folder):
    points, expected = table(data_folder, "pearson_york")
    fit = sl.tls(points[:, 0], points[:, 1], method=method)
    assert round(fit.coef[0], 5) == expected["tls_slope"]["published"]["slope"]
    assert round(fit.intercept, 3) == expected["tls_intercept"]["published"]["intercept"]
    assert fit.coef[0] == pytest.approx(expected["tls_slope"]["reproduced"]["slope"], rel=1e-13)


def prostate(folder):
    rows, expected = table(folder, "prostate")
    X = (rows[:, :8] - rows[:, :8].mean(axis=0)) / rows[:, :8].std(axis=0, ddof=1)
    return X, rows[:, 8], rows[:, 9] == 1, expected


def test_the_prostate_least_squares_table(data_folder):
    X, y, train, expected = prostate(data_folder)
    fit = sl.ols(X[train], y[train])
    published = expected["table_3_3_ls"]["published"]
    assert terms(fit).round(3).tolist() == published["coef"]
    error = np.mean((fit.predict(X[~train]) - y[~train]) ** 2)
    assert round(error, 3) == published["test_error"]


def test_the_prostate_standard_errors(data_folder):
    X, y, train, expected = prostate(data_folder)
    fit, columns = sl.ols(X[train], y[train]), expected["table_3_2"]
    found = {
        "stderr": [fit.intercept_stderr, *fit.stderr],
        "z": [fit.intercept_tvalue, *fit.tvalues],
    }
    for name, values in found.items():
        assert np.round(values, 2).tolist() == columns["published"][name]
        assert_close(values, columns["reproduced"][name], 1e-12)


def test_the_prostate_ridge_column(data_folder):
    X, y, train, expected = prostate(data_folder)
    mean, column = y[train].mean(), expected["table_3_3_ridge"]
    fit = sl.ridge(X[train], y[train] - mean, df=5, fit_intercept=False)  # As the book does it.
    assert np.r_[mean, fit.coef].round(3).tolist() == column["published"]["coef"]
    assert fit.alpha == pytest.approx(column["lam"], rel=1e-9)
    error = np.mean((mean + fit.predict(X[~train]) - y[~train]) ** 2)
    assert round(error, 3) == column["published"]["test_error"]


def test_the_prostate_lasso_column(data_folder):
    X, y, train, expected = prostate(data_folder)
    column = expected["table_3_3_lasso"]
    fit = sl.lasso(X[train], y[train], alpha=column["alpha"], standardize=True)
    assert terms(fit).round(3).tolist() == column["published"]["coef"]
    assert_close(fit, column["reproduced"]["coef"], 1e-7)
    error = np.mean((fit.predict(X[~train]) - y[~train]) ** 2)
    assert round(error, 3) == column["published"]["test_error"]


def diabetes(folder, columns):
    rows = np.loadtxt(folder / "tables" / f"diabetes{columns}.csv", delimiter=",", skiprows=1)
    expected = json.loads((folder / "tables" / "expected.json").read_text())["diabetes"]
    knots = np.array(expected["computed_not_published"][f"knots_lambda_{columns}"]) / len(rows)
    return rows[:, :-1], rows[:, -1], knots, expected


@pytest.mark.parametrize("columns", [10, 64])
def test_the_diabetes_columns_enter_and_leave_in_order(columns, data_folder):
    X, y, knots, expected = diabetes(data_folder, columns)
    assert sl.lasso_path(X, y).alphas[0] == pytest.approx(knots[0], rel=1e-12)
    path = sl.lasso_path(X, y, alphas=np.r_[2 * knots[0], (knots[1:] + knots[:-1]) / 2])
    changes = np.diff((path.coefs != 0).astype(int), axis=0)
    assert (np.abs(changes).sum(axis=1) == 1).all()
    actions = (changes @ np.arange(1, columns + 1)).tolist()
    if columns == 10:
        assert actions == expected["lasso_actions"]["published"]
    else:
        assert actions == expected["computed_not_published"]["lasso_actions_64"]


def test_the_diabetes_coefficients_at_the_knots(data_folder):
    X, y, knots, expected = diabetes(data_folder, 10)
    coefs = expected["computed_not_published"]["knots_coef_10"]
    assert_close(sl.lasso_path(X, y, alphas=knots).coefs, coefs, 1e-11)
    for knot, coef in zip(knots[1:-1], coefs[1:-1], strict=True):
        assert sl.lasso(X, y, bound=np.abs(coef).sum()).alpha == pytest.approx(knot, rel=1e-9)
    active = np.flatnonzero(sl.lasso(X, y, bound=1000).coef) + 1
    assert active.tolist() == expected["active_at_l1_norm_1000"]["published"]


def test_the_prostate_best_subset_column(data_folder):
    X, y, train, expected = prostate(data_folder)
    column = expected["table_3_3_best_subset"]
    fit = sl.best_subset(X[train], y[train], size=column["size"])
    assert terms(fit).round(3).tolist() == column["published"]["coef"]
    error = np.mean((fit.predict(X[~train]) - y[~train]) ** 2)
    assert round(error, 3) == column["published"]["test_error"]


def test_all_nineteen_subsets_of_the_hitters(data_folder):
    rows, expected = table(data_folder, "hitters")
    names = (data_folder / "tables" / expected["file"]).read_text().split("\n")[0].split(",")
    X, y, published = rows[:, :-1], rows[:, -1], expected["fit"]["published"]
    fit = sl.best_subset(X, y)
    found = {str(len(each)): [names[j] for j in each] for each in fit.supports[1:]}
    assert (found, fit.proven) == (expected["subsets"], True)
    assert (1 - fit.rss_by_size[1:] / fit.rss_by_size[0]).round(7).tolist() == published["r2"]
    for size, options in {6: {}, 10: {"criterion": "cp"}, 11: {"size": 11}}.items():
        fit = sl.best_subset(X, y, **options)
        assert (
            np.r_[fit.intercept, fit.coef[fit.support]].round(7).tolist()
            == published[f"coef_{size}"]
        )
