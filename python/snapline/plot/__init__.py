"""Plots of fits, with Matplotlib. Each draws on ``ax`` or a new figure, and returns the axes."""

from snapline._extras import extra

with extra("plot", "snapline.plot"):
    from snapline.plot._fits import coefficients, projection, residuals
    from snapline.plot._geometry import contours, lines
    from snapline.plot._ridge import bias_variance, shrinkage
    from snapline.plot._tuning import criteria, cv_curve, loss, path

__all__ = [
    "bias_variance",
    "coefficients",
    "contours",
    "criteria",
    "cv_curve",
    "lines",
    "loss",
    "path",
    "projection",
    "residuals",
    "shrinkage",
]
