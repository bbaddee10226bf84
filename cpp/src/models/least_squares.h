#pragma once

#include <optional>

#include "snapline/elastic_net.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

/// Whether X is sparse, and too large for any direct route.
bool needs_iteration(const Table& table);

/// An elastic net that has no L1 penalty, by the routes of `ols` and `ridge`. Fills in `fit`, and
/// returns a bound on each target's duality gap.
VectorXd fit_unpenalised(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                         const L1Options& options, Team& team);

}  // namespace snapline::internal
