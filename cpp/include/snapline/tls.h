#pragma once

#include "snapline/fit.h"

namespace snapline {

inline constexpr Methods kTlsMethods = {Method::kAuto, Method::kEigen, Method::kSvd};

struct TlsOptions {
  /// The intercept's column is exact: it takes no correction.
  bool fit_intercept = true;
  /// `kAuto` takes the eigensolver where the Gram matrix is accurate enough, and the SVD elsewhere.
  Method method = Method::kAuto;
};

struct TlsFit : LinearFit {
  /// The Frobenius norm of the weighted correction [dX dy].
  double correction_norm = 0.0;
};

/// Total least squares: minimises |[dX dy]|^2 subject to (X + dX) coef + intercept = y + dy, for
/// one target. The answer depends on the units of the columns, whose errors are taken to be of
/// equal size.
///
/// Throws `InvalidInput`, or `NoSolution` if there is no minimiser or more than one.
TlsFit tls(const Data& data, const TlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
