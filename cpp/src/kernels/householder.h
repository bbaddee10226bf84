#pragma once

#include "kernels/block.h"
#include "kernels/prefetcher.h"
#include "kernels/team.h"

namespace snapline::internal {

/// Replaces R by the triangular factor of R stacked on `block`, which is overwritten.
/// `lower` holds R', so that the rows of R, which each reflection changes, are adjacent in memory.
void add_to_factor(const Block& block, MatrixXd& lower, Prefetcher ahead, Team& team);

}  // namespace snapline::internal
