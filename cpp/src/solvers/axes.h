// The singular values and right vectors of a factor, with each value to its own relative accuracy,
// however unlike the units of the columns.
#pragma once

#include <optional>

#include "kernels/team.h"
#include "snapline/eigen.h"

namespace snapline::internal {

/// A matrix as U diag(values) right', with no zeros among the values, which descend.
struct Axes {
  VectorXd values;
  MatrixXd right;
  /// U' times the vectors that were passed along.
  MatrixXd projections{};
  /// Whether they came from a Gram matrix.
  bool by_eigensolver = true;
};

/// Columns may be shorter than the longest by this factor at most, since squares are taken.
constexpr double kMinColumnShare = 1e-120;

/// How many of a Gram matrix's descending eigenvalues keep nine digits.
Index count_accurate(const VectorXd& eigenvalues);

/// The first `count` axes from the upper triangle of a Gram matrix, if they keep nine digits.
std::optional<Axes> axes_by_eigensolver(const MatrixXd& gram, Index count, Team& team);

/// For a factor with independent rows, and vectors with as many.
Axes axes_of_factor(const MatrixXd& factor, const MatrixXd& vectors, Team& team);

/// A factor of a positive semi-definite matrix, from its upper triangle. It leaves out the
/// directions that rounding errors in the entries would hide.
MatrixXd factor_of_gram(const MatrixXd& gram, Team& team);

}  // namespace snapline::internal
