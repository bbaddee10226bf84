#pragma once

#include "solvers/active_set.h"

namespace snapline::internal {

/// Coefficients with a larger sum cancel, which a Gram matrix cannot follow.
constexpr double kCancellingNorm = 1e4;

/// Solves one alpha after another on the Gram matrix of the chosen columns.
class ExactSolver {
 public:
  ExactSolver(Regression& regression, Index capacity, Team& team)
      : set_(regression, capacity, team), active_(set_) {}
  ExactSolver(const ExactSolver&) = delete;
  ExactSolver(ExactSolver&&) = delete;
  ExactSolver& operator=(const ExactSolver&) = delete;
  ExactSolver& operator=(ExactSolver&&) = delete;
  ~ExactSolver() = default;

  /// Follows the regression, which has just been rearranged.
  void rearrange(const Indices& kept) {
    set_.rearrange(kept);
    active_.rearrange(kept);
  }

  /// Returns the minimiser at each alpha. `penalty` is for all columns. `residuals` gets
  /// theirs if the set is precise by the end, and is otherwise left empty.
  MatrixXd solve(const Penalty& penalty, VectorXd start, const VectorXd& alphas, Budget* budgets,
                 MatrixXd& residuals);

  /// Returns false if it was so already.
  bool make_precise();

 private:
  void finish(Budget& budget);
  [[nodiscard]] double worst_objective(const VectorXd& coef, Team& team) const;

  WorkingSet set_;
  ActiveSet active_;
};

}  // namespace snapline::internal
