"""Plain implementations that share nothing with snapline. Each returns [intercept, coef...]."""

from reference.exact import exact_ridge
from reference.models import centre, dls, elastic_net, ols, ridge, tls

__all__ = ["centre", "dls", "elastic_net", "exact_ridge", "ols", "ridge", "tls"]
