#include "models/elastic_net_path.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/sparse.h"
#include "models/alpha_grid.h"
#include "models/common.h"
#include "models/l1_fit.h"
#include "models/least_squares.h"

namespace snapline {
namespace internal {
namespace {

constexpr double kRatioOfRidgeGrid = 1e-3;
// A pass over the rows for each alpha is dear, so a path's RSS may keep three digits fewer.
constexpr double kPathRssShare = 1e-3;

double grid_ratio(double l1_ratio) { return l1_ratio > 0 ? l1_ratio : kRatioOfRidgeGrid; }

/// The user's alpha that the solvers take as 1: the least that is given, or one near the largest.
double unit_alpha_for(const UnitProblem& problem, const AlphaGrid& grid, double l1_ratio) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (!grid.values) return std::min(problem.natural_alpha(0) / grid_ratio(l1_ratio), kLargest);
  return (grid.values->array() > 0).select(*grid.values, kLargest).minCoeff();
}

/// Builds a path one alpha at a time, in the user's units.
class PathWriter {
 public:
  PathWriter(const UnitProblem& problem, VectorXd alphas, double l1_ratio) : problem_(&problem) {
    path_.alphas = std::move(alphas);
    path_.l1_ratio = l1_ratio;
    path_.coefs.resize(problem.table().predictors(), path_.size());
    for (VectorXd* values : {&path_.intercepts, &path_.rss, &path_.r2, &path_.duality_gaps}) {
      values->resize(path_.size());
    }
    path_.n_samples = problem.table().samples();
  }

  void add(const std::vector<PathPoint>& points, Team& team) {
    Index entries = 0;
    for (const PathPoint& point : points) entries += size_of(point.support);
    require_storable(entries);
    path_.coefs.reserve(entries);
    const PathPoint* worst = nullptr;
    for (const PathPoint& point : points) {
      add(point, team);
      if (worst == nullptr || point.gap > worst->gap) worst = &point;
    }
    if (path_.converged()) return;
    const std::string subject = text(
        "At ", path_.unconverged.size(), " of ", count_of(path_.size(), "alpha"),
        ", the path did not converge. The worst, alpha=", path_.alphas[worst - points.data()], ",");
    path_.warnings.push_back(
        gap_warning(subject, worst->gap, worst->iterations, problem_->options()));
  }

  /// Gives all the alphas that are left this fit.
  void finish_with(const ElasticNetFit& fit) {
    while (next() < path_.size()) {
      path_.coefs.startVec(next());
      for (const Index j : support_of(fit.coef.col(0))) {
        path_.coefs.insertBack(j, next()) = fit.coef(j, 0);
      }
      record({fit.intercept[0], fit.rss[0], fit.r2[0]}, fit.duality_gap[0], fit.converged,
             fit.n_iter);
    }
    path_.warnings.insert(path_.warnings.end(), fit.warnings.begin(), fit.warnings.end());
  }

  ElasticNetPath take() {
    path_.coefs.finalize();
    return std::move(path_);
  }

 private:
  [[nodiscard]] Index next() const { return size_of(path_.n_iters); }

  void add(const PathPoint& point, Team& team) {
    const Scaling& scaling = problem_->scaling();
    const VectorXd packed = problem_->packed_coef(0, point);
    DoubleDouble intercept = mean_times(scaling, path_.coefs.rows(), {1, 0});
    path_.coefs.startVec(next());
    for (Index k = 0; k < packed.size(); ++k) {
      const Index j = point.support[k];
      intercept = intercept + mean_times(scaling, j, {-packed[k], 0});
      const double coef = user_coefficient(scaling, j, 0, packed[k]);
      if (coef != 0) path_.coefs.insertBack(j, next()) = coef;
    }

    double rss = problem_->packed_rss(0, point);
    const double least_share = kPathRssShare * least_accurate_rss(*problem_);
    if (2 * point.loss < least_share * (1 + point.coef.squaredNorm())) {
      VectorXd coef = VectorXd::Zero(path_.coefs.rows());
      coef(at(point.support)) = packed;
      rss = sum_residuals(scaling, {with_intercept(scaling, 0, coef)}, team)[0].rss;
    }
    record(user_summary(scaling, 0, rounded(intercept), rss),
           point.gap > 0 ? point.gap * problem_->null_objective(0) : 0,
           point.gap <= problem_->options().tol, point.iterations);
  }

