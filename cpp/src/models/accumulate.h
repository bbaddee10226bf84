// How `Moments` grow. Rows are only ever added to a triangular factor, as in a QR decomposition.
#pragma once

#include "data/table.h"
#include "snapline/moments.h"

namespace snapline::internal {

/// Of a table that has an intercept. The factor of a short one is its centred rows, not a triangle.
MomentsState moments_of_chunk(const Table& table, Team& team);

/// Each throws `InvalidInput` if both have rows, and other columns.
MomentsState merged(const MomentsState& total, const MomentsState& more, Team& team);
/// Leaves the means and the factor alone.
void add_counts(MomentsState& total, const MomentsState& more);

}  // namespace snapline::internal
