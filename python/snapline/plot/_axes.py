"""What the plots share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from numpy.typing import NDArray

from snapline._calls import rows_for
from snapline._inputs import as_dense
from snapline._tables import target_labels

#: For the user's text, in which a dollar sign or an underscore is just that.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
GUIDE: dict[str, Any] = {"color": "0.5", "linewidth": 0.8, "zorder": 0}

_LONGEST_NAME = 44


def axes_for(ax: Axes | None, x: str, y: str, height: float | None = None) -> Axes:
    if ax is None:
        width, usual = pyplot.rcParams["figure.figsize"]
        ax = pyplot.subplots(figsize=(width, height or usual), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(x, **LITERAL)
    ax.set_ylabel(y, **LITERAL)
    return ax


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    # Set afterwards, since Matplotlib leaves out a label that starts with an underscore.
    texts = ax.legend(handles, [" "] * len(labels), edgecolor="none", **options).get_texts()
    for text, label in zip(texts, labels, strict=True):
        text.set(text=shortened(label), **LITERAL)


def shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def alpha_axis(ax: Axes, alphas: NDArray[np.float64]) -> None:
    positive = alphas[alphas > 0]
    ax.update_datalim([(alphas.min(), 0), (alphas.max(), 0)], updatey=False)
    if len(positive) == len(alphas):
        ax.set_xscale("log")
    elif len(positive):
        ax.set_xscale("symlog", linthresh=positive.min())


def require(fit: object, field: str, source: str) -> None:
    if getattr(fit, field, None) is None:
        raise TypeError(f"This plot needs the result of {source}, not this {type(fit).__name__}.")


def target_position(fit: Any, target: Any) -> int:
    """Find a target by name or position, or a class by label."""
    if np.iscomplexobj(fit.coef):
        raise TypeError("Complex fits cannot be plotted.")
    if fit.coef.ndim == 1:
        return 0
    labels = target_labels(fit)
    if target in labels:
        return labels.index(target)
    if isinstance(target, int) and not hasattr(fit, "classes") and 0 <= target < len(labels):
        return target
    raise ValueError(f"The fit has several targets or classes. Pass target=, one of {labels}.")


def spreads_in(fit: Any, data: Any) -> Any:
    """Return the standard deviation of each of a fit's columns in these data, or 1 without any."""
    return (
        1.0
        if data is None
        else np.atleast_1d(as_dense(rows_for(fit, data, {}).X, "data").std(axis=0))
    )


def dots(count: int) -> dict[str, Any]:
    """Return the style of a scatter plot that stays readable, and small, with so many points."""
    return {
        "s": float(np.clip(20_000 / max(count, 1), 5, 22)),
        "alpha": float(np.clip(3000 / max(count, 1), 0.3, 0.75)),
        "linewidths": 0,
        "rasterized": count > 5000,
    }
