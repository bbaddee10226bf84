#pragma once

#include <optional>

#include "snapline/data.h"
#include "snapline/execution.h"
#include "snapline/moments.h"

namespace snapline {

struct PcaOptions {
  /// At most the number of columns, and of rows of positive weight, which is the default.
  std::optional<Index> n_components = std::nullopt;
  /// If set instead, the fewest components that explain this share of the variance.
  std::optional<double> variance_share = std::nullopt;
  /// Divides each column by its standard deviation first.
  bool standardize = false;
  std::optional<MatrixView> sample_weight = std::nullopt;
};

struct PcaFit {
  /// p x components, orthonormal, each with its largest entry positive. Those beyond the rank of X
  /// are arbitrary, and have no variance.
  MatrixXd components;
  /// The weighted mean square along each, times n / (n - 1) for n rows of positive weight.
  VectorXd explained_variance;
  VectorXd explained_variance_ratio;
  /// Of the centred, scaled and weighted X.
  VectorXd singular_values;
  /// What is taken from each column, and what it is then divided by.
  VectorXd mean;
  VectorXd scale;
  Index n_samples = 0;

  /// The scores, rows x components.
  [[nodiscard]] MatrixXd transform(const Predictors& x, const Execution& execution = {}) const;
  /// The rows that have these scores and no part along other components.
  [[nodiscard]] MatrixXd inverse_transform(const MatrixView& scores,
                                           const Execution& execution = {}) const;
};

/// The principal components of the centred columns. Throws `InvalidInput`.
PcaFit pca(const Predictors& x, const PcaOptions& options = {}, const Execution& execution = {});
/// Of the X that was accumulated. The weights are those that it had then.
PcaFit pca(const Moments& moments, const PcaOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
