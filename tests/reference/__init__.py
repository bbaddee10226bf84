"""Plain implementations that share nothing with snapline. Each returns [intercept, coef...]."""

from reference.exact import exact_ridge
from reference.models import bridge, centre, dls, elastic_net, ols, ridge, tls
from reference.subsets import best_subset

__all__ = [
    "best_subset",
    "bridge",
    "centre",
    "dls",
    "elastic_net",
    "exact_ridge",
    "ols",
    "ridge",
    "tls",
]
