"""Linear models that are right by default and fast."""

from snapline._config import get_num_threads, set_num_threads, show_config
from snapline._elastic_net import ElasticNetFit, elastic_net, lasso, soft_threshold
from snapline._elastic_net_cv import ElasticNetCvFit, elastic_net_cv, lasso_cv
from snapline._errors import ConvergenceWarning, NoSolutionError, RankWarning
from snapline._errors_in_variables import DlsFit, TlsFit, dls, tls
from snapline._extension import native as _native
from snapline._least_squares import OlsFit, RidgeFit, ols, ridge
from snapline._paths import ElasticNetPath, elastic_net_path, lasso_path
from snapline._result import LinearFit

__version__: str = _native.VERSION

__all__ = [
    "ConvergenceWarning",
    "DlsFit",
    "ElasticNetCvFit",
    "ElasticNetFit",
    "ElasticNetPath",
    "LinearFit",
    "NoSolutionError",
    "OlsFit",
    "RankWarning",
    "RidgeFit",
    "TlsFit",
    "dls",
    "elastic_net",
    "elastic_net_cv",
    "elastic_net_path",
    "get_num_threads",
    "lasso",
    "lasso_cv",
    "lasso_path",
    "ols",
    "ridge",
    "set_num_threads",
    "show_config",
    "soft_threshold",
    "tls",
]

# Pickles and tracebacks then hold the public names, and the private modules are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
