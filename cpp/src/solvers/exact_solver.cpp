#include "solvers/exact_solver.h"

#include <limits>
#include <utility>

#include "solvers/coordinate_descent.h"

namespace snapline::internal {
namespace {

constexpr int kMaxDriftCorrections = 3;
// A share of the objective at zero, and one of the objective itself.
constexpr double kLeastProgress = 1e-10;
constexpr double kMaxSetback = 1e-4;

/// Whether so many columns want to join that sweeps will sort them out faster than exact steps.
bool is_far_from_minimum(const WorkingSet& set) {
  Index support = 0;
  Index violators = 0;
  for (Index j = 0; j < set.size(); ++j) {
    support += set.coef[j] != 0 ? 1 : 0;
    violators += set.coef[j] == 0 && set.penalty.pull(set.gradient[j]) > set.penalty.l1[j] ? 1 : 0;
  }
  return violators > 32 + support / 2;
}

bool cancels(const VectorXd& coef) { return !(coef.lpNorm<1>() <= kCancellingNorm); }

}  // namespace

bool ExactSolver::make_precise() {
  if (set_.is_precise()) return false;
  set_.make_precise();
  return true;
}

/// At its worst, given the rounding that large coefficients leave in the residual.
double ExactSolver::worst_objective(const VectorXd& coef, Team& team) const {
  const RowRegression& rows = set_.regression().rows(team);
  const double residual =
      (rows.target() - rows.times(coef, team)).norm() + kEpsilon * coef.lpNorm<1>();
  return residual * residual / 2 + set_.penalty.value(coef);
}

MatrixXd ExactSolver::solve(const Penalty& penalty, VectorXd start, const VectorXd& alphas,
                            Budget* budgets, MatrixXd& residuals) {
  const Indices& chosen = set_.regression().chosen();
  Team& team = budgets->team();
  set_.restart(start, penalty.on(chosen, alphas[0]));
  if (cancels(start)) set_.make_precise();

  MatrixXd result = MatrixXd::Zero(start.size(), alphas.size());
  for (Index k = 0; k < alphas.size(); ++k) {
    if (k > 0) set_.change_penalty(penalty.on(chosen, alphas[k]));
    if (set_.penalty.has_l2()) active_.forget_factor();
    if (is_far_from_minimum(set_)) find_support_by_coordinate_descent(set_, budgets[k]);
    finish(budgets[k]);

    // Only columns that differ in their last few bits can make a solve lose ground.
    if (cancels(set_.coef) &&
        !(worst_objective(set_.coef, team) <= (1 + kMaxSetback) * worst_objective(start, team))) {
      set_.restart(start, set_.penalty);
      active_.forget_factor();
    }
    result.col(k) = start = set_.coef;
    if (!set_.is_precise()) continue;
    if (residuals.size() == 0) {
      const RowRegression& rows = set_.regression().rows(team);
      residuals = (-rows.times(result, team)).colwise() + rows.target();
    }
    residuals.col(k) = set_.residual();
  }
  return result;
}

void ExactSolver::finish(Budget& budget) {
  double objective = std::numeric_limits<double>::infinity();
  for (int corrections = 0; corrections < kMaxDriftCorrections;) {
    const bool gave_up = active_.solve(budget);
    if ((gave_up || cancels(set_.coef)) && make_precise()) continue;
    if (gave_up) {
      active_.forget_factor();
      const double now = set_.residual().squaredNorm() / 2 + set_.penalty.value(set_.coef);
      if (now < std::exchange(objective, now) - kLeastProgress) continue;
    }
    if (!set_.correct_drift()) return;
    ++corrections;
  }
}

}  // namespace snapline::internal
