#pragma once

#include "data/reduce.h"
#include "data/scaling.h"

namespace snapline::internal {

/// All that a squared-loss model needs of a table: the means and norms of its columns, which are
/// left in `scaling`, and the cross products of the centred, weighted [X y], in packed units.
class Moments {
 public:
  /// One pass over the table, unless the scaling has to be improved.
  Moments(Scaling& scaling, Form form, Team& team);

  /// The upper triangle of the Gram matrix or of its factor, as was asked for.
  [[nodiscard]] auto matrix() const { return sums_.bottomRightCorner(size_, size_); }
  /// The part for X with X, and for X with y.
  [[nodiscard]] auto xx() const { return matrix().topLeftCorner(predictors_, predictors_); }
  [[nodiscard]] auto xy() const {
    return matrix().topRightCorner(predictors_, size_ - predictors_);
  }

 private:
  Index size_;
  Index predictors_;
  /// With an intercept, the first row and column are those of a column of ones.
  MatrixXd sums_;
};

/// The triangular factor of the centred predictors over a few evenly spread rows, unchecked.
MatrixXd factor_of_sample(const Scaling& scaling, Index rows, Team& team);

}  // namespace snapline::internal
