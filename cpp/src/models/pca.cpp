#include "snapline/pca.h"

#include <algorithm>
#include <cmath>

#include "data/checks.h"
#include "data/stand_in.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/projection.h"
#include "models/retained.h"
#include "solvers/decomposition.h"

namespace snapline {
namespace internal {
namespace {

/// Fills the columns from `first` on with orthonormal vectors, each from the axis that the earlier
/// ones cover least.
void complete_basis(MatrixXd& basis, Index first, Team& team) {
  if (first == basis.cols()) return;
  VectorXd covered = basis.leftCols(first).rowwise().squaredNorm();
  for (Index k = first; k < basis.cols(); ++k) {
    team.poll();
    const Index axis = std::min_element(covered.begin(), covered.end()) - covered.begin();
    VectorXd vector = VectorXd::Unit(basis.rows(), axis);
    for (int round = 0; round < 2 && k > 0; ++round) {
      VectorXd overlap = VectorXd::Zero(k);
      add_product(basis.leftCols(k).transpose(), vector, overlap, team);
      add_product(basis.leftCols(k), -overlap, vector, team);
    }
    basis.col(k) = vector.normalized();
    covered += basis.col(k).cwiseAbs2();
  }
}

Index count_reaching(const VectorXd& ratios, double share) {
  Index count = 0;
  for (double sum = 0; count < ratios.size() && sum < share;) sum += ratios[count++];
  return std::max<Index>(count, 1);
}

void require_intact_pca(const PcaFit& fit) {
  require_intact(fit.mean.size() == fit.components.rows() && fit.scale.size() == fit.mean.size() &&
                 fit.components.size() > 0);
}

PcaFit fit_pca(const Table& table, const PcaOptions& options, Team& team) {
  require_decomposable(table, "pca");
  require_two_samples(table, "pca");
  const Index most = std::min(table.samples(), table.predictors());
  Index count = options.n_components.value_or(most);
  require(count >= 1 && count <= most, "n_components",
          text("be from 1 to ", most, ", the lesser of the rows and columns").c_str(), count);
  if (const auto share = options.variance_share) {
    require(*share > 0 && *share < 1, "n_components",
            "be an integer, or a share above 0 and below 1", *share);
    if (options.n_components) throw InvalidInput("variance_share", "cannot go with n_components.");
  }

  Scaling scaling(table, 0, options.standardize);
  const Decomposition decomposition = Decomposition::of(scaling, team, count);
  const CommonUnits& units = decomposition.units();
  const VectorXd& values = decomposition.values();
  const VectorXd ratios =
      values.cwiseAbs2() / (scaling.unscaled_norms() / units.unit).squaredNorm();
  if (options.variance_share) count = count_reaching(ratios, *options.variance_share);
  const Index found = std::min(count, decomposition.rank());

  PcaFit fit;
  fit.components = decomposition.right(found, team);
  fit.components.conservativeResize(Eigen::NoChange, count);
  complete_basis(fit.components, found, team);
  for (Index k = 0; k < count; ++k) fix_sign(fit.components.col(k));
  const auto n = static_cast<double>(table.samples());
  const double spread = units.unit * std::sqrt(n / (n - 1) / table.weight_sum());
  fit.explained_variance.setZero(count).head(found) = (spread * values.head(found)).cwiseAbs2();
  fit.explained_variance_ratio.setZero(count).head(found) = ratios.head(found);
  fit.singular_values.setZero(count).head(found) = units.user_unit * values.head(found);
  fit.mean = user_means(scaling);
  fit.scale = penalty_units(scaling);
  fit.n_samples = table.samples();
  return fit;
}

}  // namespace
}  // namespace internal

PcaFit pca(const Predictors& x, const PcaOptions& options, const Execution& execution) {
  internal::Team team(execution);
  return internal::fit_pca(internal::Table::of_predictors(x, options.sample_weight, team), options,
                           team);
}

PcaFit pca(const Moments& moments, const PcaOptions& options, const Execution& execution) {
  internal::Team team(execution);
  const Data data = moments;
  if (options.sample_weight) internal::require_real_rows(data.stand_in.get(), "sample_weight");
  return internal::fit_pca(
      internal::Table::of_predictors(data.x, data.sample_weight, team, data.stand_in), options,
      team);
}

MatrixXd PcaFit::transform(const Predictors& x, const Execution& execution) const {
  internal::require_intact_pca(*this);
  return internal::project(x, mean, scale.cwiseInverse().asDiagonal() * components, execution);
}

MatrixXd PcaFit::inverse_transform(const MatrixView& scores, const Execution& execution) const {
  internal::require_intact_pca(*this);
  if (scores.cols != components.cols()) {
    throw InvalidInput(
        "Z", internal::text("has ", internal::count_of(scores.cols, "column"), ", but there ",
                            components.cols() == 1 ? "is " : "are ",
                            internal::count_of(components.cols(), "component"), "."));
  }
  internal::Team team(execution);
  internal::require_finite("Z", scores, team);
  return predict(scores, MatrixXd(components.transpose() * scale.asDiagonal()), mean, execution);
}

}  // namespace snapline
