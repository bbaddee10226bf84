#pragma once

#include "snapline/ols.h"

namespace snapline {

inline constexpr Methods kRidgeMethods = {Method::kAuto, Method::kCholesky, Method::kQr,
                                          Method::kSvd};

struct RidgeOptions {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// Penalises each coefficient times its column's standard deviation. The result is still in the
  /// units of the data.
  bool standardize = false;
  /// These four are as in `OlsOptions`.
  Method method = Method::kAuto;
  bool positive = false;
  double tol = OlsOptions{}.tol;
  Index max_iter = OlsOptions{}.max_iter;
};

struct RidgeFit : LinearFit {
  double alpha = 0.0;
};

/// Minimises RSS + alpha |coef|^2 for each target, where RSS is the weighted residual sum of
/// squares.
///
/// Throws `InvalidInput`, or `NoSolution` if `kCholesky` was asked for and would be inaccurate.
RidgeFit ridge(const Data& data, const RidgeOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
