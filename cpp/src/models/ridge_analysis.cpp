#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/pencil.h"
#include "models/retained.h"
#include "solvers/axes.h"
#include "solvers/shrinkage.h"

namespace snapline {

/// In the units of the penalty, true coefficients at a distance d from the prior mean are fitted
/// with the bias -left diag(lost) right' d, and lose all of d that is outside these directions.
struct RidgeAnalysis::Directions {
  MatrixXd left;
  MatrixXd right;
  VectorXd lost;
  /// The standard deviation along each column of `left`, for a sigma of `unit`.
  VectorXd gains;
  double unit = 1;
  VectorXd units;
  VectorXd prior_mean;
  /// Why there are none, if so.
  const char* obstacle = nullptr;
};

namespace internal {
namespace {

using Directions = RidgeAnalysis::Directions;

Axes axes_of(const RetainedRidge& retained, Team& team) {
  const MatrixXd& matrix = retained.matrix;
  const auto of_factor = [&](const MatrixXd& factor) {
    return axes_of_factor(factor, MatrixXd(factor.rows(), 0), team);
  };
  if (retained.form == RetainedRidge::Form::kFactor) return of_factor(matrix);
  if (retained.form == RetainedRidge::Form::kGram) {
    require_intact(matrix.rows() == matrix.cols());
    return of_factor(factor_of_gram(matrix, team));
  }
  const VectorXd values = matrix.rowwise().norm();
  return {values, matrix.transpose() * values.cwiseInverse().asDiagonal()};
}

void analyse_ridge(const RidgeFit& fit, const RetainedRidge& retained, RidgeAnalysis& analysis,
                   Directions& directions, Team& team) {
  Axes axes = axes_of(retained, team);
  const Index rank = std::min(axes.values.size(), fit.n_samples - (retained.has_intercept ? 1 : 0));
  const Eigen::ArrayXd values = axes.values.head(rank);
  const double alpha = fit.alpha / retained.unit / retained.unit;
  const Index count = std::max(rank, std::min(fit.n_samples, fit.coef.rows()));
  analysis.singular_values.setZero(count).head(rank) = retained.unit * values;
  analysis.shrinkage.setZero(count).head(rank) = kept_shares(values.square(), alpha);
  directions.lost = lost_shares(values.square(), alpha);
  directions.gains = analysis.shrinkage.head(rank).array() / values;
  if (retained.units.size() == 0) {
    directions.obstacle = kTooWide;
  } else {
    directions.left = directions.right = axes.right.leftCols(rank);
  }
}

void analyse_tikhonov(const RidgeFit& fit, const RetainedRidge& retained, RidgeAnalysis& analysis,
                      Directions& directions, Team& team) {
  const MatrixXd& factor = retained.matrix;
  require_intact(retained.penalty.cols() == factor.cols() &&
                 retained.noise.size() == factor.cols());
  const Stack stack(factor, retained.penalty, retained.noise);
  const double multiple = std::sqrt(fit.alpha) / retained.unit;
  const double balance = stack.balance_near(multiple);
  const Pencil pencil(stack, balance, fit.n_samples - (retained.has_intercept ? 1 : 0), team);
  if ((fit.alpha > 0 ? pencil.values.size() : pencil.seen) < factor.cols()) {
    directions.obstacle = "is not available, since neither X nor L determines some coefficients.";
  }

  const Eigen::ArrayXd squares = (pencil.values > 0).select((pencil.values / multiple).square(), 0);
  analysis.singular_values = retained.unit * pencil.values;
  analysis.shrinkage = kept_shares(squares, 1);
  directions.lost = lost_shares(squares, 1);
  directions.gains = analysis.shrinkage.cwiseProduct(reciprocals(pencil.lengths));
  directions.left = pencil.directions;
  const MatrixXd penalty = balance * retained.penalty;
  directions.right = product(factor.transpose(), pencil.top, team) +
                     product(penalty.transpose(), product(penalty, pencil.directions, team), team);
}

const Directions& directions_of(const RidgeAnalysis& analysis, const char* subject) {
  require_intact(analysis.directions != nullptr);
  if (const char* obstacle = analysis.directions->obstacle) throw InvalidInput(subject, obstacle);
  return *analysis.directions;
}

}  // namespace
}  // namespace internal

RidgeAnalysis RidgeFit::analysis(const Execution& execution) const {
  if (!retained) {
    throw InvalidInput(
        "This fit",
        "has no degrees of freedom, singular values or covariance. They are not defined under "
        "positive=True, and not computed for complex data, a sparse X of over 2000 "
        "columns, or columns that differ in size by more than 1e120.");
  }
  const Index p = coef.rows();
  const bool is_tikhonov = retained->prior_mean.size() > 0;
  internal::require_intact(n_samples > 0 && retained->residual_norms.size() == coef.cols() &&
                           retained->matrix.allFinite() &&
                           (retained->units.size() == 0
                                ? !is_tikhonov
                                : retained->units.size() == p && retained->matrix.cols() == p) &&
                           (!is_tikhonov || retained->prior_mean.size() == p));

  internal::Team team(execution);
  RidgeAnalysis result;
  auto directions = std::make_shared<RidgeAnalysis::Directions>();
  (is_tikhonov ? internal::analyse_tikhonov : internal::analyse_ridge)(*this, *retained, result,
                                                                       *directions, team);
  directions->unit = retained->unit;
  directions->units = retained->units;
  directions->prior_mean = is_tikhonov ? retained->prior_mean : VectorXd::Zero(p);
  result.df = result.shrinkage.sum();
  const Index seen = (result.singular_values.array() > 0).count();
  const Index spare = n_samples - (retained->has_intercept ? 1 : 0) - seen;
  const double free = static_cast<double>(spare) + directions->lost.head(seen).sum();
  result.sigma = retained->residual_norms /
                 std::sqrt(free > 0 ? free : std::numeric_limits<double>::quiet_NaN());
  result.directions = std::move(directions);
  return result;
}

MatrixXd RidgeAnalysis::covariance(Index target, const Execution& execution) const {
  const Directions& own = internal::directions_of(*this, "cov");
  internal::require(target >= 0 && target < sigma.size(), "target", "be one of the fit's", target);
  internal::Team team(execution);
  return internal::outer_gram(own.left * own.gains.asDiagonal(),
                              (sigma[target] / own.unit) * own.units.cwiseInverse(), team);
}

MatrixXd RidgeAnalysis::bias(const MatrixXd& true_coef, const Execution& execution) const {
  using internal::product;
  const Directions& own = internal::directions_of(*this, "bias");
  internal::Team team(execution);
  internal::require_length("true_coef", true_coef.rows(), own.units.size());
  internal::require_finite("true_coef", true_coef, team);
  const MatrixXd distances = own.units.asDiagonal() * (true_coef.colwise() - own.prior_mean);
  const MatrixXd parts = product(own.right.transpose(), distances, team);
  MatrixXd missed = product(own.left, own.lost.asDiagonal() * parts, team);
  if (own.left.cols() < own.left.rows()) missed += distances - product(own.left, parts, team);
  return (-own.units.cwiseInverse()).asDiagonal() * missed;
}

}  // namespace snapline
