#pragma once

#include "kernels/team.h"
#include "snapline/eigen.h"

namespace snapline::internal {

/// Overwrites the upper triangle of a symmetric matrix, the only part that is read, with the R
/// of R'R. Returns false, leaving it spoilt, if the matrix is not positive definite.
[[nodiscard]] bool cholesky_in_place(MatrixXd& matrix, Team& team);

}  // namespace snapline::internal
