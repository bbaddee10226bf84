#include "snapline/elastic_net.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/moments.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "solvers/sparse_solver.h"
#include "solvers/triangle.h"

namespace snapline {
namespace internal {
namespace {

// From this many rows for each column on, the table is first reduced to its factor.
constexpr Index kTallRatio = 2;
// No gradient exceeds 1, so any threshold above that keeps a column out.
constexpr double kMaxThreshold = 2;

/// A regression with the same minimisers as a table's: the table itself, or its factor.
struct Surrogate {
  /// Empty for the table itself.
  MatrixXd factor;
  MatrixXd targets;
  /// For each target, the sum of squares that `targets` leaves out.
  VectorXd unreachable;
};

Surrogate reduce_to_factor(Scaling& scaling, Team& team) {
  const auto surrogate = [&](MatrixXd factor, const MatrixXd& targets) {
    VectorXd unreachable = scaling.norm().tail(targets.cols()).cwiseAbs2();
    unreachable -= targets.colwise().squaredNorm();
    return Surrogate{std::move(factor), with_padding(targets), unreachable.cwiseMax(0)};
  };
  {
    const Moments moments(scaling, Form::kGram, team);
    const std::optional<Triangle> triangle = Triangle::of_gram(moments.xx(), team);
    if (triangle && triangle->gram_error(scaling.arithmetic_error()) <= kMaxGramError) {
      return surrogate(triangle->upper(), triangle->solve_transposed(moments.xy()));
    }
  }
  const Moments moments(scaling, Form::kFactor, team);
  return surrogate(moments.xx(), moments.xy());
}

Surrogate surrogate_for(Scaling& scaling, Team& team) {
  const Table& table = scaling.table();
  if (table.rows() >= kTallRatio * table.predictors()) return reduce_to_factor(scaling, team);
  measure_columns(scaling, team);
  return {{}, centred_targets(scaling), VectorXd::Zero(table.targets())};
}

/// The L1 threshold of each of the design's columns, for a target of unit norm.
VectorXd thresholds(const Scaling& scaling, const Design& design, Index target, double alpha) {
  const Index column = design.cols() + target;
  const double per_unit = scaling.table().weight_sum() / scaling.norm()[column];
  VectorXd result(design.cols());
  for (Index j = 0; j < design.cols(); ++j) {
    const double packed = std::ldexp(alpha, scaling.exponent(j) + scaling.exponent(column));
    const double factor = design.factors()[j];
    result[j] = factor > 0 ? std::min(packed * factor * per_unit, kMaxThreshold) : kMaxThreshold;
  }
  return result;
}

void correct_small_rss(const Scaling& scaling, const MatrixXd& coef, Solution& solution,
                       Team& team) {
  const Index p = coef.rows();
  bool cancels = false;
  for (Index k = 0; k < coef.cols(); ++k) {
    const double terms = std::pow(scaling.norm()[p + k], 2) +
                         coef.col(k).cwiseProduct(scaling.norm().head(p)).squaredNorm();
    cancels = cancels || rss_cancels(solution.rss[k], terms);
  }
  if (!cancels) return;
  const std::vector<ResidualSums> sums = sum_residuals(scaling, solution.terms, team);
  for (Index k = 0; k < coef.cols(); ++k) solution.rss[k] = sums[k].rss;
}

Warning convergence_warning(double relative_gap, const ElasticNetFit& fit,
                            const ElasticNetOptions& options) {
  const bool out_of_steps = fit.n_iter >= options.max_iter;
  return {Warning::Code::kNotConverged,
          text("The fit stopped after ", count_of(fit.n_iter, "iteration"),
               " with a relative duality gap of ", relative_gap, ", above tol=", options.tol,
               out_of_steps ? ". Raise max_iter." : ". Rounding errors allow no less; raise tol."),
          {}};
}

void fit_sparse(ElasticNetFit& fit, const Table& table, const ElasticNetOptions& options,
                const RidgePenalty& ridge, Team& team) {
  const Index p = table.predictors();
  Scaling scaling(table, ridge.root());
  const Surrogate surrogate = surrogate_for(scaling, team);

  const VectorXd l2 = ridge.packed(scaling);
  const VectorXd factors = reciprocals((scaling.norm().head(p).cwiseAbs2() + l2).cwiseSqrt());
  const Design design =
      surrogate.factor.size() > 0 ? Design(surrogate.factor, factors) : Design(scaling, factors);

  MatrixXd coef = MatrixXd::Zero(p, table.targets());
  VectorXd rss = VectorXd::Zero(table.targets());
  double worst_gap = 0;
  for (Index k = 0; k < table.targets(); ++k) {
    const double spread = scaling.norm()[p + k];
    if (spread == 0) continue;
    const double squares = spread * spread;
    const SparseProblem problem{&design, surrogate.targets.col(k) / spread,
                                surrogate.unreachable[k] / squares,
                                thresholds(scaling, design, k, options.alpha * options.l1_ratio),
                                l2.cwiseProduct(factors).cwiseProduct(factors)};
    Budget budget(options.max_iter, team);
    const auto [point, gap] = solve_sparse(problem, options.tol, budget);

    coef.col(k) = point.coef.cwiseProduct(factors) * spread;
    rss[k] = point.residual.squaredNorm() * squares + surrogate.unreachable[k];
    if (point.coef.isZero(0)) rss[k] = squares;  // So that R² is 0, not just below it.
    fit.duality_gap[k] =
        std::ldexp(gap * squares / table.weight_sum(), -2 * scaling.exponent(p + k));
    fit.n_iter = std::max(fit.n_iter, budget.spent());
    worst_gap = std::max(worst_gap, gap / kNullObjective);
  }

  Solution solution(scaling, coef, std::move(rss));
  correct_small_rss(scaling, coef, solution, team);
  fill_fit(fit, scaling, solution, Method::kCoordinateDescent);
  fit.converged = worst_gap <= options.tol;
  if (!fit.converged) fit.warnings.push_back(convergence_warning(worst_gap, fit, options));
}

}  // namespace
}  // namespace internal

ElasticNetFit elastic_net(const Data& data, const ElasticNetOptions& options,
                          const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require(options.l1_ratio >= 0 && options.l1_ratio <= 1, "l1_ratio", "be from 0 to 1",
                    options.l1_ratio);
  internal::require_stopping_rule(options.tol, options.max_iter);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);

  ElasticNetFit fit;
  fit.alpha = options.alpha;
  fit.l1_ratio = options.l1_ratio;
  fit.duality_gap = VectorXd::Zero(table.targets());
  const auto ridge = internal::RidgePenalty::on_mean(options.alpha * (1 - options.l1_ratio), table);
  if (options.alpha * options.l1_ratio == 0) {
    internal::fit_least_squares(fit, table, ridge, Method::kAuto, team);
  } else {
    internal::fit_sparse(fit, table, options, ridge, team);
  }
  return fit;
}

ElasticNetFit lasso(const Data& data, const LassoOptions& options, const Execution& execution) {
  return elastic_net(data, {options, 1.0}, execution);
}

}  // namespace snapline
