#include "snapline/best_subset.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "models/subset_choice.h"
#include "solvers/centred_factor.h"
#include "solvers/column_basis.h"
#include "solvers/subset_search.h"
#include "solvers/triangle.h"

namespace snapline {
namespace internal {
namespace {

// With more columns, the sizes that were not asked for could put a proof out of reach.
constexpr Index kAllSizesColumns = 40;
// Forward selection gets this far whatever the time limit.
constexpr Index kAlwaysReachedSize = 500;

/// Checks the options, and leaves `include` ascending, without repeats.
BestSubsetOptions checked(BestSubsetOptions options, const Table& table) {
  Indices& include = options.include;
  for (const Index j : include) require_column("include", j, table.predictors());
  std::sort(include.begin(), include.end());
  include.erase(std::unique(include.begin(), include.end()), include.end());

  require(options.time_limit >= 0, "time_limit", "be at least 0", options.time_limit);
  if (options.alpha) require_non_negative("alpha", *options.alpha);
  if (options.alpha && (options.size || options.criterion)) {
    throw InvalidInput(options.size ? "size" : "criterion",
                       "and alpha both choose the size. Pass only one.");
  }
  const std::string enough =
      include.empty()
          ? "be at least 0"
          : text("be at least the ", count_of(size_of(include), "column"), " of include");
  if (const auto size = options.size) {
    require(*size >= size_of(include), "size", enough.c_str(), *size);
    const std::string at_most =
        text("be at most the ", count_of(table.predictors(), "column"), " of X");
    require(*size <= table.predictors(), "size", at_most.c_str(), *size);
  }
  if (const auto most = options.max_size) {
    require(*most >= size_of(include), "max_size", enough.c_str(), *most);
    require(*most >= options.size.value_or(0), "max_size", "be at least size", *most);
  }
  return options;
}

Index largest_size(const BestSubsetOptions& options, const Table& table) {
  const Index p = table.predictors();
  if (options.max_size) return std::min(*options.max_size, p);
  const bool has_more_rows = table.samples() > p;
  if (options.size) return has_more_rows && p <= kAllSizesColumns ? p : *options.size;
  if (has_more_rows) return p;
  // Among so many columns, much larger subsets than this fit noise as well as they fit anything.
  const auto meaningful =
      static_cast<Index>(static_cast<double>(table.samples()) / std::log(p + 1));
  const Index included = size_of(options.include);
  return std::max(included, std::min(included + meaningful, table.max_rank() - 1));
}

/// `factor` is empty for a wide table. It and the scaling must outlive the problem.
SubsetProblem pose(const Scaling& scaling, const MatrixXd& factor, const Indices& include,
                   Team& team) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  const VectorXd units = reciprocals(scaling.norm());
  const bool is_reduced = factor.size() > 0;
  SubsetProblem problem{
      is_reduced ? Design(factor.leftCols(p), units.head(p)) : Design(scaling, units.head(p)),
      units[p] * (is_reduced ? with_padding(factor.col(p)) : centred_targets(scaling)),
      column_noise(scaling, 0, team), scaling.arithmetic_error(), std::min(table.max_rank(), p)};

