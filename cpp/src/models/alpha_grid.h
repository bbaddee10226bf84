#pragma once

#include "snapline/path.h"

namespace snapline::internal {

void require_valid(const AlphaGrid& grid);

/// The grid's own values, descending. It must have some.
VectorXd sorted_alphas(const VectorXd& values);

/// `count` alphas from `largest` down. If that is 0, every alpha gives the same fit, and they start
/// at 1.
VectorXd spaced_alphas(const AlphaGrid& grid, double largest);

}  // namespace snapline::internal
