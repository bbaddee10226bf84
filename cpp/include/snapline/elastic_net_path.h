#pragma once

#include <vector>

#include "snapline/elastic_net.h"
#include "snapline/path.h"

namespace snapline {

struct LassoPathOptions : L1Options {
  AlphaGrid alphas;
};

struct ElasticNetPathOptions : LassoPathOptions {
  /// With 0, no alpha leaves a column out, and the grid is that of l1_ratio = 0.001.
  double l1_ratio = 0.5;
};

/// The fits of one target at descending alphas. The vectors have an entry for each alpha.
struct ElasticNetPath {
  VectorXd alphas;
  double l1_ratio = 0.0;
  /// p x alphas, with no stored zeros.
  SparseMatrix coefs;
  VectorXd intercepts;
  VectorXd rss;
  VectorXd r2;
  VectorXd duality_gaps;
  std::vector<Index> n_iters;
  /// The positions of the alphas whose gaps did not meet `tol`. If any, there is a warning.
  std::vector<Index> unconverged;
  Index n_samples = 0;
  std::vector<Warning> warnings;

  [[nodiscard]] Index size() const { return alphas.size(); }
  [[nodiscard]] bool converged() const { return unconverged.empty(); }
  /// The number of non-zero coefficients at one alpha.
  [[nodiscard]] Index df(Index position) const { return coefs.col(position).nonZeros(); }
  /// The fit at one alpha. Throws `InvalidInput` if there is no such position.
  [[nodiscard]] ElasticNetFit operator[](Index position) const;
  /// n x alphas.
  [[nodiscard]] MatrixXd predict(const Predictors& x, const Execution& execution = {}) const;
};

/// `elastic_net` at every alpha of a grid, which is never cut short. Throws `InvalidInput`.
ElasticNetPath elastic_net_path(const Data& data, const ElasticNetPathOptions& options = {},
                                const Execution& execution = {});

ElasticNetPath lasso_path(const Data& data, const LassoPathOptions& options = {},
                          const Execution& execution = {});

}  // namespace snapline