  void record(const TargetSummary& summary, double gap, bool converged, Index iterations) {
    path_.intercepts[next()] = summary.intercept;
    path_.rss[next()] = summary.rss;
    path_.r2[next()] = summary.r2;
    path_.duality_gaps[next()] = gap;
    if (!converged) path_.unconverged.push_back(next());
    path_.n_iters.push_back(iterations);
  }

  const UnitProblem* problem_;
  ElasticNetPath path_;
};

}  // namespace

double largest_lasso_alpha(UnitProblem& problem, Team& team) {
  const double unit_alpha = problem.natural_alpha(0);
  return unit_alpha * TargetPath(problem, 0, unit_alpha, {}, team).path.largest_alpha();
}

VectorXd elastic_net_alphas(const AlphaGrid& grid, double largest_for_lasso, double l1_ratio) {
  if (grid.values) return sorted_alphas(*grid.values);
  return spaced_alphas(grid, largest_for_lasso / grid_ratio(l1_ratio));
}

ElasticNetPath trace_path(UnitProblem& problem, const AlphaGrid& grid, double l1_ratio,
                          Team& team) {
  const double unit_alpha = unit_alpha_for(problem, grid, l1_ratio);
  const auto ridge = RidgePenalty::on_mean(unit_alpha * (1 - l1_ratio), problem.table());
  auto [loss, path] = TargetPath(problem, 0, unit_alpha * l1_ratio, ridge, team);

  double largest = 0;
  if (!grid.values) {
    largest = l1_ratio > 0 ? path.largest_alpha() * l1_ratio * unit_alpha
                           : largest_lasso_alpha(problem, team);
  }
  const VectorXd alphas = elastic_net_alphas(grid, largest, l1_ratio);
  const Index penalised = (alphas.array() > 0).count();
  if (penalised > 0) {
    require_in_range(loss.penalty(), alphas[penalised - 1] / unit_alpha, alphas[0] / unit_alpha);
  }
  PathWriter writer(problem, alphas, l1_ratio);
  writer.add(path.follow((alphas.head(penalised) / unit_alpha).cwiseMin(Penalty::kHuge)), team);
  if (penalised < alphas.size()) {
    ElasticNetFit fit;
    fit.duality_gap = fit_unpenalised(fit, problem.table(), {}, problem.options(), team);
    writer.finish_with(fit);
  }
  return writer.take();
}

}  // namespace internal

ElasticNetFit ElasticNetPath::operator[](Index position) const {
  internal::require_position(position, size());
  ElasticNetFit fit;
  fit.coef = coefs.col(position);
  fit.intercept = intercepts.segment(position, 1);
  fit.rss = rss.segment(position, 1);
  fit.r2 = r2.segment(position, 1);
  fit.n_samples = n_samples;
  fit.method = Method::kCoordinateDescent;
  fit.converged = !std::binary_search(unconverged.begin(), unconverged.end(), position);
  fit.n_iter = n_iters[position];
  fit.alpha = alphas[position];
  fit.l1_ratio = l1_ratio;
  fit.duality_gap = duality_gaps.segment(position, 1);
  return fit;
}

MatrixXd ElasticNetPath::predict(const Predictors& x, const Execution& execution) const {
  return snapline::predict(x, coefs, intercepts, execution);
}

ElasticNetPath elastic_net_path(const Data& data, const ElasticNetPathOptions& options,
                                const Execution& execution) {
  internal::require_valid(options.alphas);
  internal::require_l1_ratio(options.l1_ratio);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_one_target(table, " in a path");
  internal::require_valid(options, table);
  internal::UnitProblem problem(table, options, team);
  const AlphaGrid& grid = options.alphas;
  team.expect_steps(grid.values ? grid.values->size() : grid.count, "fits");
  return internal::trace_path(problem, grid, options.l1_ratio, team);
}

ElasticNetPath lasso_path(const Data& data, const LassoPathOptions& options,
                          const Execution& execution) {
  return elastic_net_path(data, {options, 1}, execution);
}

}  // namespace snapline
