#pragma once

#include "kernels/block.h"

namespace snapline::internal {

/// Eigen's exponential never reaches zero, so below this, a chance is set to zero.
constexpr double kImpossible = -700;

/// The weighted log-loss of some rows, and its derivatives, each to its own relative accuracy.
///
/// `scores` has a column for each class, and `labels` counts them from 0; or it has the one column
/// of log odds, and labels are 0 or 1. Each score becomes its class's indicator less its chance.
/// `curvature` gets those chances, or for log odds the product of both.
double apply_logit(const Block& scores, const double* labels, const double* weights,
                   const Block& curvature);

/// The probabilities of the classes, from their logarithms less the largest in each row.
Eigen::ArrayXXd chances_of(const Eigen::ArrayXXd& odds);

}  // namespace snapline::internal
