// What every model does on its way in and out.
#pragma once

#include <string>

#include "snapline/fit.h"
#include "solvers/solution.h"

namespace snapline::internal {

void require_method(Method method, Methods choices);
void require_stopping_rule(double tol, Index max_iter);

/// Fills in a result, in the user's units. Throws `NoSolution` if a double cannot hold it.
void fill_fit(LinearFit& fit, const Scaling& scaling, const Solution& solution, Method method);

/// Such as "column 3 is constant", or "columns 0, 1 and 4 are linearly dependent".
std::string describe_dependence(const Scaling& scaling, const Indices& columns);

}  // namespace snapline::internal
