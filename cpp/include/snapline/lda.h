#pragma once

#include <optional>
#include <vector>

#include "snapline/data.h"
#include "snapline/execution.h"

namespace snapline {

struct LdaOptions {
  /// One for each class, in any unit; by default, the classes' shares of the weight.
  std::optional<VectorXd> priors = std::nullopt;
  /// From 0 to 1: how far the covariance is drawn towards the identity times its mean variance.
  /// If unset, it is drawn towards its own diagonal, as far as Ledoit and Wolf's formula says.
  std::optional<double> shrinkage = 0.0;
  /// How many directions `transform` gives. At most, and by default, the lesser of the number of
  /// columns and the number of classes less 1. The classifier always uses all.
  std::optional<Index> n_components = std::nullopt;
};

/// For K classes and p columns.
struct LdaFit {
  /// K x p. NaN for a class that has no weight, whose prior is 0.
  MatrixXd means;
  VectorXd priors;
  double shrinkage = 0.0;
  /// The mean of the classes' means under the priors.
  VectorXd centre;
  /// Fisher's directions as columns, the most telling first, each with its largest entry positive.
  /// Within the classes, the scores along them are uncorrelated and have a variance of 1. One that
  /// has no such variance takes 1e-10 of its total variance. Any beyond the rank of the means are
  /// 0.
  MatrixXd directions;
  /// The scores of the classes' means, K x directions.
  MatrixXd centroids;
  /// Each direction's share of the variance between the classes.
  VectorXd explained_variance_ratio;
  Index n_components = 0;
  /// The number of rows of positive weight.
  Index n_samples = 0;
  /// `x * coef + intercept` is each class's log probability, up to a constant for each row.
  MatrixXd coef;
  VectorXd intercept;

  /// The scores along the first `n_components` directions.
  [[nodiscard]] MatrixXd transform(const Predictors& x, const Execution& execution = {}) const;
  /// Rows x K: the log probabilities less the largest in their row, and the probabilities.
  [[nodiscard]] MatrixXd log_odds(const Predictors& x, const Execution& execution = {}) const;
  [[nodiscard]] MatrixXd predict_proba(const Predictors& x, const Execution& execution = {}) const;
  /// The likeliest class of each row.
  [[nodiscard]] std::vector<Index> predict(const Predictors& x,
                                           const Execution& execution = {}) const;
};

/// Linear discriminant analysis: normal classes with one covariance, which is estimated by the sums
/// of squares within the classes over the sum of the weights less the number of classes. y has each
/// row's class, counted from 0, and weights are frequencies. The covariance may be singular, and a
/// wide X needs no p x p matrix.
///
/// Throws `InvalidInput`.
LdaFit lda(const Data& data, const LdaOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
