#pragma once

#include <optional>

#include "snapline/fit.h"

namespace snapline {

inline constexpr Methods kOlsMethods = {Method::kAuto, Method::kCholesky, Method::kQr,
                                        Method::kSvd};

struct OlsOptions {
  bool fit_intercept = true;
  /// `kAuto` takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of over 2,000
  /// columns it takes conjugate gradients, unless the rows are few.
  Method method = Method::kAuto;
  /// Keeps every coefficient at 0 or above. The method must then be `kAuto`.
  bool positive = false;
  /// Conjugate gradients stop at a gradient this small, for unit columns and a unit target.
  double tol = 1e-12;
  /// The most iterations of one solve, in conjugate gradients or under `positive`.
  Index max_iter = 20'000;
};

struct OlsFit : LinearFit {
  /// The rank of the columns of X, centred if there is an intercept. Conjugate gradients find it
  /// only if it is full.
  std::optional<Index> rank;
};

/// Minimises the weighted |y - intercept - X coef|^2 for each target. An ill-conditioned fit is
/// refined to the digits that the data allow. If the columns are dependent, to within their own
/// rounding, this returns the minimiser of least |coef| and a `kRankDeficient` warning; if that
/// minimiser breaks `positive`, it returns one whose non-zero coefficients have independent
/// columns.
///
/// Throws `InvalidInput`, or `NoSolution` if `kCholesky` was asked for and would be inaccurate.
OlsFit ols(const Data& data, const OlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
