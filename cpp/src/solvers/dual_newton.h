#pragma once

#include "data/regression.h"
#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// Solves an elastic net whose support is larger than the number of rows, on the chosen columns and
/// with no matrix larger than rows x rows.
class DualNewton {
 public:
  explicit DualNewton(const RowRegression& rows) : rows_(&rows) {}

  /// Follows a rearrangement of the slots, before the regression makes it.
  void rearrange(const Indices& kept, Index added, Team& team);

  /// Brings `coef` to the minimum, unless the budget runs out. If it is the minimum for the penalty
  /// times `ratio`, that makes a good start; 0 stands for any other point.
  void solve(const Penalty& penalty, double ratio, VectorXd& coef, Budget& budget);

 private:
  class Round;

  /// Z diag(weights) Z', from the last one if few of the weights have changed their proportions.
  [[nodiscard]] MatrixXd row_gram(const VectorXd& weights, Team& team);
  void add_to_gram(const VectorXd& weights, Team& team);

  const RowRegression* rows_;
  MatrixXd gram_;
  VectorXd weights_;
};

}  // namespace snapline::internal
