#include "models/common.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "data/design.h"
#include "data/reduce.h"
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

bool needs_iteration(const Table& table) {
  // A few rows have a Gram matrix that is quickly made.
  constexpr double kSlightWork = 2e8;
  const auto rows = static_cast<double>(table.rows());
  return table.sparse() != nullptr && table.predictors() > kMaxSparseMoments &&
         rows * rows * static_cast<double>(table.predictors()) > kSlightWork;
}

void require_two_samples(const Table& table, const char* user) {
  if (table.samples() >= 2) return;
  throw InvalidInput("X",
                     text("has only 1 row of positive weight, but ", user, " needs at least 2."));
}

void require_decomposable(const Table& table, const char* user) {
  if (needs_iteration(table))
    refuse_sparse_width(table, user, "Pass a dense array if it fits in memory.");
}

MatrixXd finite_targets(const Table& table, Team& team) {
  require_finite("y", table.y(), team);
  MatrixXd targets(padded(table.rows()), table.targets());
  pack(table.y(), {}, as_block(targets));
  return targets.topRows(table.rows());
}

void require_length(const char* name, Index length, Index columns) {
  if (length == columns) return;
  throw InvalidInput(name, text("has ", count_of(length, "value"), ", but X has ",
                                count_of(columns, "column"), "."));
}

void require_column(const char* name, Index column, Index columns) {
  if (column >= 0 && column < columns) return;
  throw InvalidInput(
      name, text("has the column ", column, ", but those of X are 0 to ", columns - 1, "."));
}

void add_noise(const Table& table, double sigma, Eigen::Ref<VectorXd> errors) {
  const VectorXd roots = root_weights(table);
  sigma = std::ldexp(sigma, table.weight_exponent() / 2);
  for (Index i = 0; i < errors.size(); ++i) {
    const double noise = roots[i] > 0 ? sigma / roots[i] : std::numeric_limits<double>::infinity();
    const double squares = errors[i] * errors[i] + noise * noise;
    errors[i] = std::isnormal(squares) ? std::sqrt(squares) : std::hypot(errors[i], noise);
  }
}

MatrixXd outer_gram(const MatrixXd& root, const VectorXd& units, Team& team) {
  MatrixXd gram = reduce(root.transpose(), Form::kGram, team);
  for (Index j = 0; j < gram.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) gram(j, i) = gram(i, j) = gram(i, j) * units[i] * units[j];
  }
  return gram;
}

void require_position(Index position, Index size) {
  require(position >= 0 && position < size, "position", "be within the path", position);
}

void require_intact(bool holds) {
  if (!holds) throw InvalidInput("The fit", "is damaged: its fields do not fit together.");
}

double user_coefficient(const Scaling& scaling, Index j, Index target, double packed) {
  const Index column = scaling.table().predictors() + target;
  const double coef = times_power_of_two(packed, scaling.exponent(j) - scaling.exponent(column));
  const bool negligible =
      std::abs(packed) * scaling.norm()[j] <= kNegligibleTerm * scaling.norm()[column];
  if (!std::isfinite(coef) || !(std::isnormal(coef) || negligible)) {
    refuse_range(text("The coefficient of column ", scaling.table().origin(j)));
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

double user_norm(const Scaling& scaling, Index target, double squares) {
  const Table& table = scaling.table();
  return times_power_of_two(std::sqrt(squares), -scaling.exponent(table.predictors() + target) -
                                                    table.weight_exponent() / 2);
}

VectorXd user_norms(const Scaling& scaling, const VectorXd& squares) {
  VectorXd norms(squares.size());
  for (Index k = 0; k < norms.size(); ++k) norms[k] = user_norm(scaling, k, squares[k]);
  return norms;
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

Indices complex_columns(Indices parts) {
  for (Index& part : parts) part /= 2;
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return parts;
}

std::string describe_dependence(const Scaling& scaling, const Indices& columns) {
  const Table& table = scaling.table();
  Indices named = columns;
  if (table.holds_complex()) named = complex_columns(columns);
  const bool one = named.size() == 1;
  const std::string subject = name_columns(named) + (one ? " is" : " are");
  const char* constant = table.has_intercept() || table.holds_complex() ? " constant" : " zero";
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
