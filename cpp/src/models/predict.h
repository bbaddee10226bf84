#pragma once

#include "kernels/block.h"
#include "kernels/team.h"
#include "snapline/data.h"

namespace snapline::internal {

/// Sparse coefficients, held densely over the columns of X that any of them uses.
class UsedCoefficients {
 public:
  UsedCoefficients(const SparseMatrix& coef, VectorXd intercept);

  [[nodiscard]] const Indices& columns() const { return columns_; }

  /// The predictions for some rows, which ascend. They are not checked.
  [[nodiscard]] MatrixXd predict(const MatrixView& x, const Indices& rows) const;
  [[nodiscard]] MatrixXd predict(const SparseMatrix& x, const Indices& rows) const;

 private:
  Indices columns_;
  /// A column for each of those.
  MatrixXd by_target_;
  VectorXd intercept_;
};

}  // namespace snapline::internal
