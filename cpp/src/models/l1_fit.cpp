#include "models/l1_fit.h"

#include <algorithm>
#include <utility>

#include "data/checks.h"
#include "data/rounding.h"
#include "models/common.h"

namespace snapline::internal {
namespace {

/// A tall table's Gram matrix takes far longer than a few passes if it has many columns. So a small
/// support is first sought on a copy of as many columns as fit into a tenth of X.
Index columns_worth_trying(const Table& table) {
  constexpr Index kVectors = 8;
  constexpr Index kFewest = 24;
  const Index p = table.predictors();
  if (!is_tall(table) || table.sparse() != nullptr || table.targets() > 1) return p;
  const Index in_a_tenth = p / (is_narrow(table.x().type) ? 20 : 10) - kVectors;
  const Index count = std::min(p / 4, std::max(in_a_tenth, 4 * p * p / table.rows()));
  return count >= kFewest ? count : p;
}

}  // namespace

void require_in_range(const Penalty& penalty, double least, double largest) {
  const auto l1 = penalty.l1.array();
  const auto l2 = penalty.l2.array();
  // No gradient is above 1.
  const auto may_join = least * l1 <= 1;
  if ((may_join && l1.max(l2) == Penalty::kHuge).any() ||
      (largest > Penalty::kHuge && (l1.max(l2) > 0 && Penalty::kHuge * l1 <= 1).any())) {
    refuse_range("The spread of the penalties on the columns");
  }
}

void require_init(const std::optional<MatrixXd>& init, const Table& table) {
  if (!init) return;
  if (init->rows() != table.predictors() || init->cols() != table.targets()) {
    const bool one = table.targets() == 1 && init->cols() == 1;
    throw InvalidInput(
        "init", text("must have ", count_of(table.predictors(), "coefficient"),
                     one ? "" : text(" for ", count_of(table.targets(), "target")), ", but has ",
                     init->rows(), one ? "" : text(" for ", init->cols()), "."));
  }
  if (!init->allFinite()) throw InvalidInput("init", "must be finite.");
}

double least_accurate_rss(const UnitProblem& problem) {
  // From residuals, it is their norm that is such a difference.
  return problem.is_reduced() ? kLeastRssShare : kLeastRssShare * kLeastRssShare;
}

const char* advice_on_stopping(Index iterations, Index max_iter) {
  return iterations >= max_iter ? ". Raise max_iter."
                                : ". Rounding errors allow no less; raise tol.";
}

Warning gap_warning(const std::string& subject, double gap, Index iterations,
                    const L1Options& options) {
  return {Warning::Code::kNotConverged,
          text(subject, " stopped after ", count_of(iterations, "iteration"),
               " with a relative duality gap of ", gap, ", above tol=", options.tol,
               advice_on_stopping(iterations, options.max_iter)),
          {}};
}

const PathPoint& fill_from_points(LinearFit& fit, const UnitProblem& problem,
                                  const std::vector<PathPoint>& points, Team& team) {
  const Index targets = size_of(points);
  MatrixXd coef = MatrixXd::Zero(problem.table().predictors(), targets);
  VectorXd rss(targets);
  const PathPoint* worst = points.data();
  bool cancels = false;
  fit.n_iter = 0;
  for (Index k = 0; k < targets; ++k) {
    const PathPoint& point = points[k];
    coef.col(k)(at(point.support)) = problem.packed_coef(k, point);
    rss[k] = problem.packed_rss(k, point);
    fit.n_iter = std::max(fit.n_iter, point.iterations);
    if (point.gap > worst->gap) worst = &point;
    cancels =
        cancels || 2 * point.loss < least_accurate_rss(problem) * (1 + point.coef.squaredNorm());
  }

  Solution solution(problem.scaling(), coef, std::move(rss));
  if (cancels) {
    const std::vector<ResidualSums> sums = sum_residuals(problem.scaling(), solution.terms, team);
    for (Index k = 0; k < targets; ++k) solution.rss[k] = sums[k].rss;
  }
  fill_fit(fit, problem.scaling(), solution, Method::kCoordinateDescent);
  fit.converged = worst->gap <= problem.options().tol;
  return *worst;
}

VectorXd fill_l1_fit(LinearFit& fit, const UnitProblem& problem,
                     const std::vector<PathPoint>& points, Team& team) {
  const PathPoint& worst = fill_from_points(fit, problem, points, team);
  if (!fit.converged) {
    fit.warnings.push_back(gap_warning("The fit", worst.gap, worst.iterations, problem.options()));
  }
  return VectorXd::NullaryExpr(size_of(points), [&](Index k) {
    return points[k].gap > 0 ? points[k].gap * problem.null_objective(k) : 0;
  });
}

VectorXd fit_l1(LinearFit& fit, const Table& table, const L1Options& options, double l1_alpha,
                const RidgePenalty& ridge, const std::optional<MatrixXd>& init, Team& team) {
  const Index p = table.predictors();
  for (Index max_chosen = columns_worth_trying(table);; max_chosen = p) {
    const Index max_support = max_chosen < p ? max_chosen * 2 / 3 : p;
    UnitProblem problem(table, options, ridge, max_chosen, team);
    std::vector<PathPoint> points;
    for (Index k = 0; k < table.targets(); ++k) {
      auto [loss, path] = TargetPath(problem, k, l1_alpha, ridge, team);
      // No lasso has more columns than the rank, and shedding them is slower than starting afresh.
      const Index most = std::min(max_support, ridge.is_zero() ? table.max_rank() : p);
      if (init && (init->col(k).array() != 0).count() <= most) {
        path.start_from(problem.to_unit(k, init->col(k)), 1);
      }
      for (PathPoint& point : path.follow(VectorXd::Ones(1), max_support)) {
        points.push_back(std::move(point));
      }
    }
    if (size_of(points) == table.targets()) return fill_l1_fit(fit, problem, points, team);
  }
}

}  // namespace snapline::internal
