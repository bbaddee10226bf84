"""Pictures of what the objectives mean, in two dimensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from snapline._arrays import as_array
from snapline._bridge import bridge
from snapline._calls import prepare
from snapline._errors_in_variables import dls, tls
from snapline._frames import own_names
from snapline._least_squares import ols
from snapline._missing import Missing
from snapline._rows import Rows
from snapline._tables import feature_names
from snapline.plot._axes import GUIDE, axes_for, dots, legend

_LINE_MODELS: dict[str, Callable[..., Any]] = {"ols": ols, "tls": tls, "dls": dls}
# More residuals than this would only hide the lines.
_MOST_RESIDUALS = 60
_FLATTEST = 1e-14


def _complete(X: ArrayLike, y: ArrayLike, missing: Missing) -> tuple[Any, Any]:
    rows = Rows(X, {"y": y})
    prepare(rows, None, {"missing": missing})
    return rows.X, rows.others.get("y")


def lines(
    x: ArrayLike,
    y: ArrayLike,
    *,
    models: Sequence[str] = ("ols", "tls", "dls"),
    missing: Missing = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Draw the lines of `ols`, `tls` and `dls`, with their residuals: upright, square and level.

    Args:
        models: Those to draw. Of many points, 60 get their residuals.
    """
    chosen = [models] if isinstance(models, str) else list(models)
    if not chosen or not set(chosen) <= _LINE_MODELS.keys():
        raise ValueError(f"models must be among {list(_LINE_MODELS)}, but is {models!r:.40}.")
    x, y = _complete(x, y, missing)
    across, up = as_array(x, "x"), as_array(y, "y")
    if across.size != len(across) or up.size != len(up):
        raise ValueError("x and y must each be one column.")
    fits = [_LINE_MODELS[name](x, y) for name in chosen]
    points = np.column_stack([across, up]).astype(float)
    some = points[:: -(-len(points) // _MOST_RESIDUALS)]

    ax = axes_for(ax, (own_names(x) or "x")[0], (own_names(y) or "y")[0])
    ax.scatter(*points.T, color="0.2", zorder=3, **dots(len(points)))
    handles = []
    for name, fit in zip(chosen, fits, strict=True):
        colour = f"C{list(_LINE_MODELS).index(name)}"
        if name == "ols":
            moves = np.zeros(len(some)), fit.predict(some[:, 0]) - some[:, 1]
        else:
            moves = fit.corrections(*some.T)
        segments = np.stack([some, some + np.column_stack(moves)], axis=1)
        ax.add_collection(LineCollection(list(segments), colors=colour, linewidths=0.8, alpha=0.6))
        handles.append(ax.axline(tuple(points.mean(axis=0)), slope=fit.coef.item(), color=colour))
    ax.autoscale_view()
    # Only then do the residuals of TLS look square, but very unequal units would flatten the plot.
    if 0.2 * np.ptp(points[:, 0]) < np.ptp(points[:, 1]) < 5 * np.ptp(points[:, 0]):
        ax.set_aspect("equal", adjustable="datalim")
    labels = [
        f"{name.upper()}, slope {fit.coef.item():.3g}"
        for name, fit in zip(chosen, fits, strict=True)
    ]
    legend(ax, handles, labels)
    return ax


def contours(
    X: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float,
    q: float = 1.0,
    missing: Missing = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Draw, for two columns, the contours of the RSS and the Lq ball that touches one at the fit.

    Args:
        alpha, q: The penalty, as in `bridge`.
    """
    X, y = _complete(X, y, missing)
    columns = as_array(X, "X")
    if columns.shape[1:] != (2,) or as_array(y, "y").ndim != 1:
        raise ValueError(f"X must have two columns and y one, but X has shape {columns.shape}.")
    free, fit = ols(X, y), bridge(X, y, alpha=alpha, q=q)
    size = np.abs(fit.coef).max()
    radius = size * np.linalg.norm(fit.coef / size, q) if size else 0.0
    angles = np.linspace(0, 2 * np.pi, 721)
    circle = np.array([np.cos(angles), np.sin(angles)])
    square = circle / np.abs(circle).max(axis=0)
    ball = radius * square / np.linalg.norm(square, q, axis=0)

    first, second = feature_names(fit, 2)
    ax = axes_for(ax, f"coefficient of {first}", f"coefficient of {second}")
    ax.axhline(0, **GUIDE)
    ax.axvline(0, **GUIDE)
    (region,) = ax.fill(*ball, color="C0", alpha=0.3, linewidth=0)
    ax.plot(*ball, color="C0", linewidth=1)

    # The contours are ellipses around least squares, of which the bold one goes through the fit.
    variances, directions = np.linalg.eigh(np.cov(columns.T))
    if not variances[0] > _FLATTEST * variances[1]:
        raise ValueError("The columns of X are all but dependent, so the contours do not close.")
    way = (fit.coef - free.coef) if (fit.coef != free.coef).any() else free.coef
    reach = np.linalg.norm(np.sqrt(variances) * (way @ directions))
    ellipse = reach * (directions / np.sqrt(variances)) @ circle
    rings = [
        ax.plot(
            *(free.coef[:, None] + scale * ellipse),
            color="C1",
            linewidth=1.6 if scale == 1 else 0.7,
        )[0]
        for scale in (1, 1 / 3, 2 / 3, 4 / 3)
    ]
    marks = [
        ax.plot(*own.coef, marker, color="0.1")[0] for own, marker in [(free, "+"), (fit, "o")]
    ]
    # That shows the ball's true shape, but very unequal units would flatten the plot.
    if 0.2 * ax.dataLim.width < ax.dataLim.height < 5 * ax.dataLim.width:
        ax.set_aspect("equal")
    legend(
        ax,
        [rings[0], region, *marks],
        ["equal RSS", f"ball, q = {q:g}", "least squares", "penalised"],
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    return ax
