#include "solvers/updated_factor.h"

#include <cmath>

#include "solvers/triangle.h"

namespace snapline::internal {

VectorXd UpdatedFactor::solve(VectorXd right) const {
  solve_upper(upper_.topLeftCorner(size_, size_), right);
  return right;
}

VectorXd UpdatedFactor::solve_transposed(VectorXd right) const {
  solve_upper_transposed(upper_.topLeftCorner(size_, size_), right);
  return right;
}

void UpdatedFactor::append(const VectorXd& above, double diagonal) {
  upper_.col(size_).head(size_) = above;
  upper_(size_, size_) = diagonal;
  ++size_;
}

// Each later column moves left and then reaches one row too low, which a rotation undoes.
void UpdatedFactor::remove(Index column) {
  --size_;
  VectorXd cosines(size_);
  VectorXd sines(size_);
  for (Index j = column; j < size_; ++j) {
    auto moved = upper_.col(j);
    moved.head(j + 2) = upper_.col(j + 1).head(j + 2);
    for (Index i = column; i < j; ++i) {
      const double top = moved[i];
      moved[i] = cosines[i] * top + sines[i] * moved[i + 1];
      moved[i + 1] = cosines[i] * moved[i + 1] - sines[i] * top;
    }
    const double length = std::hypot(moved[j], moved[j + 1]);
    cosines[j] = moved[j] / length;
    sines[j] = moved[j + 1] / length;
    moved[j] = length;
  }
}

}  // namespace snapline::internal