  Indices forced;
  SubsetFactor so_far(problem);
  std::copy_if(include.begin(), include.end(), std::back_inserter(forced),
               [&](Index j) { return so_far.add(j); });
  problem.forced = std::move(forced);
  for (const Index j : all_but(include, p)) {
    if (units[j] > 0) problem.free.push_back(j);
  }
  return problem;
}

/// Fills in the supports and their RSS. Returns that as shares of the target's, 0 for exact fits.
VectorXd tabulate(BestSubsetFit& fit, const Scaling& scaling, const Records& records,
                  const Indices& include, Index largest) {
  const Index p = scaling.table().predictors();
  const Index least = size_of(include);
  VectorXd shares =
      fit.rss_by_size.setConstant(largest + 1, std::numeric_limits<double>::infinity());
  fit.supports.resize(largest + 1);
  double share = std::numeric_limits<double>::infinity();
  for (Index size = least; size <= largest; ++size) {
    const Subset& record = records[std::min(size - least, size_of(records) - 1)];
    Indices support = record.columns;
    support.insert(support.end(), include.begin(), include.end());
    // Beyond the rank, any other columns will do.
    const Indices others = size > size_of(support) ? all_but(support, p) : Indices();
    support.insert(support.end(), others.begin(), others.begin() + (size - size_of(support)));
    std::sort(support.begin(), support.end());
    fit.supports[size] = std::move(support);

    share = std::min(share, record.bar > 0 ? record.rss : 0);
    shares[size] = share;
    fit.rss_by_size[size] = user_summary(scaling, 0, 0, share * std::pow(scaling.norm()[p], 2)).rss;
  }
  return shares;
}

/// Fits the support afresh, so that it is as accurate as `ols`.
void fit_support(BestSubsetFit& fit, const Scaling& scaling, Team& team) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  if (fit.support.empty()) {
    const VectorXd rss = scaling.norm().tail(1).cwiseAbs2();
    fill_fit(fit, scaling, Solution(scaling, VectorXd::Zero(p), rss), Method::kAuto);
    return;
  }
  static_cast<LinearFit&>(fit) = fit_ols(table.with_columns(fit.support), {}, team);
  for (Warning& warning : fit.warnings) {
    for (Index& column : warning.columns) column = fit.support[column];
    warning.message = text("In the chosen subset, ", describe_dependence(scaling, warning.columns),
                           ". Of all the best fits, this is the one of least norm.");
  }
  const VectorXd own = fit.coef;
  fit.coef.setZero(p, 1).col(0)(at(fit.support)) = own;
}

Warning unproven_warning(SubsetSearch::End end, Index largest, double time_limit) {
  const std::string cause =
      end == SubsetSearch::End::kOutOfTime
          ? text("time_limit=", time_limit, " ran out. Raise it, or lower max_size.")
          : text("there are far too many of up to ", count_of(largest, "column"),
                 " to search them all. Lower max_size for a proof.");
  return {Warning::Code::kNotConverged,
          "These are the best subsets that a search with swaps found, and better ones may exist: " +
              cause,
          {}};
}

BestSubsetFit fit_best_subset(const Table& table, const BestSubsetOptions& options,
                              const Deadline& deadline, Team& team) {
  Scaling scaling(table, 0);
  if (table.is_wide()) measure_columns(scaling, team);
  const MatrixXd factor =
      table.is_wide() ? MatrixXd() : centred_factor(scaling, kMaxGramError, team);
  const SizeChooser chooser(scaling, options, team);
  const SubsetProblem problem = pose(scaling, factor, options.include, team);

  const Index least = size_of(options.include);
  const Index needed = std::max(options.size.value_or(0), kAlwaysReachedSize);
  Index largest = largest_size(options, table);
  const SubsetSearch search =
      search_subsets(problem, largest - least, needed - least, deadline, team);
  const Index searched = least + size_of(search.records) - 1;
  if (search.was_cut_short) largest = searched;

  BestSubsetFit fit;
  const VectorXd shares = tabulate(fit, scaling, search.records, options.include, largest);
  fit.criterion = chooser.criterion();
  fit.criterion_by_size = chooser.values(shares);
  const Index size = options.size ? *options.size : chooser.choose(shares, least);
  fit.support = fit.supports[size];
  fit_support(fit, scaling, team);

  fit.converged = fit.proven = search.end == SubsetSearch::End::kProven;
  fit.method = fit.proven ? Method::kBranchAndBound : Method::kLocalSearch;
  if (!fit.proven)
    fit.warnings.push_back(unproven_warning(search.end, largest, options.time_limit));
  if (!options.size && !options.max_size && size == largest && size < table.predictors() &&
      shares[size] > 0 && size > least) {
    const bool is_lenient = fit.criterion && fit.criterion != Criterion::kExtendedBic;
    fit.warnings.push_back(
        {Warning::Code::kEdgeOfGrid,
         text("The best size, ", size, ", is the largest that was searched. Raise max_size",
              is_lenient ? R"(, or if most columns are noise, use criterion="ebic".)" : "."),
         {}});
  }
  return fit;
}

}  // namespace
}  // namespace internal

BestSubsetFit best_subset(const Data& data, const BestSubsetOptions& options,
                          const Execution& execution) {
  const internal::Deadline deadline(options.time_limit);
  internal::Team team(execution);
  team.expect_seconds(options.time_limit);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_one_target(table, " in best_subset");
  internal::require_decomposable(table, "best_subset");
  return internal::fit_best_subset(table, internal::checked(options, table), deadline, team);
}

}  // namespace snapline
