#pragma once

#include "snapline/errors_in_variables.h"

namespace snapline {

inline constexpr Methods kDlsMethods = {Method::kAlternating, Method::kGradient};

struct DlsOptions {
  /// The intercept's column is exact: it takes no correction.
  bool fit_intercept = true;
  Method method = Method::kAlternating;
  /// Stop once a step changes the objective by less than this share of its distance from its
  /// limit, sigma_min(X)^2. The coefficients then change by about as little. For `kGradient`, it is
  /// as in `OlsOptions`.
  double tol = 1e-12;
  Index max_iter = 20'000;
  /// Columns of X that take no correction. At least one must be left.
  std::vector<Index> exact_columns{};
  /// As in `OlsOptions`.
  std::optional<double> step_size = std::nullopt;
};

struct DlsFit : ErrorsInVariablesFit {};

/// Data least squares: minimises |dX|^2 subject to (X + dX) coef + intercept = y, for one target;
/// that is, it minimises RSS / |coef|^2. The answer depends on the units of the columns of X,
/// whose errors are taken to be of equal size.
///
/// Throws `InvalidInput`, or `NoSolution` if there is no minimiser or more than one.
DlsFit dls(const Data& data, const DlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
