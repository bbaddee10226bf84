"""Plots along an alpha, a size or the steps of a solver."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from snapline._tables import feature_names
from snapline.plot._axes import (
    GUIDE,
    alpha_axis,
    axes_for,
    legend,
    require,
    spreads_in,
    target_position,
)

_CRITERIA = {
    "aic": "AIC",
    "bic": "BIC",
    "bicc": "corrected BIC",
    "ebic": "extended BIC",
    "cp": "Cp",
}


def path(
    fit: Any, data: Any = None, *, named: int = 10, target: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw each coefficient against alpha, for a path or a cross-validated fit.

    Args:
        data: The X or the frame that was fitted. Each coefficient is then drawn times its column's
            standard deviation, so that columns in different units can be compared.
        named: How many get a colour and a name: the first to enter, and of those the largest.
        target: Which target or class, if there are several.
    """
    fits = getattr(fit, "path", fit)
    require(fits, "alphas", "a path or a cross-validation")
    k = target_position(fits[0], target)
    coefs = fits.coefs if fits.coefs.ndim == 2 else fits.coefs[:, k]
    coefs = coefs * spreads_in(fits, data)
    sizes = np.abs(coefs).sum(axis=0)
    order = np.lexsort((-sizes, (coefs != 0).argmax(axis=0), sizes == 0))[: np.count_nonzero(sizes)]
    # In the order in which they meet the axis, so that the legend reads like the curves.
    chosen = sorted(order[:named], key=lambda j: -coefs[-1, j])

    ax = axes_for(ax, "alpha", "coefficient" + " per standard deviation" * (data is not None))
    alpha_axis(ax, fits.alphas)
    others = [np.column_stack([fits.alphas, coefs[:, j]]) for j in order[named:]]
    ax.add_collection(LineCollection(others, colors="0.8", linewidths=0.8))
    ax.axhline(0, **GUIDE)
    marker = "o" if len(fits) == 1 else None
    curves = [ax.plot(fits.alphas, coefs[:, j], marker=marker)[0] for j in chosen]
    if fits is not fit:
        ax.axvline(fit.alpha, linestyle="--", **GUIDE)
    ax.autoscale_view()
    if curves:
        names = feature_names(fits, coefs.shape[1])
        legend(ax, curves, [names[j] for j in chosen], loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def cv_curve(fit: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the test error and its standard error against alpha, and mark both choices."""
    require(fit, "cv_mean", "a cross-validation")
    error = "log-loss" if hasattr(fit, "classes") else "mean squared error"
    ax = axes_for(ax, "alpha", f"test {error}")
    alpha_axis(ax, fit.alphas)
    (curve,) = ax.plot(fit.alphas, fit.cv_mean)
    low, high = fit.cv_mean - fit.cv_se, fit.cv_mean + fit.cv_se
    ax.fill_between(fit.alphas, low, high, color=curve.get_color(), alpha=0.2, linewidth=0)
    choices = [("least error", fit.alpha_min, "--"), ("within 1 SE", fit.alpha_1se, ":")]
    marks = [
        ax.axvline(alpha, color="0.25", linestyle=style, linewidth=1.2)
        for _, alpha, style in choices
    ]
    legend(ax, marks, [f"{name}: {alpha:.3g}" for name, alpha, _ in choices])
    return ax


def criteria(fit: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the criterion of `best_subset` against the size, and mark the chosen one."""
    require(fit, "criterion_by_size", "best_subset")
    values, size = fit.criterion_by_size, len(fit.support)
    ax = axes_for(ax, "columns", _CRITERIA.get(fit.criterion, "RSS / 2n + alpha * columns"))
    sizes = np.flatnonzero(np.isfinite(values))
    ax.plot(sizes, values[sizes], marker="o", markersize=4)
    mark = ax.axvline(size, color="0.25", linestyle="--", linewidth=1.2)
    legend(ax, [mark], [f"chosen: {size}{'' if fit.proven else ', not proven'}"])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def loss(fit: Any, *, target: Any = None, ax: Axes | None = None) -> Axes:
    """Draw how far gradient descent is above its last objective at each step."""
    require(fit, "loss_history", 'a fit with method="gradient"')
    history = fit.loss_history
    history = history if history.ndim == 1 else history[target_position(fit, target)]
    excess = history - history[-1]
    ax = axes_for(ax, "step", f"objective above its last value, {history[-1]:.6g}")
    steps = np.flatnonzero(excess > 0)
    ax.plot(steps, excess[steps], marker="o" if len(steps) < 50 else None, markersize=4)
    if len(steps):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
