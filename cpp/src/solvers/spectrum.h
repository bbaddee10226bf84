// Eigen's iterative decompositions compile slowly, so each is instantiated once, behind these.
#pragma once

#include "kernels/team.h"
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

/// From the self-adjoint eigensolver on square' square: faster, and as accurate for the largest
/// values, but without the left vectors.
Spectrum spectrum_by_eigensolver(const MatrixXd& square, Team& team);

}  // namespace snapline::internal
