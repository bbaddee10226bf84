#include "models/common.h"

#include <algorithm>
#include <cmath>

#include "data/checks.h"
#include "data/rounding.h"
#include "data/sparse.h"

namespace snapline::internal {
namespace {

constexpr std::size_t kMaxNamedColumns = 10;
// A coefficient that underflows is taken as zero if its term is this small a part of the target.
constexpr double kNegligibleTerm = 1e-9;

double times_power_of_two(double value, int exponent) {
  return exponent == 0 ? value : std::ldexp(value, exponent);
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

void require_one_target(const Table& table, const char* where) {
  if (table.targets() == 1) return;
  throw InvalidInput("y", text("must be one column", where, ", but has ", table.targets(), "."));
}

void refuse_sparse_width(const Table& table, const std::string& user, const char* advice) {
  throw InvalidInput("X", text("is sparse and has ", table.predictors(), " columns, but ", user,
                               " takes at most ", kMaxSparseMoments, ". ", advice));
}

void refuse_range(const std::string& what) {
  throw NoSolution(NoSolution::Cause::kOutOfRange,
                   what + " is beyond the range of float64. Change the units of X or y.");
}

double user_coefficient(const Scaling& scaling, Index j, Index target, double packed) {
  const Index column = scaling.table().predictors() + target;
  const double coef = times_power_of_two(packed, scaling.exponent(j) - scaling.exponent(column));
  const bool negligible =
      std::abs(packed) * scaling.norm()[j] <= kNegligibleTerm * scaling.norm()[column];
  if (!std::isfinite(coef) || !(std::isnormal(coef) || negligible)) {
    refuse_range(text("The coefficient of column ", j));
  }
  return coef;
}

TargetSummary user_summary(const Scaling& scaling, Index target, double intercept, double rss) {
  const Index column = scaling.table().predictors() + target;
  const int exponent = scaling.exponent(column);
  const double spread = scaling.norm()[column];
  const TargetSummary summary{
      times_power_of_two(intercept, -exponent),
      times_power_of_two(rss, -2 * exponent - scaling.table().weight_exponent()),
      spread > 0 ? 1 - rss / (spread * spread) : 1};
  if (!std::isfinite(summary.intercept)) refuse_range("The intercept");
  return summary;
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
    for (Index j = 0; j < p; ++j) {
      fit.coef(j, k) = user_coefficient(scaling, j, k, rounded(terms[1 + j]));
    }
    const TargetSummary summary = user_summary(scaling, k, rounded(terms[0]), solution.rss[k]);
    fit.intercept[k] = summary.intercept;
    fit.rss[k] = summary.rss;
    fit.r2[k] = summary.r2;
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
