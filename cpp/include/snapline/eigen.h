#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

// The SVD of Eigen 3.4.0 is silently wrong on some rank-deficient matrices.
static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 1), "snapline needs Eigen 3.4.1 or later");

// Eigen picks its allocator from the instruction set unless the alignment is fixed, and a matrix
// must be freed by the allocator that made it.
static_assert(EIGEN_MAX_ALIGN_BYTES == 64,
              "Define EIGEN_MAX_ALIGN_BYTES=64, as linking to snapline::snapline does");

namespace snapline {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using SparseMatrix = Eigen::SparseMatrix<double>;

}  // namespace snapline
