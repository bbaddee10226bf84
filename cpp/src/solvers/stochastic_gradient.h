#pragma once

#include "data/response.h"
#include "snapline/online_logistic.h"

namespace snapline::internal {

/// Takes steps on a table's rows, a few at a time and in order. A column that has no spread in the
/// state is left out. `mean_weight` is that of all rows so far, as the table reads weights.
void take_stochastic_steps(const Response& response, double mean_weight, OnlineState& state,
                           Team& team);

}  // namespace snapline::internal
