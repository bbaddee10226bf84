#pragma once

#include "kernels/block.h"
#include "kernels/products.h"
#include "kernels/team.h"

namespace snapline::internal {

/// A Cholesky factor R whose columns come and go, each at a cost that is quadratic in its size.
/// Several at once cost little more than one, since either way the factor is read once.
class UpdatedFactor {
 public:
  /// Only the part that gets used takes up memory.
  explicit UpdatedFactor(Index capacity) : upper_(spread_stride(capacity + kLine), capacity) {}

  [[nodiscard]] Index size() const { return size_; }

  /// R^-1 right and R^-T right.
  [[nodiscard]] VectorXd solve(VectorXd right) const;
  [[nodiscard]] VectorXd solve_transposed(VectorXd right) const;

  /// Starts again from the Gram matrix of `count` columns, whose upper triangle `fill` writes, and
  /// keeps those before the first whose squared remainder is under `min_share` of its squared norm.
  template <typename Fill>
  void reset(Index count, double min_share, Team& team, const Fill& fill) {
    fill(strided(upper_));
    factor_in_place(count, min_share, team);
  }
  void clear() { size_ = 0; }

  /// Adds a last column to R.
  void append(const VectorXd& above, double diagonal);
  /// Adds those of some columns whose remainders reach that share, and returns which. `above` has
  /// their products with the present columns, and is overwritten; `corner` has their Gram matrix.
  Indices append(const Block& above, MatrixXd corner, double min_share, Team& team);

  /// The positions ascend.
  void remove(const Indices& positions);

 private:
  void factor_in_place(Index count, double min_share, Team& team);

  MatrixXd upper_;
  Index size_ = 0;
};

}  // namespace snapline::internal
