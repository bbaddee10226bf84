// What every model does on its way in and out.
#pragma once

#include <string>

#include "snapline/fit.h"
#include "solvers/solution.h"

namespace snapline::internal {

void require_method(Method method, Methods choices);
void require_stopping_rule(double tol, Index max_iter);
/// `where` is such as " in a path".
void require_one_target(const Table& table, const char* where);

/// `user` is the model or option that cannot take so wide a sparse X.
[[noreturn]] void refuse_sparse_width(const Table& table, const std::string& user,
                                      const char* advice);
[[noreturn]] void refuse_range(const std::string& what);

struct TargetSummary {
  double intercept;
  double rss;
  double r2;
};

/// From packed units to the user's. These throw `NoSolution` if a double cannot hold the result.
double user_coefficient(const Scaling& scaling, Index j, Index target, double packed);
TargetSummary user_summary(const Scaling& scaling, Index target, double intercept, double rss);

/// Fills in a result, in the user's units.
void fill_fit(LinearFit& fit, const Scaling& scaling, const Solution& solution, Method method);

/// Such as "column 3 is constant", or "columns 0, 1 and 4 are linearly dependent".
std::string describe_dependence(const Scaling& scaling, const Indices& columns);

}  // namespace snapline::internal
