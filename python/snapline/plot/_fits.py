"""Plots of one fit."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from snapline._calls import rows_for
from snapline._inference import special
from snapline._inputs import Matrix
from snapline._labels import as_classes
from snapline._lda import LdaFit
from snapline._least_squares import OlsFit
from snapline._result import LinearFit
from snapline._tables import coef_columns, has_intercept
from snapline.plot._axes import (
    GUIDE,
    LITERAL,
    axes_for,
    dots,
    legend,
    shortened,
    spreads_in,
    target_position,
)

_FLAGGED_ROWS = 3
_MOST_IN_A_LEGEND = 10
_TREND_BINS = 12
_ROWS_IN_A_BIN = 25
_RESIDUAL_AXES = {
    "fitted": ("fitted value", "residual"),
    "qq": ("normal quantile", "standardised residual"),
    "scale": ("fitted value", "root of |standardised residual|"),
    "leverage": ("leverage", "standardised residual"),
}


def coefficients(
    fit: LinearFit,
    data: Any = None,
    *,
    level: float = 0.95,
    most: int = 30,
    target: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the coefficients, but for the intercept, with confidence intervals if there are any.

    Args:
        data: As in `path`, to draw each times its column's standard deviation.
        most: Of more than this many, those of largest t statistic, or else size, are drawn.
        target: Which target or class, if there are several.
    """
    if not isinstance(fit, LinearFit):
        raise TypeError(f"This plot needs one fit, not {type(fit).__name__}.")
    k, start = target_position(fit, target), int(has_intercept(fit))
    terms, columns = coef_columns(fit, level)
    names, values = terms[start:], {name: column[k, start:] for name, column in columns.items()}
    spreads = spreads_in(fit, data)
    values |= {name: values[name] * spreads for name in values.keys() & {"coef", "lower", "upper"}}
    coef = values["coef"]
    shown = np.arange(len(coef))
    if len(coef) > most:
        weight = np.nan_to_num(np.abs(values.get("t", values.get("z", coef))))
        shown = np.sort(
            np.argsort(-weight, kind="stable")[: min(most, np.count_nonzero(weight) or most)]
        )

    label = "coefficient" + " per standard deviation" * (data is not None)
    label += f", with its {100 * level:g}% interval" if "lower" in values else ""
    label += f" ({len(shown)} of {len(coef):,})" if len(shown) < len(coef) else ""
    ax = axes_for(ax, label, "", height=1.2 + 0.28 * len(shown))
    places = np.arange(len(shown))
    (points,) = ax.plot(coef[shown], places, "o", markersize=5)
    if "lower" in values:
        ax.hlines(places, values["lower"][shown], values["upper"][shown], color=points.get_color())
    ax.axvline(0, **GUIDE)
    ax.set_yticks(places, [shortened(names[j]) for j in shown], **LITERAL)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    return ax


