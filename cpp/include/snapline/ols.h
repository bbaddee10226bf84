#pragma once

#include "snapline/fit.h"

namespace snapline {

inline constexpr Methods kOlsMethods = {Method::kAuto, Method::kCholesky, Method::kQr,
                                        Method::kSvd};

struct OlsOptions {
  bool fit_intercept = true;
  /// `kAuto` takes Cholesky where that is accurate, and QR elsewhere.
  Method method = Method::kAuto;
};

struct OlsFit : LinearFit {
  /// The rank of the columns of X, centred if there is an intercept.
  Index rank = 0;
};

/// Minimises the weighted |y - intercept - X coef|^2 for each target. An ill-conditioned fit is
/// refined to the digits that the data allow. If the columns are dependent, to within their own
/// rounding, this returns the minimiser of least |coef| and a `kRankDeficient` warning.
///
/// Throws `InvalidInput`, or `NoSolution` if `kCholesky` was asked for and would be inaccurate.
OlsFit ols(const Data& data, const OlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
