#include "snapline/bridge.h"

#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/sparse.h"
#include "models/common.h"
#include "models/l1_fit.h"
#include "models/least_squares.h"
#include "solvers/bridge_descent.h"

namespace snapline {
namespace internal {
namespace {

// Beyond this, a change in a coefficient's last bit would move the penalty by much of `tol`.
constexpr double kMaxBridgePower = 1e4;

/// The lasso that lets columns in at half the pull that a concave penalty asks for.
VectorXd lasso_start(UnitProblem& problem, Index target, const PowerPenalty& penalty, Team& team) {
  constexpr double kRoughGap = 1e-4;
  const VectorXd thresholds = (penalty.thresholds() / 2).cwiseMin(2);
  VectorXd coef = VectorXd::Zero(thresholds.size());
  SquaredLoss loss(problem.regression(target), {thresholds, coef}, team);
  Path path(loss, kRoughGap, problem.options().max_iter, team);
  const PathPoint point = path.follow(VectorXd::Ones(1)).front();
  coef(at(point.support)) = point.coef;
  return coef;
}

double objective_at(const PathPoint& point, const PowerPenalty& penalty) {
  double objective = point.loss;
  for (Index k = 0; k < point.coef.size(); ++k)
    objective += penalty.value(point.support[k], point.coef[k]);
  return objective;
}

PathPoint solve_bridge(UnitProblem& problem, Index target, const BridgeOptions& options,
                       Team& team) {
  const PowerPenalty penalty(options.q,
                             problem.log_power_weights(target, options.alpha, options.q));
  Budget budget(options.max_iter, team);
  std::optional<PathPoint> best;
  const auto descend_from = [&](VectorXd start) {
    const auto regression = problem.regression(target);
    auto point = BridgeDescent(*regression, penalty, options.tol, budget).solve(std::move(start));
    if (point && (!best || objective_at(*point, penalty) < objective_at(*best, penalty)))
      best = std::move(point);
  };

  const VectorXd zeros = VectorXd::Zero(problem.table().predictors());
  VectorXd start = options.init ? problem.to_unit(target, options.init->col(target)) : zeros;
  // No minimum is that far out, and the squares would overflow.
  if (!(start.lpNorm<1>() < 1 / kEpsilon)) start = zeros;
  if (options.init) descend_from(start);
  if (!best) {
    descend_from(zeros);
    // Columns that pay only together cannot enter one by one, but a lasso lets them in.
    if (best && !penalty.is_convex() && !budget.is_spent())
      descend_from(lasso_start(problem, target, penalty, team));
  }
  if (!best) {
    throw InvalidInput("alpha", text("is so small that more columns enter the fit than bridge can "
                                     "hold for q < 1, which for a sparse X is ",
                                     kMaxSparseMoments, ". Raise it."));
  }
  best->iterations = budget.spent();
  return std::move(*best);
}

Warning bridge_warning(const PathPoint& point, const BridgeOptions& options) {
  return {Warning::Code::kNotConverged,
          text("The fit stopped after ", count_of(point.iterations, "iteration"),
               " with a coefficient that would still move it by ", point.gap,
               ", above tol=", options.tol, advice_on_stopping(point.iterations, options.max_iter)),
          {}};
}

void fit_bridge(BridgeFit& fit, const Table& table, const BridgeOptions& options, Team& team) {
  L1Options common{options.fit_intercept, options.standardize};
  common.tol = options.tol;
  common.max_iter = options.max_iter;
  if (options.alpha == 0 || options.q == 2) {
    fit_unpenalised(fit, table, RidgePenalty::on_mean(options.alpha, table).doubled(), common,
                    team);
    return;
  }
  if (options.q == 1) {
    fit_l1(fit, table, common, options.alpha, {}, options.init, team);
    return;
  }
  if (options.q > 1) require_decomposable(table, "bridge with q > 1");
  UnitProblem problem(table, common, team);
  std::vector<PathPoint> points;
  points.reserve(table.targets());
  for (Index k = 0; k < table.targets(); ++k)
    points.push_back(solve_bridge(problem, k, options, team));
  const PathPoint& worst = fill_from_points(fit, problem, points, team);
  if (!fit.converged) fit.warnings.push_back(bridge_warning(worst, options));
}

}  // namespace
}  // namespace internal

BridgeFit bridge(const Data& data, const BridgeOptions& options, const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require(options.q > 0 && options.q <= internal::kMaxBridgePower, "q",
                    "be above 0 and at most 10000", options.q);
  internal::require_stopping_rule(options.tol, options.max_iter);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_init(options.init, table);
  BridgeFit fit;
  fit.alpha = options.alpha;
  fit.q = options.q;
  fit.is_global = options.q >= 1 || options.alpha == 0;
  internal::fit_bridge(fit, table, options, team);
  return fit;
}

}  // namespace snapline
