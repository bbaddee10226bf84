#pragma once

#include "data/response.h"
#include "snapline/online_logistic.h"

namespace snapline::internal {

/// Takes steps on a table's rows, a few at a time and in order. The state's means, spreads and
/// correlations already cover them, and its count of rows does not. `mean_weight` is that of all
/// rows so far, as the table reads weights.
void take_stochastic_steps(const Response& response, double mean_weight, OnlineState& state,
                           Team& team);

}  // namespace snapline::internal
