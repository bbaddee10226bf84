#pragma once

#include <cstdint>
#include <optional>

#include "snapline/fit.h"

namespace snapline {

struct BayesianRidgeOptions {
  /// That of a row of weight 1, and that of each coefficient. Whichever is unset is chosen to
  /// maximise the evidence.
  std::optional<double> noise_variance = std::nullopt;
  std::optional<double> prior_variance = std::nullopt;
  /// The intercept has a flat prior, of density 1.
  bool fit_intercept = true;
  /// The prior is on each coefficient times its column's standard deviation.
  bool standardize = false;
};

/// The spread of the coefficients, each times its entry of `units`, about their means. It is public
/// so that it can be stored.
struct Posterior {
  /// Orthonormal directions, p x rank, and the standard deviation along each.
  MatrixXd directions;
  VectorXd spreads;
  /// The standard deviations in every other direction, of the noise, and of the mean of y.
  double prior_spread = 0;
  double noise_spread = 0;
  double mean_spread = 0;
  VectorXd units;
  /// Of the columns of X; zeros without an intercept.
  VectorXd means;
};

/// `coef` is the mean of the posterior.
struct BayesianRidgeFit : LinearFit {
  double noise_variance = 0.0;
  double prior_variance = 0.0;
  /// Their ratio, at which `ridge` has the same coefficients, and its degrees of freedom there.
  double alpha = 0.0;
  double df = 0.0;
  /// The logarithm of the density of y, given X and the two variances.
  double log_evidence = 0.0;
  Posterior posterior;

  /// Of the posterior of the coefficients, p x p.
  [[nodiscard]] MatrixXd covariance(const Execution& execution = {}) const;
  /// The standard deviation of a new observation at each row, which includes its noise, at a weight
  /// of 1 unless weights are given.
  [[nodiscard]] VectorXd predict_std(const Predictors& x,
                                     const std::optional<MatrixView>& weights = std::nullopt,
                                     const Execution& execution = {}) const;
  /// Turns independent standard normal numbers, p x draws, into draws of the coefficients.
  [[nodiscard]] MatrixXd sample(const Eigen::Ref<const MatrixXd>& normals,
                                const Execution& execution = {}) const;
  [[nodiscard]] MatrixXd sample(Index draws, std::uint64_t seed,
                                const Execution& execution = {}) const;
};

/// The posterior for one target with normal noise, whose variance is inverse to the weights, and
/// independent normal priors of mean zero. The variances have no priors of their own, so nothing
/// depends on the units of y. If the evidence rises all the way as a variance falls to zero, that
/// variance comes out negligible.
///
/// Throws `InvalidInput`.
BayesianRidgeFit bayesian_ridge(const Data& data, const BayesianRidgeOptions& options = {},
                                const Execution& execution = {});

}  // namespace snapline
