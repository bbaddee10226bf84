#pragma once

#include "snapline/fit.h"

namespace snapline {

struct LassoOptions {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// The largest duality gap that counts as converged, relative to the objective at coef = 0.
  double tol = 1e-8;
  /// The most sweeps and exact steps, counted together, to spend on one target.
  Index max_iter = 100'000;
};

struct ElasticNetOptions : LassoOptions {
  /// The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
  double l1_ratio = 0.5;
};

struct ElasticNetFit : LinearFit {
  double alpha = 0.0;
  double l1_ratio = 0.0;
  /// For each target, a bound on how far the objective is above its minimum, up to rounding.
  VectorXd duality_gap;
  /// Whether every gap met `tol`. If not, there is a `kNotConverged` warning.
  bool converged = true;
  /// The most iterations that any target took.
  Index n_iter = 0;
};

/// Minimises RSS / 2n + alpha (l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2) for each target,
/// where RSS is the weighted residual sum of squares and n the sum of the weights.
///
/// Throws `InvalidInput`.
ElasticNetFit elastic_net(const Data& data, const ElasticNetOptions& options = {},
                          const Execution& execution = {});

/// The elastic net with l1_ratio = 1.
ElasticNetFit lasso(const Data& data, const LassoOptions& options = {},
                    const Execution& execution = {});

}  // namespace snapline
