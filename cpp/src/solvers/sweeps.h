#pragma once

#include "data/regression.h"
#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// Solves an elastic net on the chosen columns of a sparse regression, at several alphas, to a
/// duality gap of about `gap`. `coef` has a column for each alpha, and holds the starting points.
/// `penalty` is for all columns. Returns false if a budget ran out, or `patience` passes did.
bool solve_by_sweeps(const RowRegression& rows, const Penalty& penalty, const VectorXd& alphas,
                     double gap, Index patience, MatrixXd& coef, Budget* budgets);

}  // namespace snapline::internal
