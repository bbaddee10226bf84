#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "snapline/inference.h"

namespace snapline {

/// How three or more classes are modelled. Two always have one score: the log odds of the second.
enum class Multiclass : std::uint8_t {
  /// The probabilities are in proportion to the exponentials of the scores.
  kMultinomial,
  /// Each class is fitted against all others, and the probabilities are scaled to add up to 1.
  kOneVsRest,
};

/// What a logistic fit, its path and its cross-validation have in common.
struct LogisticSettings {
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// Penalises each coefficient times its column's standard deviation.
  bool standardize = false;
  Multiclass multiclass = Multiclass::kMultinomial;
  /// One for each class, by which the weights of its rows are multiplied.
  std::optional<VectorXd> class_weight = std::nullopt;
  /// Instead, gives each class the same share of the weight.
  bool balanced = false;
  /// A known part of each row's scores: one column for two classes, and otherwise one for each.
  std::optional<MatrixView> offset = std::nullopt;
  /// A multiplier of the penalty for each column, used as it is; 0 leaves a column unpenalised.
  std::optional<VectorXd> penalty_factor = std::nullopt;
  /// The last step is the first that changes no coefficient, times its column's deviation, by more
  /// than this share of itself or of 1, and that gains under tol^2 of the objective.
  double tol = 1e-6;
  /// The most Newton steps to spend on one fit at one alpha.
  Index max_iter = 10'000;
};

struct LogisticOptions : LogisticSettings {
  /// The weight of the penalty; 0 gives the maximum-likelihood fit.
  double alpha = 0.0;
  /// The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso).
  double l1_ratio = 0.0;
};

/// Of a maximum-likelihood fit. Weights count as repeated rows.
struct LogisticStatistics {
  /// The parameters that were estimated, and those of them that are not intercepts.
  Index parameters = 0;
  Index df_model = 0;
  /// The sum of the weights less the parameters.
  double df_resid = 0;
  double log_likelihood = 0;
  double aic = 0;
  double bic = 0;
};

/// For p columns and k scores: 1 for two classes, and otherwise one for each class.
struct LogisticFit {
  /// p x k, in the units of the data. Multinomial coefficients that have no L1 penalty add up to
  /// zero over the classes, as do the intercepts.
  MatrixXd coef;
  VectorXd intercept;
  Multiclass multiclass = Multiclass::kMultinomial;
  double alpha = 0.0;
  double l1_ratio = 0.0;

  /// Twice the weighted sum of the log-losses, and that of the best fit without X. Under
  /// `kOneVsRest`, each is a sum over the classes' models.
  double deviance = 0.0;
  double null_deviance = 0.0;
  /// The number of rows of positive weight, and the sum of the weights.
  Index n_samples = 0;
  double weight_sum = 0.0;
  Method method = Method::kNewton;
  /// If not, there is a `kNotConverged` warning.
  bool converged = true;
  Index n_iter = 0;
  std::vector<Warning> warnings;

  /// Only a maximum-likelihood fit has these, and of a sparse X of over 2000 columns, at most the
  /// rank. Without them, `statistics` and `inference` throw `InvalidInput`.
  std::optional<Index> rank;
  std::optional<RetainedMoments> retained;

  /// The scores `x * coef + intercept + offset`, rows x k.
  [[nodiscard]] MatrixXd decision_function(const Predictors& x,
                                           const std::optional<MatrixView>& offset = std::nullopt,
                                           const Execution& execution = {}) const;
  /// Rows x classes.
  [[nodiscard]] MatrixXd predict_proba(const Predictors& x,
                                       const std::optional<MatrixView>& offset = std::nullopt,
                                       const Execution& execution = {}) const;
  /// The likeliest class of each row.
  [[nodiscard]] std::vector<Index> predict(const Predictors& x,
                                           const std::optional<MatrixView>& offset = std::nullopt,
                                           const Execution& execution = {}) const;

  [[nodiscard]] LogisticStatistics statistics() const;
  /// From the inverse of the information matrix, with each score as a target. Its t statistics are
  /// to be taken as normal, and its errors of means are those of the scores.
  [[nodiscard]] Inference inference(const Execution& execution = {}) const;
};

/// Minimises the weighted mean log-loss plus
/// alpha sum_j f_j (l1_ratio |coef_j| + (1 - l1_ratio) coef_j^2 / 2), with f the penalty factors. y
/// has each row's class, counted from 0, and every class must have some weight. Without a penalty,
/// dependent columns give the fit of least |coef| and a `kRankDeficient` warning.
///
/// Throws `InvalidInput`, or `NoSolution` if columns that have no penalty separate the classes.
LogisticFit logistic(const Data& data, const LogisticOptions& options = {},
                     const Execution& execution = {});

}  // namespace snapline
