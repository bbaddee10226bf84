#pragma once

#include <optional>

#include "snapline/fit.h"

namespace snapline {

struct BridgeOptions {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// The power, above 0. At 1 and below, coefficients can be exactly zero.
  double q = 1.0;
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// Penalises each coefficient times its column's standard deviation. The result is still in the
  /// units of the data.
  bool standardize = false;
  /// Coefficients to start from, p x k. For q < 1 they decide which minimum is found.
  std::optional<MatrixXd> init = std::nullopt;
  /// The fit has converged once no coefficient, minimised alone, would move the fitted values by
  /// more than this share of the centred target's norm.
  double tol = 1e-10;
  /// The most sweeps and steps, counted together, to spend on one target.
  Index max_iter = 100'000;
};

struct BridgeFit : LinearFit {
  double alpha = 0.0;
  double q = 0.0;
  /// Whether the objective is convex, so that its minimum is the global one. For q < 1 and alpha >
  /// 0 it is not, and the fit is only one that no change to a single coefficient improves.
  bool is_global = true;
};

/// Minimises RSS / 2n + alpha sum_j |coef_j|^q for each target, where n is the sum of the weights.
/// q = 1 is `lasso`, and q = 2 is `ridge` with an alpha that is 2n times this one.
///
/// Throws `InvalidInput` or `NoSolution`.
BridgeFit bridge(const Data& data, const BridgeOptions& options = {},
                 const Execution& execution = {});

}  // namespace snapline
