"""Each plot draws the numbers that it claims to."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

import snapline as sl
from support import assert_close, regression

X, Y = regression(80, 4, noise=2)
NAMES = ["$\\broken{$", "_hidden", "<b>", "plain"]
FRAME = pd.DataFrame(X, columns=NAMES)
LABELS = np.array(NAMES[:3])[np.digitize(Y, np.quantile(Y, [0.3, 0.6]))]


@pytest.fixture
def ax():
    """Drawing it shows that all its text can be laid out."""
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def words(ax):
    return {text.get_text() for text in ax.findobj(Text)}


def has_line(ax, values):
    drawn = (np.asarray(line.get_ydata(), float) for line in ax.lines)
    return any(own.shape == np.shape(values) and np.allclose(own, values) for own in drawn)


def test_a_plot_makes_its_own_figure():
    pyplot.switch_backend("agg")
    ax = sl.plot.coefficients(sl.ols(X, Y))
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


@pytest.mark.parametrize("model", [sl.lasso_path, sl.ridge_path, sl.elastic_net_cv])
def test_path(model, ax):
    fit = model(FRAME, Y, alphas=[0, 0.01, 0.1, 1])
    assert sl.plot.path(fit, ax=ax) is ax
    assert all(has_line(ax, curve) for curve in getattr(fit, "path", fit).coefs.T)
    assert words(ax) >= set(NAMES)


def test_path_of_one_class(ax):
    fit = sl.logistic_path(FRAME, LABELS, alphas=5)
    with pytest.raises(ValueError, match="Pass target="):
        sl.plot.path(fit, ax=ax)
    sl.plot.path(fit, target=fit.classes[1], named=1, ax=ax)
    assert has_line(
        ax, max(fit.coefs[:, 1].T, key=lambda curve: (np.count_nonzero(curve), np.abs(curve).sum()))
    )


def test_with_the_data_units_do_not_matter(ax):
    scaled = X * [1e6, 1, 1e-3, 1]
    sl.plot.path(sl.lasso_path(scaled, Y, standardize=True), scaled, ax=ax)
    assert has_line(ax, sl.lasso_path(X, Y, standardize=True).coefs[:, 0] * X[:, 0].std())
    sl.plot.coefficients(sl.ols(scaled, Y), scaled, ax=(other := Figure().subplots()))
    assert_close(other.lines[0].get_xdata(), sl.ols(X, Y).coef * X.std(axis=0))


def test_residuals_are_weighted(ax):
    weights = np.arange(80) % 3
    fit = sl.ridge(X, Y, sample_weight=weights)
    sl.plot.residuals(fit, X, Y, sample_weight=weights, ax=ax)
    expected = (Y - fit.predict(X)) * np.sqrt(weights / weights.mean())
    assert_close(ax.collections[0].get_offsets()[:, 1], expected[weights > 0])


def test_many_classes_are_named_in_place(ax):
    labels = np.arange(80) % 12
    sl.plot.projection(sl.lda(X, labels), X, labels, ax=ax)
    assert (ax.get_legend(), len(ax.texts)) == (None, 12)


def test_cv_curve_marks_both_choices(ax):
    fit = sl.lasso_cv(X, Y)
    sl.plot.cv_curve(fit, ax=ax)
    assert has_line(ax, fit.cv_mean)
    assert [line.get_xdata()[0] for line in ax.lines[1:]] == [fit.alpha_min, fit.alpha_1se]


def test_coefficients_with_intervals(ax):
    fit = sl.ols(FRAME, Y)
    sl.plot.coefficients(fit, level=0.8, ax=ax)
    assert_close(np.array(ax.collections[0].get_segments())[..., 0], fit.conf_int(0.8))
    assert [label.get_text() for label in ax.get_yticklabels()] == NAMES


def test_coefficients_of_a_wide_fit_are_its_largest(ax):
    fit = sl.lasso(*regression(40, 300), alpha=0.05)
    sl.plot.coefficients(fit, most=5, ax=ax)
    assert_close(np.sort(np.abs(ax.lines[0].get_xdata())), np.sort(np.abs(fit.coef))[-5:])


@pytest.mark.parametrize("kind", ["fitted", "qq", "scale", "leverage"])
def test_residuals_after_a_formula_and_a_gap(kind, ax):
    data = pd.DataFrame({"y": Y + 50 * (np.arange(80) == 61), "a": X[:, 0]})
    data.loc[3, "a"] = np.nan
    sl.plot.residuals(sl.ols("y ~ a", data, missing="drop"), data, kind=kind, ax=ax)
    x, y = data.dropna()["a"].to_numpy(), data.dropna()["y"].to_numpy()
    fit = sl.ols(x, y)
    found = fit.diagnostics(x, y)
    standard = found.standardized_residuals
    expected = {
        "fitted": (fit.predict(x), found.residuals),
        "qq": (stats.norm.ppf((stats.rankdata(standard) - 0.5) / 79), standard),
        "scale": (fit.predict(x), np.sqrt(np.abs(standard))),
        "leverage": (found.leverage, standard),
    }
    assert_close(ax.collections[0].get_offsets(), np.column_stack(expected[kind]))
    assert ax.texts[0].get_text() == "61"


def test_shrinkage(ax):
    sl.plot.shrinkage(sl.ridge_path(X, Y, alphas=[5, 50]), ax=ax)
    squares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    assert all(has_line(ax, squares / (squares + alpha)) for alpha in (5, 50))


def test_bias_and_variance(ax):
    truth, alphas = np.array([1, -1, 0.5, 0]), np.array([100, 10, 1])
    sl.plot.bias_variance(sl.ridge_path(X, Y, alphas=alphas), truth, sigma=3, ax=ax)
    centred = X - X.mean(axis=0)
    maps = [np.linalg.solve(centred.T @ centred + alpha * np.eye(4), centred.T) for alpha in alphas]
    assert has_line(ax, [np.sum((own @ centred @ truth - truth) ** 2) for own in maps])
    assert has_line(ax, [9 * np.sum(own**2) for own in maps])


def test_the_residuals_of_the_three_lines_are_upright_square_and_level(ax):
    x = FRAME[NAMES[0]]
    sl.plot.lines(x, Y, ax=ax)
    directions = [(0, 1), (-sl.tls(x, Y).coef[0], 1), (1, 0)]
    for drawn, model, (dx, dy) in zip(
        ax.collections[1:], (sl.ols, sl.tls, sl.dls), directions, strict=True
    ):
        starts, ends = np.array(drawn.get_segments()).transpose(1, 0, 2)
        assert_close(model(x, Y).predict(ends[:, 0]), ends[:, 1])
        assert np.abs((ends - starts) @ [dy, -dx]).max() < 1e-9
    assert ax.get_xlabel() == NAMES[0]


@pytest.mark.parametrize("q", [0.5, 1, 2, 500])
def test_the_ball_passes_through_the_fit(q, ax):
    sl.plot.contours(FRAME[NAMES[:2]], Y, alpha=0.3, q=q, ax=ax)
    coef = sl.bridge(X[:, :2], Y, alpha=0.3, q=q).coef
    norms = np.linalg.norm(ax.patches[0].get_xy(), q, axis=1)
    assert_close(norms, np.linalg.norm(coef, q))
    assert_close(ax.lines[-1].get_xydata()[0], coef)


def test_criteria(ax):
    fit = sl.best_subset(X, Y, include=0)
    sl.plot.criteria(fit, ax=ax)
    assert has_line(ax, fit.criterion_by_size[1:])
    assert words(ax) >= {"BIC", f"chosen: {len(fit.support)}"}


def test_projection(ax):
    fit = sl.lda(FRAME, LABELS)
    sl.plot.projection(fit, FRAME, LABELS, ax=ax)
    for label, drawn in zip(fit.classes, ax.collections, strict=False):
        assert_close(drawn.get_offsets(), fit.transform(X[label == LABELS]))
    assert words(ax) >= set(fit.classes)


def test_projection_of_two_classes(ax):
    data = pd.DataFrame({"a": X[:, 0], "high": np.quantile(Y, 0.75) < Y})
    sl.plot.projection(sl.lda("high ~ a", data), data, ax=ax)
    assert [bars.get_data().values.sum() for bars in ax.patches] == [60, 20]


def test_loss(ax):
    fit = sl.ols(X, Y, method="gradient")
    sl.plot.loss(fit, ax=ax)
    assert_close(ax.lines[0].get_ydata()[:3], fit.loss_history[:3] - fit.rss, 1e-9)


@pytest.mark.parametrize("name", ["path", "cv_curve", "criteria", "loss", "shrinkage"])
def test_the_wrong_result_is_refused(name, ax):
    with pytest.raises(TypeError, match=r"This plot needs .* OlsFit"):
        getattr(sl.plot, name)(sl.ols(X, Y), ax=ax)
