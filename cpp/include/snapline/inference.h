// The sampling errors of least squares, TLS and DLS. A fit keeps what they need, and they are
// computed when asked for. Statistics come with their degrees of freedom; the t and F distributions
// themselves are left to a library such as Boost.Math.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapline/fit.h"

namespace snapline {

/// What is assumed of the errors. The small-sample corrections are those of statsmodels.
enum class Covariance : std::uint8_t {
  /// Independent, with variances inverse to the weights.
  kClassical,
  /// Independent, with any variances, which the squared residuals stand for: as they are, times
  /// n / df, over 1 - leverage, and over its square.
  kHc0,
  kHc1,
  kHc2,
  kHc3,
  /// Also correlated between nearby rows (Newey and West), with Bartlett's weights.
  kHac,
  /// Correlated in any way within a cluster, and independent between clusters.
  kCluster,
};

/// "classical", "HC0" to "HC3", "HAC" or "cluster". Any other name throws `InvalidInput`.
std::string_view to_string(Covariance covariance);
Covariance parse_covariance(std::string_view name);

/// What a fit keeps of its rows. It is public so that it can be stored. Averages are weighted.
struct RetainedMoments {
  bool has_intercept = true;
  double weight_sum = 0;
  double log_weight_sum = 0;
  /// The root mean square of each target's residuals.
  VectorXd residual_rms;
  /// For each column of [X y], two numbers that add up to its mean; zeros without an intercept.
  MatrixXd means;
  /// F, of rank x p, where F'F is the average of the centred x x'. Wide data have none.
  std::optional<MatrixXd> factor;
  /// The columns of F that make an upper triangle, in its order; empty if F is one.
  std::vector<Index> basic;
  /// The columns that take part in a dependence, and then the relative noise in every column.
  std::vector<Index> entangled;
  VectorXd noise;

  Covariance covariance = Covariance::kClassical;
  Index lags = 0;
  Index clusters = 0;
  /// For each target, the covariance of the mean of y and of F coef, where the classical one is the
  /// identity. Empty if it is classical.
  std::vector<MatrixXd> relative_covariances;
  /// The messages of the fit's `kDoubtfulErrors` warnings.
  std::vector<std::string> doubts;
};

enum class Predicted : std::uint8_t { kObservation, kMean };

/// Of m hypotheses `contrasts * coef = values`. Matrices are m x k, for k targets. What is not
/// estimable is NaN, as is the joint statistic if the hypotheses are dependent.
struct ContrastTest {
  MatrixXd estimates;
  MatrixXd standard_errors;
  MatrixXd t_values;
  /// Wald's statistic for all of them at once, over m.
  VectorXd f_statistic;
};

/// Made by a fit's `inference()`. The error of a coefficient that is not estimable, because its
/// column takes part in a dependence, is NaN; so is every error if no degree of freedom is left,
/// and a robust error that would be zero, as that of a dummy for a whole cluster can be.
class Inference {
 public:
  struct State;
  explicit Inference(std::shared_ptr<const State> state);

  /// Of the t statistics, and of the F statistics' denominators: those of the residuals, or the
  /// number of clusters less 1.
  [[nodiscard]] Index degrees_of_freedom() const;

  /// p x k, like `coef`.
  [[nodiscard]] const MatrixXd& standard_errors() const;
  [[nodiscard]] MatrixXd t_values() const;
  /// Zero if no intercept was fitted.
  [[nodiscard]] const VectorXd& intercept_errors() const;

  /// Of one target's coefficients, p x p.
  [[nodiscard]] MatrixXd covariance(Index target = 0, const Execution& execution = {}) const;

  /// The standard errors of predictions, rows x k. That of an observation includes its noise, at a
  /// weight of 1 unless weights are given. Infinite for a row that breaks a dependence that the
  /// fitted columns had, since the data then say nothing about it.
  [[nodiscard]] MatrixXd prediction_errors(const Predictors& x, Predicted kind,
                                           const std::optional<MatrixView>& weights = std::nullopt,
                                           const Execution& execution = {}) const;

  /// `contrasts` is m x p, and `values` has m entries.
  [[nodiscard]] ContrastTest test(const MatrixXd& contrasts, const VectorXd& values,
                                  const Execution& execution = {}) const;
  /// For the hypothesis that X explains nothing. Its numerator has the rank of X as its degrees of
  /// freedom. NaN if there are too few clusters to test so many.
  [[nodiscard]] VectorXd f_statistic(const Execution& execution = {}) const;

  /// Of the centred columns scaled to unit norm; infinite if they are dependent.
  [[nodiscard]] double condition_number(const Execution& execution = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace snapline