def residuals(
    fit: LinearFit,
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    kind: Literal["fitted", "qq", "scale", "leverage"] = "fitted",
    sample_weight: ArrayLike | None = None,
    target: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regression's weighted residuals. The three that stand out get their row's position.

    Args:
        X, y, sample_weight: The data that were fitted; after a formula, just the frame.
        kind: Against the fitted values, to see curvature. Or for `ols`: "qq" against normal
            quantiles, "scale" for unequal variances, or "leverage" for influential rows.
        target: Which one, if there are several.
    """
    if kind not in _RESIDUAL_AXES:
        raise ValueError(f"kind must be one of {list(_RESIDUAL_AXES)}, but is {kind!r:.40}.")
    if not isinstance(fit, LinearFit if kind == "fitted" else OlsFit) or hasattr(fit, "classes"):
        needed = "a regression" if kind == "fitted" else "the result of ols"
        raise TypeError(f"kind={kind!r} needs {needed}, not {type(fit).__name__}.")
    k = target_position(fit, target)

    def own(values: Any) -> NDArray[np.float64]:
        return np.asarray(values.reshape(len(values), -1)[:, k])

    across = fitted = own(fit.predict(X))
    if isinstance(fit, OlsFit) and kind != "fitted":
        found = fit.diagnostics(X, y, sample_weight=sample_weight)
        up = own(found.standardized_residuals)
        stress = own(found.cooks_distance) if kind == "leverage" else np.abs(up)
        across = found.leverage if kind == "leverage" else fitted
        up = np.sqrt(stress) if kind == "scale" else up
    else:
        rows = rows_for(fit, X, {"y": y, "sample_weight": sample_weight}, are_fitted=True)
        _, observed, weights, _ = fit._as_call(
            rows.X, rows.others.get("y"), rows.others.get("sample_weight")
        )
        for name, values in {"y": observed, "sample_weight": weights}.items():
            if values is not None and len(rows.restore(values)) != len(fitted):
                raise ValueError(f"{name} has {len(values)} rows, but X has {len(fitted)}.")
        up = own(rows.restore(observed.astype(float))) - fitted
        if weights is not None:
            up *= own(
                rows.restore(np.sqrt(np.where(weights > 0, weights / weights.mean(), np.nan)))
            )
        stress = np.abs(up)

    kept = np.flatnonzero(np.isfinite(up) & np.isfinite(across))
    across, up = across[kept], up[kept]
    ax = axes_for(ax, *_RESIDUAL_AXES[kind])
    if kind == "qq":
        across = special().ndtri((up.argsort().argsort() + 0.5) / len(up))
        ax.axline((0, 0), slope=1, **GUIDE)
    elif kind != "scale":
        ax.axhline(0, **GUIDE)
    ax.scatter(across, up, **dots(len(up)))
    if kind in ("fitted", "scale") and len(up) >= 3 * _ROWS_IN_A_BIN:
        bins = np.array_split(across.argsort(), min(len(up) // _ROWS_IN_A_BIN, _TREND_BINS))
        ax.plot(*np.array([(across[each].mean(), up[each].mean()) for each in bins]).T, color="C1")
    flagged = np.argsort(-stress[kept])[:_FLAGGED_ROWS]
    for i in flagged[stress[kept][flagged] > 0]:
        ax.annotate(
            str(kept[i]), (across[i], up[i]), (4, 2), textcoords="offset points", fontsize="small"
        )
    return ax


def projection(
    fit: LdaFit, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the rows along Fisher's first two directions, or if there is one, as histograms.

    Args:
        y: The labels that colour them. By default those of the formula, or else the predictions.
    """
    if not isinstance(fit, LdaFit):
        raise TypeError(f"This plot needs the result of lda, not {type(fit).__name__}.")
    rows = rows_for(fit, X, {"y": y})
    scores = fit.transform(rows.X)
    labels, codes = as_classes(rows.others["y"] if "y" in rows.others else fit.predict(rows.X), "y")
    if len(codes) != len(scores):
        raise ValueError(f"y has {len(codes)} rows, but X has {len(scores)}.")
    titles = [
        f"direction {k + 1} ({share:.0%} of the separation)"
        for k, share in enumerate(fit.explained_variance_ratio[: scores.shape[1]])
    ]
    if not titles:
        raise ValueError("The classes have equal means, so there is no direction to draw.")
    ax = axes_for(ax, titles[0], titles[1] if len(titles) > 1 else "rows")
    groups = [scores[codes == k] for k in range(len(labels))]
    if scores.shape[1] == 1:
        edges = np.histogram_bin_edges(scores, 40)
        handles = [
            ax.stairs(np.histogram(own, edges)[0], edges, fill=True, alpha=0.6) for own in groups
        ]
        legend(ax, handles, [str(label) for label in labels])
        return ax
    style = dots(len(scores))
    are_many = len(groups) > _MOST_IN_A_LEGEND
    colours = [colormaps["tab20"](k % 20) if are_many else f"C{k}" for k in range(len(groups))]
    points = [
        ax.scatter(own[:, 0], own[:, 1], color=colour, **style)
        for own, colour in zip(groups, colours, strict=True)
    ]
    ax.scatter(fit.centroids[:, 0], fit.centroids[:, 1], marker="+", color="0.1", s=80)
    ax.set_aspect("equal", adjustable="datalim")
    if not are_many:
        legend(ax, points, [str(label) for label in labels], markerscale=(30 / style["s"]) ** 0.5)
        return ax
    for label, centre in zip(fit.classes, fit.centroids, strict=True):
        ax.annotate(shortened(str(label)), (centre[0], centre[1]), fontsize="x-small", **LITERAL)
    return ax
