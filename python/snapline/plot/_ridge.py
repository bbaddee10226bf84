"""What a ridge penalty does."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from snapline._ridge import RidgeFit
from snapline._ridge_path import RidgePath
from snapline.plot._axes import GUIDE, alpha_axis, axes_for, legend

_CURVES = 6


def shrinkage(fit: RidgeFit | RidgePath, *, ax: Axes | None = None) -> Axes:
    """Draw the share of least squares that ridge keeps along each principal direction.

    Of a path, it draws up to six fits, whose degrees of freedom are about evenly spaced.
    """
    if not isinstance(fit, RidgeFit | RidgePath):
        raise TypeError(f"This plot needs a ridge fit or path, not {type(fit).__name__}.")
    fits = [fit] if isinstance(fit, RidgeFit) else _spread_out(fit)
    ax = axes_for(ax, "principal direction, from the widest", "share that is kept")
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(fits)))
    curves = []
    for own, colour in zip(fits, colours, strict=True):
        shares = own.shrinkage
        marker = "o" if len(shares) < 50 else None
        curves += ax.plot(
            np.arange(len(shares)) + 1, shares, color=colour, marker=marker, markersize=4
        )
    labels = [f"alpha {own.alpha:.3g}, df {own.df:.1f}" for own in fits]
    legend(ax, curves, labels, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_ylim(-0.03, 1.03)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def _spread_out(fits: RidgePath) -> list[RidgeFit]:
    wanted = np.linspace(fits.df[0], fits.df[-1], _CURVES + 2)[1:-1]
    nearest = np.unique(np.abs(fits.df[:, None] - wanted).argmin(axis=0))
    return [fits[i] for i in (nearest if len(fits) > _CURVES else np.arange(len(fits)))[::-1]]


def bias_variance(
    fit: Any, true_coef: ArrayLike, *, sigma: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the squared bias and the variance of ridge's coefficients, and their sum, against alpha.

    Args:
        fit: The result of `ridge_path` or `ridge_cv`, for one target and a tall X.
        true_coef: The coefficients that are supposed to have made the data.
        sigma: The standard deviation of the noise. By default, its estimate at the least alpha.
    """
    fits = getattr(fit, "path", fit)
    if not isinstance(fits, RidgePath) or fits.coefs.ndim != 2:
        raise TypeError("This plot needs the result of ridge_path or ridge_cv, for one target.")
    noise = fits[-1].sigma if sigma is None else sigma
    if not 0 <= noise < np.inf:
        raise ValueError(f"sigma must be finite and at least 0, but is {noise}.")
    bias, variance = np.array(
        [
            (np.sum(own.bias(true_coef) ** 2), np.trace(own.cov) * (noise / own.sigma) ** 2)
            for own in fits
        ]
    ).T
    total = bias + variance
    ax = axes_for(ax, "alpha", "expected squared error of the coefficients")
    alpha_axis(ax, fits.alphas)
    curves = [ax.plot(fits.alphas, values)[0] for values in (bias, variance)]
    curves += ax.plot(fits.alphas, total, color="0.15", linewidth=2)
    best = fits.alphas[total.argmin()]
    curves.append(ax.axvline(best, linestyle="--", **GUIDE))
    legend(ax, curves, ["squared bias", "variance", "their sum", f"least: {best:.3g}"])
    # The bias soon dwarfs the dip that the plot is for.
    if (top := min(total.max(), 2.5 * total[-1])) > 0:
        ax.set_ylim(-0.02 * top, 1.1 * top)
    return ax
