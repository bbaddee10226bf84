#pragma once

#include "snapline/fit.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

/// The route of `ols`, `ridge`, and an elastic net that has no L1 penalty. Fills in `fit`, and
/// returns the rank, which is meaningful only without a penalty.
Index fit_least_squares(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                        Method method, Team& team);

}  // namespace snapline::internal
