#pragma once

#include "snapline/eigen.h"

namespace snapline::internal {

/// A Cholesky factor R whose columns come and go, each at a cost that is quadratic in its size.
class UpdatedFactor {
 public:
  explicit UpdatedFactor(Index capacity) : upper_(capacity, capacity) {}

  /// R^-1 right and R^-T right.
  [[nodiscard]] VectorXd solve(VectorXd right) const;
  [[nodiscard]] VectorXd solve_transposed(VectorXd right) const;

  /// Adds a last column to R.
  void append(const VectorXd& above, double diagonal);
  void remove(Index column);

 private:
  MatrixXd upper_;
  Index size_ = 0;
};

}  // namespace snapline::internal
