#pragma once

#include <algorithm>
#include <optional>

#include "snapline/fit.h"

namespace snapline {

/// What the lasso, the elastic net, their paths and their cross-validation have in common.
struct L1Options {
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// Penalises each coefficient times its column's standard deviation. The result is still in the
  /// units of the data.
  bool standardize = false;
  /// Keeps every coefficient at 0 or above.
  bool positive = false;
  /// A multiplier of the penalty for each column, used as it is; 0 leaves a column unpenalised.
  std::optional<VectorXd> penalty_factor = std::nullopt;
  /// The largest duality gap that counts as converged, relative to the objective at coef = 0.
  double tol = 1e-8;
  /// The most sweeps and steps, counted together, to spend on one target at one alpha.
  Index max_iter = 100'000;
};

struct ElasticNetOptions : L1Options {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
  double l1_ratio = 0.5;
  /// Coefficients to start from, p x k. They change the time, not the minimum.
  std::optional<MatrixXd> init = std::nullopt;
};

struct LassoOptions : L1Options {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// If set, it replaces `alpha`: the fit minimises RSS subject to a penalty sum of at most this,
  /// for one target. The result has the alpha that gives the same fit, or 0 if the bound is slack.
  std::optional<double> bound = std::nullopt;
  /// Coefficients to start from, p x k. They change the time, not the minimum.
  std::optional<MatrixXd> init = std::nullopt;
};

struct ElasticNetFit : LinearFit {
  double alpha = 0.0;
  double l1_ratio = 0.0;
  /// For each target, a bound on how far the objective is above its minimum, up to rounding.
  VectorXd duality_gap;
};

/// Minimises RSS / 2n + alpha sum_j f_j (l1_ratio |coef_j| + (1 - l1_ratio) coef_j^2 / 2) for each
/// target, where RSS is the weighted residual sum of squares, n the sum of the weights, and f the
/// penalty factors.
///
/// Throws `InvalidInput`.
ElasticNetFit elastic_net(const Data& data, const ElasticNetOptions& options = {},
                          const Execution& execution = {});

/// The elastic net with l1_ratio = 1.
ElasticNetFit lasso(const Data& data, const LassoOptions& options = {},
                    const Execution& execution = {});

/// The number nearest to zero within `threshold` of `value`, which is the lasso of one coefficient.
/// The threshold must not be negative.
inline double soft_threshold(double value, double threshold) {
  return value - std::clamp(value, -threshold, threshold);
}

}  // namespace snapline
