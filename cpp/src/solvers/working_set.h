#pragma once

#include "solvers/sparse_problem.h"

namespace snapline::internal {

/// A sparse problem cut down to a few columns, which include all those of non-zero coefficient.
struct WorkingSet {
  WorkingSet(const SparseProblem& problem, const Indices& chosen, const Iterate& start, Team& team);

  /// Adds `step` to the coefficients, and brings the residual and gradient up to date.
  void move(const VectorXd& step);
  /// Recomputes the residual if the updates have left it further off than that would, and says so.
  bool correct_drift(const VectorXd& target);

  MatrixXd columns;
  VectorXd l1;
  VectorXd l2;
  /// columns' columns + diag(l2), both triangles.
  MatrixXd gram;

  VectorXd coef;
  VectorXd residual;
  /// columns' residual - l2 coef.
  VectorXd gradient;

 private:
  void update_gradient();
};

/// Sweeps until no coefficient changes its sign, or leaves or reaches zero.
void find_support_by_coordinate_descent(WorkingSet& set, Budget& budget);

/// Reaches the exact minimum on the set, unless the budget runs out. The columns of non-zero
/// coefficient end up independent.
void finish_by_active_set(WorkingSet& set, Budget& budget);

}  // namespace snapline::internal
