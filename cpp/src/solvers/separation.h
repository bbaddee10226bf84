#pragma once

#include "data/response.h"
#include "data/row_map.h"

namespace snapline::internal {

/// Whether coefficients that grow for ever in this direction make some row likelier and none less
/// likely, beyond rounding. Then the likelihood has no maximum. `direction` has a column for each
/// output, and acts on [1, row] as `map` reads it.
bool separates(const Response& response, const RowMap& map, const MatrixXd& direction, Team& team);

/// The columns of a sparse table that do so on their own.
Indices separating_columns(const Response& response);

}  // namespace snapline::internal
