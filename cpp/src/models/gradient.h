// What `ols` and `dls` share under `Method::kGradient`.
#pragma once

#include <optional>

#include "snapline/fit.h"
#include "solvers/gradient_descent.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

void require_valid_step(Method method, std::optional<double> step_size);

/// Replaces the solution of a direct route by the one that gradient descent reaches on its factor.
/// Returns the RSS at each step, in the user's units, with a column for each target.
MatrixXd descend_instead(Scaling& scaling, LeastSquares& result, const DescentRule& rule,
                         Team& team);

Warning descent_warning(const DescentRule& rule, Index iterations);

}  // namespace snapline::internal
