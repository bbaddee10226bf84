#include "models/common.h"

#include <algorithm>
#include <cmath>

#include "data/checks.h"
#include "data/rounding.h"

namespace snapline::internal {
namespace {

constexpr std::size_t kMaxNamedColumns = 10;
// A coefficient that underflows is taken as zero if its term is this small a part of the target.
constexpr double kNegligibleTerm = 1e-9;

double times_power_of_two(double value, int exponent) {
  return exponent == 0 ? value : std::ldexp(value, exponent);
}

[[noreturn]] void refuse_range(const std::string& what) {
  throw NoSolution(NoSolution::Cause::kOutOfRange,
                   what + " is beyond the range of float64. Change the units of X or y.");
}

std::string name_columns(const Indices& columns) {
  std::string names = columns.size() == 1 ? "column " : "columns ";
  const std::size_t named = std::min(columns.size(), kMaxNamedColumns);
  for (std::size_t k = 0; k < named; ++k) {
    if (k > 0) names += k + 1 == columns.size() ? " and " : ", ";
    names += std::to_string(columns[k]);
  }
  if (named < columns.size()) names += text(" and ", columns.size() - named, " more");
  return names;
}

}  // namespace

void require_method(Method method, Methods choices) { parse_method(to_string(method), choices); }

void require_stopping_rule(double tol, Index max_iter) {
  require_non_negative("tol", tol);
  require(max_iter >= 1, "max_iter", "be at least 1", max_iter);
}

void fill_fit(LinearFit& fit, const Scaling& scaling, const Solution& solution, Method method) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  fit.coef.resize(p, table.targets());
  fit.intercept.resize(table.targets());
  fit.rss.resize(table.targets());
  fit.r2.resize(table.targets());
  fit.n_samples = table.samples();
  fit.method = method;

  for (Index k = 0; k < table.targets(); ++k) {
    const ExtendedTerms& terms = solution.terms[k];
    const int exponent = scaling.exponent(p + k);
    const double spread = scaling.norm()[p + k];
    for (Index j = 0; j < p; ++j) {
      const double packed = rounded(terms[1 + j]);
      const double coef = times_power_of_two(packed, scaling.exponent(j) - exponent);
      const bool negligible = std::abs(packed) * scaling.norm()[j] <= kNegligibleTerm * spread;
      if (!std::isfinite(coef) || !(std::isnormal(coef) || negligible)) {
        refuse_range(text("The coefficient of column ", j));
      }
      fit.coef(j, k) = coef;
    }
    fit.intercept[k] = times_power_of_two(rounded(terms[0]), -exponent);
    if (!std::isfinite(fit.intercept[k])) refuse_range("The intercept");
    fit.rss[k] = times_power_of_two(solution.rss[k], -2 * exponent - table.weight_exponent());
    fit.r2[k] = spread > 0 ? 1 - solution.rss[k] / (spread * spread) : 1;
  }
}

std::string describe_dependence(const Scaling& scaling, const Indices& columns) {
  const Table& table = scaling.table();
  const bool one = columns.size() == 1;
  const std::string subject = name_columns(columns) + (one ? " is" : " are");
  const char* constant = table.has_intercept() ? " constant" : " zero";
  const auto is_constant = [&](Index j) { return scaling.norm()[j] == 0; };
  if (std::all_of(columns.begin(), columns.end(), is_constant)) return subject + constant;

  const char* dependent =
      table.has_intercept() ? " linearly dependent once centred" : " linearly dependent";
  const char* rounding = one ? " to within float64 rounding" : "";
  if (is_narrow(table.x().type)) {
    rounding = " to within the rounding of X's dtype (if the values are exact, pass float64)";
  }
  return subject + (one ? constant : dependent) + rounding;
}

}  // namespace snapline::internal
