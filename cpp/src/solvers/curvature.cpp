#include "solvers/curvature.h"

#include <optional>

#include "data/checks.h"
#include "kernels/cholesky.h"
#include "solvers/exact_solver.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

/// Whether a coefficient at zero has a gradient that would draw it away, beyond rounding.
bool wants_to_join(double gradient, double threshold) {
  return std::abs(gradient) > threshold * (1 + 1e-10);
}

}  // namespace

VectorXd DiagonalCurvature::step(const VectorXd& coef, const VectorXd& gradient,
                                 const Penalty& penalty, Aim /*aim*/) {
  return solve(coef, penalty, imbalance_of(coef, gradient, penalty));
}

VectorXd DiagonalCurvature::solve(const VectorXd& coef, const Penalty& penalty,
                                  const VectorXd& right) {
  return compliance(coef, penalty).cwiseProduct(right);
}

VectorXd DiagonalCurvature::compliance(const VectorXd& coef, const Penalty& penalty) const {
  VectorXd result = (diagonal_ + penalty.l2).cwiseInverse();
  for (Index j = 0; j < coef.size(); ++j) result[j] *= coef[j] != 0 || penalty.l1[j] == 0 ? 1 : 0;
  return result;
}

VectorXd DenseCurvature::units_of(const Indices& some, const VectorXd& l2) const {
  const VectorXd diagonal = hessian_.diagonal() + l2;
  return diagonal(at(some)).array().max(DiagonalCurvature::kLeastCurvature).rsqrt();
}

MatrixXd DenseCurvature::damped(const Indices& some, const VectorXd& units) const {
  MatrixXd result = allocate(units.size(), units.size(), "the Hessian");
  for (Index j = 0; j < units.size(); ++j) {
    result.col(j) = hessian_.col(some[j])(at(some)).cwiseProduct(units) * units[j];
    result(j, j) = 1 + damping_;
  }
  return result;
}

// Damping slows the steps along directions that are flat to rounding, but moves no minimum.
MatrixXd DenseCurvature::factor_of(const Indices& some, const VectorXd& units) {
  for (; damping_ < 1; damping_ *= 32) {
    MatrixXd factor = damped(some, units);
    if (cholesky_in_place(factor, *team_)) return factor;
  }
  return MatrixXd::Identity(units.size(), units.size());
}

VectorXd DenseCurvature::solve(const VectorXd& coef, const Penalty& penalty,
                               const VectorXd& right) {
  Indices face;
  face.reserve(coef.size());
  for (Index j = 0; j < coef.size(); ++j) {
    if (coef[j] != 0 || penalty.l1[j] == 0) face.push_back(j);
  }
  VectorXd result = VectorXd::Zero(coef.size());
  if (face.empty()) return result;
  if (face != face_ || penalty.l2 != l2_) {
    face_ = std::move(face);
    l2_ = penalty.l2;
    units_ = units_of(face_, l2_);
    factor_.resize(0, 0);
    factor_ = factor_of(face_, units_);
  }
  VectorXd scaled = right(at(face_)).cwiseProduct(units_);
  solve_upper_transposed(factor_, scaled);
  solve_upper(factor_, scaled);
  result(at(face_)) = scaled.cwiseProduct(units_);
  return result;
}

VectorXd DenseCurvature::step(const VectorXd& coef, const VectorXd& gradient,
                              const Penalty& penalty, Aim /*aim*/) {
  Indices held;
  for (Index j = 0; j < coef.size(); ++j) {
    if (coef[j] != 0 || penalty.l1[j] == 0) continue;
    if (wants_to_join(gradient[j], penalty.l1[j]))
      return step_by_active_set(coef, gradient, penalty);
    held.push_back(j);
  }
  VectorXd result = solve(coef, penalty, imbalance_of(coef, gradient, penalty));
  const auto joins = [&](Index j) {
    return wants_to_join(gradient[j] - hessian_.col(j).dot(result), penalty.l1[j]);
  };
  if (keeps_signs(coef, result, penalty) && std::none_of(held.begin(), held.end(), joins))
    return result;
  return step_by_active_set(coef, gradient, penalty);
}

// The step's problem is a lasso whose Gram matrix is H + l2, once its target is at most of size 1.
VectorXd DenseCurvature::step_by_active_set(const VectorXd& coef, const VectorXd& gradient,
                                            const Penalty& penalty) {
  constexpr Index kMaxSteps = 10'000;
  const Indices all = all_indices(coef.size());
  // A gradient with next to no curvature would set the scale, and round all others away.
  constexpr double kLongestStep = 1e5;
  const VectorXd floors = gradient.array().abs() / (kLongestStep * coef.array().abs().max(1.0));
  const VectorXd units =
      units_of(all, penalty.l2 + (floors - hessian_.diagonal() - penalty.l2).cwiseMax(0));
  const MatrixXd gram = damped(all, units);
  const VectorXd slope = (gradient - penalty.l2.cwiseProduct(coef)).cwiseProduct(units);
  VectorXd start = coef.cwiseQuotient(units);
  VectorXd products = gram * start;
  const double size = 2 * (std::sqrt(std::abs(start.dot(products))) + slope.blueNorm());
  start /= size;
  products = (products + slope) / size;

  MatrixXd rows;
  std::optional<Design> design;
  const auto regression = gram_regression(gram, gram.cols(), products, [&](Team& /*team*/) {
    rows = factor_of(all, units).triangularView<Eigen::Upper>();
    VectorXd target = products;
    solve_upper_transposed(rows, target);
    design.emplace(rows, VectorXd::Ones(rows.cols()));
    return dense_regression(*design, rows.cols(), rows.cols(), with_padding(target), 0);
  });
  regression->rearrange({}, all, *team_);
  const Penalty lasso{penalty.l1.cwiseProduct(units) / size, VectorXd::Zero(coef.size())};
  Budget budget(kMaxSteps, *team_);
  MatrixXd residuals;
  const VectorXd end = ExactSolver(*regression, gram.cols(), *team_)
                           .solve(lasso, start, VectorXd::Ones(1), &budget, residuals);
  return (end.array() == 0).select(-coef, (end - start).cwiseProduct(units) * size);
}

}  // namespace snapline::internal
