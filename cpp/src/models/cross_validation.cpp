#include "models/cross_validation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "models/common.h"

namespace snapline::internal {
namespace {

/// `errors` has a column for each fold.
ErrorCurve summarise(VectorXd alphas, const MatrixXd& errors) {
  const auto folds = static_cast<double>(errors.cols());
  VectorXd mean = errors.rowwise().mean();
  VectorXd standard_error = VectorXd::Zero(errors.rows());
  for (Index k = 0; k < errors.rows() && folds > 1; ++k) {
    const VectorXd deviations = errors.row(k).array() - mean[k];
    standard_error[k] = deviations.blueNorm() / std::sqrt(folds * (folds - 1));
  }
  return make_curve(std::move(alphas), std::move(mean), std::move(standard_error));
}

}  // namespace

ErrorCurve make_curve(VectorXd alphas, VectorXd mean, VectorXd standard_error) {
  ErrorCurve curve{std::move(alphas), std::move(mean), std::move(standard_error)};
  if (!curve.mean.allFinite()) refuse_range("A test error");
  curve.at_min = std::min_element(curve.mean.begin(), curve.mean.end()) - curve.mean.begin();
  const double acceptable = curve.mean[curve.at_min] + curve.standard_error[curve.at_min];
  while (curve.mean[curve.at_one_standard_error] > acceptable) ++curve.at_one_standard_error;
  return curve;
}

Index fits_to_validate(const Folds& folds, const std::vector<VectorXd>& grids) {
  return (folds.size() * size_of(grids) + 1) * grids[0].size();
}

Validation cross_validate(const Folds& folds, const std::vector<VectorXd>& grids,
                          CrossValidation::Rule rule, double work, Team& team,
                          const std::function<FoldErrors(const Fold&)>& validate) {
  std::vector<FoldErrors> results(folds.size());
  team.parallel_for(folds.size(), work * static_cast<double>(folds.size()), [&](Index k) {
    team.poll();
    const Fold fold = folds[k];
    if (!fold.test_rows.empty()) results[k] = validate(fold);
  });

  Validation validation;
  Indices tested;
  for (Index k = 0; k < folds.size(); ++k) {
    if (!results[k].errors.empty()) tested.push_back(k);
    if (std::optional<Warning>& warning = results[k].warning; warning && !validation.warning) {
      warning->message.insert(0, text("Fold ", k, ": "));
      validation.warning = std::move(warning);
    }
  }
  if (tested.empty()) throw InvalidInput("sample_weight", "is zero in every test row.");

  const auto least = [](const ErrorCurve& curve) { return curve.mean[curve.at_min]; };
  for (Index g = 0; g < size_of(grids); ++g) {
    MatrixXd errors(grids[g].size(), size_of(tested));
    for (Index k = 0; k < errors.cols(); ++k) errors.col(k) = results[tested[k]].errors[g];
    validation.curves.push_back(summarise(grids[g], errors));
    if (least(validation.curves[g]) < least(validation.curves[validation.curve]))
      validation.curve = g;
  }
  validation.position = chosen_position(validation.curves[validation.curve], rule);
  return validation;
}

}  // namespace snapline::internal
