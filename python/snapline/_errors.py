"""The exceptions and warnings that are snapline's own."""


class NoSolutionError(ValueError):
    """The input is valid, but the model has no single answer that can be computed from it."""


class NotAvailableError(ValueError, AttributeError):
    """This fit does not have the statistic that was asked for. The message says why."""


class RankWarning(UserWarning):
    """The columns of X are dependent, and the fit is the one of least norm."""


class ConvergenceWarning(UserWarning):
    """A solver stopped before it met its tolerance."""


class GridWarning(ConvergenceWarning):
    """The best alpha is at the edge of the grid, so a better one may lie beyond it."""


class InferenceWarning(UserWarning):
    """The standard errors rest on too little: few clusters, or rows that fit themselves."""
