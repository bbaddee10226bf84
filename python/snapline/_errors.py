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


class NotNumbersError(ValueError):
    """An argument holds text, categories or dates, which a formula could turn into numbers."""


def bad_value(
    message: str, argument: str, row: int, kind: type[ValueError] = ValueError
) -> ValueError:
    """Return an error that says where it is from, so that it can be put in the caller's terms."""
    error = kind(message)
    vars(error).update(argument=argument, row=row)
    return error


#: How the extension ends its message for a missing value.
DROP_OR_FILL = "Drop or fill the rows with missing values."
