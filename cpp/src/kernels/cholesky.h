#pragma once

#include "kernels/products.h"
#include "kernels/team.h"
#include "snapline/eigen.h"

namespace snapline::internal {

/// Overwrites the upper triangle of a symmetric matrix, the only part that is read, with the R
/// of R'R. Returns false, leaving it spoilt, if the matrix is not positive definite.
[[nodiscard]] bool cholesky_in_place(MatrixXd& matrix, Team& team);
[[nodiscard]] bool cholesky_in_place(Strided<double> factor, Index size, Team& team);

/// Overwrites `columns` with R^-T columns, for the R in the first `size` columns of `upper`.
void substitute_forward(Strided<double> upper, Index size, const Block& columns, Team& team);

}  // namespace snapline::internal
