"""Redraws the gallery of the page on plots, from made-up data."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot

import snapline as sl


def draw():
    rng = np.random.default_rng(3)
    names = ["age", "dose", "weight", "height", "pulse", "sleep", "stress", "diet"]
    X = pd.DataFrame(rng.normal(size=(120, 8)) @ (np.eye(8) + 0.25), columns=names)
    truth = np.array([1.5, -1, 0.6, 0, 0, 0.3, 0, 0])
    y = X @ truth + rng.normal(0, 2, 120)
    tuned, ridges, plain = sl.lasso_cv(X, y), sl.ridge_path(X, y), sl.ols(X, y)
    x = rng.normal(size=14)
    noisy = x + rng.normal(0, 0.5, (2, 14))
    labels = rng.integers(3, size=120)
    apart = X + rng.normal(size=(3, 8))[labels]
    labels = np.array(["low", "middle", "high"])[labels]

    figure, axes = pyplot.subplots(4, 3, figsize=(15, 14), layout="constrained")
    calls = [
        (sl.plot.path, [tuned], {}),
        (sl.plot.cv_curve, [tuned], {}),
        (sl.plot.criteria, [sl.best_subset(X, y)], {}),
        (sl.plot.coefficients, [plain], {}),
        (sl.plot.residuals, [plain, X, y], {}),
        (sl.plot.residuals, [plain, X, y], {"kind": "qq"}),
        (sl.plot.shrinkage, [ridges], {}),
        (sl.plot.bias_variance, [ridges, truth], {}),
        (sl.plot.loss, [sl.ols(X, y, method="gradient", step_size=0.3)], {}),
        (sl.plot.contours, [X[["age", "weight"]], y], {"alpha": 1.1}),
        (sl.plot.lines, noisy, {}),
        (sl.plot.projection, [sl.lda(apart, labels), apart, labels], {}),
    ]
    for ax, (plot, arguments, options) in zip(axes.flat, calls, strict=True):
        plot(*arguments, ax=ax, **options).set_title(plot.__name__, loc="left", fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    draw().savefig(Path(__file__).with_name("plots.png"), dpi=80)
