#pragma once

#include "snapline/errors_in_variables.h"

namespace snapline {

inline constexpr Methods kTlsMethods = {Method::kAuto, Method::kEigen, Method::kSvd};

struct TlsOptions {
  /// The intercept's column is exact: it takes no correction.
  bool fit_intercept = true;
  /// `kAuto` takes the eigensolver where the Gram matrix is accurate enough, and the SVD elsewhere.
  Method method = Method::kAuto;
  /// Columns of X that take no correction.
  std::vector<Index> exact_columns{};
  /// The standard deviation of the errors in each column of [X y], up to a common factor; 0 makes
  /// one exact. With one predictor, this is Deming regression.
  std::optional<VectorXd> noise_scale = std::nullopt;
};

struct TlsFit : ErrorsInVariablesFit {};

/// Total least squares: minimises |[dX dy]|^2 subject to (X + dX) coef + intercept = y + dy, for
/// one target. Without `noise_scale`, the errors of all columns are taken to be of equal size, so
/// the answer depends on their units.
///
/// Throws `InvalidInput`, or `NoSolution` if there is no minimiser or more than one.
TlsFit tls(const Data& data, const TlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
