#pragma once

#include "solvers/column_basis.h"
#include "solvers/solution.h"
#include "solvers/triangle.h"

namespace snapline::internal {

/// The normal equations (X'X + diag(penalty)) coef = X'y in factored form, in packed units.
struct NormalEquations {
  const VectorXd* penalty = nullptr;
  const Triangle* triangle = nullptr;
  /// If not null, the triangle covers only these basic columns.
  const ColumnBasis* basis = nullptr;
  /// The share of an error that one solve is expected to leave.
  double contraction = 0;
};

/// Corrects a solution, and its RSS, against the table itself, until it is as accurate as a double
/// can hold or stops improving. Residuals, gradients and the solution are kept in double-double,
/// so the factor limits only how fast this converges.
void refine(const Scaling& scaling, const NormalEquations& equations, Solution& solution,
            Team& team);

}  // namespace snapline::internal
