#pragma once

#include <vector>

#include "snapline/cross_validation.h"
#include "snapline/logistic.h"
#include "snapline/path.h"

namespace snapline {

struct LogisticPathOptions : LogisticSettings {
  AlphaGrid alphas;
  /// With 0, no alpha leaves a column out, and the grid is that of l1_ratio = 0.001.
  double l1_ratio = 1.0;
};

/// The fits at descending alphas, with k scores each.
struct LogisticPath {
  VectorXd alphas;
  double l1_ratio = 0.0;
  Multiclass multiclass = Multiclass::kMultinomial;
  /// p x (alphas k), with the k columns of each alpha together, and no stored zeros.
  SparseMatrix coefs;
  /// k x alphas.
  MatrixXd intercepts;
  VectorXd deviances;
  double null_deviance = 0.0;
  Index n_samples = 0;
  double weight_sum = 0.0;
  std::vector<Index> n_iters;
  /// The positions of the alphas that did not converge. If any, there is a warning.
  std::vector<Index> unconverged;
  std::vector<Warning> warnings;

  [[nodiscard]] Index size() const { return alphas.size(); }
  [[nodiscard]] bool converged() const { return unconverged.empty(); }
  /// The fit at one alpha, without inference. Throws `InvalidInput` if there is no such position.
  [[nodiscard]] LogisticFit operator[](Index position) const;

  /// Those of each fit, side by side.
  [[nodiscard]] MatrixXd decision_function(const Predictors& x,
                                           const std::optional<MatrixView>& offset = std::nullopt,
                                           const Execution& execution = {}) const;
  [[nodiscard]] MatrixXd predict_proba(const Predictors& x,
                                       const std::optional<MatrixView>& offset = std::nullopt,
                                       const Execution& execution = {}) const;
};

/// `logistic` at every alpha of a grid, which is never cut short. It throws what that does.
LogisticPath logistic_path(const Data& data, const LogisticPathOptions& options = {},
                           const Execution& execution = {});

struct LogisticCvOptions : LogisticSettings {
  AlphaGrid alphas;
  /// Each gets a grid of its own. The one of least error is chosen, and then the rule applies.
  std::vector<double> l1_ratios = {1.0};
  /// A count gives the folds of scikit-learn's shuffled StratifiedKFold.
  CrossValidation cv;
};

/// The fit on all rows at the chosen alpha and l1_ratio. It has `converged` only if every point of
/// every fold has.
struct LogisticCvFit : LogisticFit {
  /// For each l1_ratio, the weighted mean log-loss of `predict_proba`.
  std::vector<ErrorCurve> curves;
  Index chosen_curve = 0;
  /// On all rows, at the chosen l1_ratio.
  LogisticPath path;

  [[nodiscard]] const ErrorCurve& curve() const { return curves.at(chosen_curve); }
};

/// Chooses alpha by cross-validation. The grid and the class weights come from all rows;
/// standardising is redone in each fold, whose training rows must have every class.
LogisticCvFit logistic_cv(const Data& data, const LogisticCvOptions& options = {},
                          const Execution& execution = {});

}  // namespace snapline
