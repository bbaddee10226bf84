// Eigen's SVD compiles slowly, so it is instantiated once, behind this.
#pragma once

#include "snapline/eigen.h"

namespace snapline::internal {

/// A square matrix as left * diag(values) * right', with the values descending.
struct Spectrum {
  VectorXd values;
  MatrixXd right;
  /// Empty if it was not computed.
  MatrixXd left;
};

Spectrum spectrum_by_svd(const MatrixXd& square);

}  // namespace snapline::internal
