// The part of cross-validation that knows no model.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "models/folds.h"

namespace snapline::internal {

/// What a model makes of one fold: for each grid, the mean test error at each alpha.
struct FoldErrors {
  /// Adds those of a path that had these warnings.
  void add(VectorXd of_path, const std::vector<Warning>& warnings) {
    errors.push_back(std::move(of_path));
    for (const Warning& raised : warnings) {
      if (raised.code == Warning::Code::kNotConverged) warning = raised;
    }
  }

  std::vector<VectorXd> errors;
  /// Set if a fit did not converge.
  std::optional<Warning> warning;
};

struct Validation {
  /// The result, given the path on all rows along the chosen curve. It takes the curves.
  template <typename Fit, typename Path>
  Fit conclude(Path path) {
    Fit fit{path[position], std::move(curves), curve, std::move(path)};
    fit.warnings = fit.path.warnings;
    if (warning) fit.warnings.push_back(*warning);
    fit.converged = fit.path.converged() && !warning;
    return fit;
  }

  std::vector<ErrorCurve> curves;
  /// The curve with the least error, and the position on it that the rule picks.
  Index curve = 0;
  Index position = 0;
  /// That of the first fold that has one.
  std::optional<Warning> warning;
};

/// Finds the positions that the two rules choose.
ErrorCurve make_curve(VectorXd alphas, VectorXd mean, VectorXd standard_error);
inline Index chosen_position(const ErrorCurve& curve, CrossValidation::Rule rule) {
  return rule == CrossValidation::Rule::kMin ? curve.at_min : curve.at_one_standard_error;
}

/// Calls `validate` for the folds, in parallel, and sums up. `work` is that of one call.
Validation cross_validate(const Folds& folds, const std::vector<VectorXd>& grids,
                          CrossValidation::Rule rule, double work, Team& team,
                          const std::function<FoldErrors(const Fold&)>& validate);

/// One for each fold and alpha, and a path on all rows.
Index fits_to_validate(const Folds& folds, const std::vector<VectorXd>& grids);

}  // namespace snapline::internal
