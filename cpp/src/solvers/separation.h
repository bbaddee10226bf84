#pragma once

#include <optional>

#include "data/response.h"
#include "data/row_map.h"

namespace snapline::internal {

/// What a direction does to the rows, beyond rounding. The search ends at the first loss.
struct Margins {
  bool has_gain = false;
  bool has_loss = false;
};
Margins margins_along(const Response& response, const RowMap& map, const MatrixXd& direction,
                      Team& team);

/// Whether coefficients that grow for ever in this direction make some row likelier and none less
/// likely, beyond rounding. Then the likelihood has no maximum. `direction` has a column for each
/// output, and acts on [1, row] as `map` reads it.
bool separates(const Response& response, const RowMap& map, const MatrixXd& direction, Team& team);

/// Of a sparse table, the first column that does so on its own.
std::optional<Index> first_separating_column(const Response& response);

}  // namespace snapline::internal
