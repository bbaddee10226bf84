#pragma once

#include "kernels/block.h"
#include "kernels/prefetcher.h"
#include "kernels/team.h"

namespace snapline::internal {

/// Reflections go in panels. This many columns are whole panels at every instruction level.
constexpr Index kWholePanels = 12;

/// Replaces R by the triangular factor of R stacked on `block`, which is overwritten.
/// `lower` holds R', so that the rows of R, which each reflection changes, are adjacent in memory.
/// It may hold only the first rows of R, a multiple of kWholePanels.
void add_to_factor(const Block& block, MatrixXd& lower, Prefetcher ahead, Team& team);

}  // namespace snapline::internal
