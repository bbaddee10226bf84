#pragma once

#include <memory>
#include <optional>

#include "solvers/path.h"
#include "solvers/power_penalty.h"
#include "solvers/working_set.h"

namespace snapline::internal {

/// Minimises half the RSS of a regression plus a power penalty. Coordinate descent decides which
/// coefficients are zero, and Newton steps, which correlated columns need, bring the rest to a
/// minimum. The regression must have no chosen columns, and a point's gap is the largest change
/// that minimising over one coefficient would make, beyond rounding.
class BridgeDescent {
 public:
  BridgeDescent(Regression& regression, const PowerPenalty& penalty, double tol, Budget& budget);

  /// `start` has a coefficient for each column. For q < 1, columns join as they come to want to.
  /// Returns nothing if so many do that their Gram matrix would be too large.
  std::optional<PathPoint> solve(VectorXd start);

 private:
  void choose(const Indices& columns);
  /// Moves to a minimum on the chosen columns. Returns false if the rounds or the budget ran out.
  bool settle(Index max_rounds);
  /// Returns how far it moved the fitted values.
  double newton_step();
  /// Steps until no coefficient falls to zero. Sweeps in between would bring them back in a zigzag.
  double newton_steps();
  void solve_convex();
  /// Dependent columns share their fit as the penalty says, even if it is too slight to resolve.
  void share_among_dependent();
  /// Sets the point and its gap, and returns the columns that want to join, the keenest first.
  Indices assess();

  Regression* regression_;
  const PowerPenalty* penalty_;
  double tol_;
  Budget* budget_;
  Index capacity_;
  bool is_dependent_;
  std::unique_ptr<WorkingSet> set_;
  /// For all columns.
  VectorXd coef_;
  PathPoint point_;
};

}  // namespace snapline::internal
