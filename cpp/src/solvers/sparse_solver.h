#pragma once

#include "solvers/sparse_problem.h"

namespace snapline::internal {

struct SparseSolution {
  Iterate point;
  /// On the whole problem.
  double gap = 0;
};

/// Solves exactly on a working set, checks the other columns, and repeats. Stops when none of them
/// violates its optimality condition by more than `tol`, relatively, and the gap is within `tol` of
/// the objective at zero; or when the budget runs out.
SparseSolution solve_sparse(const SparseProblem& problem, double tol, Budget& budget);

/// The objective at zero, since the target has unit norm.
constexpr double kNullObjective = 0.5;

}  // namespace snapline::internal
