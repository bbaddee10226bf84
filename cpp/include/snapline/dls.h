#pragma once

#include "snapline/fit.h"

namespace snapline {

inline constexpr Methods kDlsMethods = {Method::kAlternating};

struct DlsOptions {
  /// The intercept's column is exact: it takes no correction.
  bool fit_intercept = true;
  Method method = Method::kAlternating;
  /// Stop once a step changes the objective by less than this share of its distance from its
  /// limit, sigma_min(X)^2. The coefficients then change by about as little.
  double tol = 1e-12;
  Index max_iter = 200;
};

struct DlsFit : LinearFit {
  /// The Frobenius norm of the weighted correction dX.
  double correction_norm = 0.0;
};

/// Data least squares: minimises |dX|^2 subject to (X + dX) coef + intercept = y, for one target;
/// that is, it minimises RSS / |coef|^2. The answer depends on the units of the columns of X,
/// whose errors are taken to be of equal size.
///
/// Throws `InvalidInput`, or `NoSolution` if there is no minimiser or more than one.
DlsFit dls(const Data& data, const DlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
