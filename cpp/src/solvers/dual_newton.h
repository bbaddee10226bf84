#pragma once

#include "solvers/sparse_problem.h"

namespace snapline::internal {

/// Reaches the minimum of an elastic net whose support is larger than the number of rows, with no
/// matrix larger than rows x rows, unless the budget runs out.
void solve_by_dual_newton(const SparseProblem& problem, Iterate& point, Budget& budget);

}  // namespace snapline::internal
