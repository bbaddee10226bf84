"""Linear models that are right by default and fast."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from snapline._batch import GroupedFit, RollingFit, grouped_ols, rolling_ols
from snapline._bayesian_ridge import BayesianRidgeFit, bayesian_ridge
from snapline._best_subset import BestSubsetFit, best_subset
from snapline._bridge import BridgeFit, bridge
from snapline._config import get_num_threads, set_num_threads, show_config
from snapline._elastic_net import ElasticNetFit, elastic_net, lasso, soft_threshold
from snapline._elastic_net_cv import ElasticNetCvFit, elastic_net_cv, lasso_cv
from snapline._errors import (
    ConvergenceWarning,
    GridWarning,
    InferenceWarning,
    NoSolutionError,
    NotAvailableError,
    RankWarning,
)
from snapline._errors_in_variables import DlsFit, TlsFit, dls, tls
from snapline._extension import native as _native
from snapline._inference import ContrastTest
from snapline._lda import LdaFit, lda
from snapline._least_squares import Diagnostics, OlsFit, ols
from snapline._logistic import LogisticFit, logistic
from snapline._logistic_path import LogisticCvFit, LogisticPath, logistic_cv, logistic_path
from snapline._moments import Moments
from snapline._online import OnlineLogistic
from snapline._paths import ElasticNetPath, elastic_net_path, lasso_path
from snapline._pca import PcaFit, pca
from snapline._result import LinearFit
from snapline._ridge import RidgeFit, difference_operator, ridge, tikhonov
from snapline._ridge_path import RidgeCvFit, RidgePath, ridge_cv, ridge_path
from snapline._summary import Summary

__version__: str = _native.VERSION

__all__ = [
    "BayesianRidgeFit",
    "BestSubsetFit",
    "BridgeFit",
    "ContrastTest",
    "ConvergenceWarning",
    "Diagnostics",
    "DlsFit",
    "ElasticNetCvFit",
    "ElasticNetFit",
    "ElasticNetPath",
    "GridWarning",
    "GroupedFit",
    "InferenceWarning",
    "LdaFit",
    "LinearFit",
    "LogisticCvFit",
    "LogisticFit",
    "LogisticPath",
    "Moments",
    "NoSolutionError",
    "NotAvailableError",
    "OlsFit",
    "OnlineLogistic",
    "PcaFit",
    "RankWarning",
    "RidgeCvFit",
    "RidgeFit",
    "RidgePath",
    "RollingFit",
    "Summary",
    "TlsFit",
    "bayesian_ridge",
    "best_subset",
    "bridge",
    "difference_operator",
    "dls",
    "elastic_net",
    "elastic_net_cv",
    "elastic_net_path",
    "get_num_threads",
    "grouped_ols",
    "lasso",
    "lasso_cv",
    "lasso_path",
    "lda",
    "logistic",
    "logistic_cv",
    "logistic_path",
    "ols",
    "pca",
    "ridge",
    "ridge_cv",
    "ridge_path",
    "rolling_ols",
    "set_num_threads",
    "show_config",
    "soft_threshold",
    "tikhonov",
    "tls",
]


def __getattr__(name: str) -> _ModuleType:
    """Import `snapline.plot`, and with it Matplotlib, only when it is asked for."""
    if name != "plot":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _import_module("snapline.plot")


# Pickles and tracebacks then hold the public names, and the private modules are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
