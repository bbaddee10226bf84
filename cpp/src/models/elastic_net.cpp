#include "snapline/elastic_net.h"

#include <cmath>
#include <utility>

#include "data/checks.h"
#include "models/common.h"
#include "models/l1_fit.h"
#include "models/least_squares.h"

namespace snapline {
namespace internal {
namespace {

void fit_elastic_net(ElasticNetFit& fit, const Table& table, const ElasticNetOptions& options,
                     Team& team) {
  fit.alpha = options.alpha;
  fit.l1_ratio = options.l1_ratio;
  const double l1_alpha = options.alpha * options.l1_ratio;
  const auto ridge = RidgePenalty::on_mean(options.alpha * (1 - options.l1_ratio), table);
  const bool is_plain_ridge =
      l1_alpha == 0 && !options.penalty_factor && !options.positive && !needs_iteration(table);
  if (options.alpha == 0 || is_plain_ridge) {
    fit.duality_gap = fit_unpenalised(fit, table, ridge, options, team);
  } else {
    fit.duality_gap = fit_l1(fit, table, options, l1_alpha, ridge, options.init, team);
  }
}

void fit_bounded(ElasticNetFit& fit, const Table& table, const L1Options& options, double bound,
                 Team& team) {
  require_one_target(table, " under a bound");
  UnitProblem problem(table, options, team);
  const double unit_alpha = problem.natural_alpha(0);
  auto [loss, path] = TargetPath(problem, 0, unit_alpha, {}, team);
  require_in_range(loss.penalty(), 0, 1);
  const double unit_bound = problem.unit_bound(0, bound, unit_alpha);
  auto [alpha, point] = meet_bound(path, loss.penalty(), unit_bound, options.tol);
  fit.alpha = alpha * unit_alpha;
  fit.l1_ratio = 1;
  if (alpha > 0 && !std::isnormal(fit.alpha)) refuse_range("The alpha that matches this bound");

  if (alpha == 0) {
    // If the columns are dependent, the least-squares fit may break a bound that others keep.
    ElasticNetFit plain = fit;
    plain.duality_gap = fit_unpenalised(plain, table, {}, options, team);
    if (loss.penalty().value(problem.to_unit(0, plain.coef.col(0))) <= unit_bound) {
      fit = std::move(plain);
      return;
    }
  }
  fit.duality_gap = fill_l1_fit(fit, problem, {std::move(point)}, team);
}

}  // namespace
}  // namespace internal

ElasticNetFit elastic_net(const Data& data, const ElasticNetOptions& options,
                          const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require_l1_ratio(options.l1_ratio);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_valid(options, table);
  internal::require_init(options.init, table);
  ElasticNetFit fit;
  internal::fit_elastic_net(fit, table, options, team);
  return fit;
}

ElasticNetFit lasso(const Data& data, const LassoOptions& options, const Execution& execution) {
  if (!options.bound)
    return elastic_net(data, {options, options.alpha, 1, options.init}, execution);
  internal::require_non_negative("bound", *options.bound);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_valid(options, table);
  internal::require_init(options.init, table);
  ElasticNetFit fit;
  internal::fit_bounded(fit, table, options, *options.bound, team);
  return fit;
}

}  // namespace snapline
