#include "models/ridge_path.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "models/alpha_grid.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "models/retained.h"
#include "solvers/shrinkage.h"

namespace snapline {
namespace internal {
namespace {

/// The best alpha is at least about the smallest squared singular value over the F statistic.
double least_useful_share(const Decomposition& decomposition) {
  constexpr double kMargin = 1e-2;
  constexpr double kFloor = 1e-15;
  const auto residual_df =
      static_cast<double>(decomposition.table().max_rank() - decomposition.rank());
  double share = 1;
  for (Index k = 0; k < decomposition.remainder().size() && residual_df > 0; ++k) {
    const double explained = decomposition.projections().col(k).squaredNorm();
    if (explained == 0) continue;
    const double noise = decomposition.remainder()[k] / residual_df;
    share =
        std::min(share, kMargin * noise * static_cast<double>(decomposition.rank()) / explained);
  }
  return std::max(share, kFloor);
}

/// Takes one fit's coefficients from common units to the user's. Returns its packed intercept.
double restore_units(const Decomposition& decomposition, Index target, const Indices& rescaled,
                     Eigen::Ref<VectorXd> coef) {
  const Scaling& scaling = decomposition.scaling();
  const Index p = coef.size();
  coef.array() *= decomposition.units().factors.array();
  const double intercept = (scaling.shift()[p + target] - scaling.shift().head(p).dot(coef)) +
                           (scaling.offset()[p + target] - scaling.offset().head(p).dot(coef));
  for (const Index j : rescaled) coef[j] = user_coefficient(scaling, j, target, coef[j]);
  return intercept;
}

}  // namespace

VectorXd ridge_alphas(const Decomposition& decomposition, const AlphaGrid& grid) {
  if (grid.values) return sorted_alphas(*grid.values);
  if (decomposition.rank() == 0) return spaced_alphas(grid, 0);
  require(grid.eps >= 1e-30, "eps", "be at least 1e-30 in a ridge path", grid.eps);
  const VectorXd& values = decomposition.values();
  const double largest = values[0] * values[0] / grid.eps;
  const double least =
      std::pow(values.minCoeff(), 2) * std::min(grid.eps, least_useful_share(decomposition));
  const double first = decomposition.units().to_user(largest);
  if (first == 0) refuse_range("The grid of alphas");
  return spaced_alphas({grid.count, least / largest}, first);
}

RidgePath bare_ridge_path(const Decomposition& decomposition, const VectorXd& alphas, Team& team) {
  const Scaling& scaling = decomposition.scaling();
  const Index p = scaling.table().predictors();
  const Index targets = scaling.table().targets();
  const Index fits = alphas.size() * targets;
  RidgePath path{alphas,
                 VectorXd(alphas.size()),
                 {},
                 VectorXd(fits),
                 VectorXd(fits),
                 VectorXd(fits),
                 VectorXd(fits),
                 scaling.table().samples(),
                 decomposition.method(),
                 {},
                 {}};

  const Eigen::ArrayXd values = decomposition.values();
  const Eigen::ArrayXd squares = values.square();
  MatrixXd weights = allocate(values.size(), fits, "the path");
  VectorXd rss(fits);
  for (Index a = 0; a < alphas.size(); ++a) {
    const Eigen::ArrayXd kept = kept_shares(squares, alphas[a]);
    const Eigen::ArrayXd lost = lost_shares(squares, alphas[a]);
    path.df[a] = kept.sum();
    for (Index k = 0; k < targets; ++k) {
      const auto projections = decomposition.projections().col(k).array();
      weights.col(a * targets + k) = kept / values * projections;
      rss[a * targets + k] = decomposition.remainder()[k] + (lost * projections).square().sum();
    }
  }

  path.coefs = decomposition.combine(weights, team);
  team.parallel_for(targets, 4 * static_cast<double>(p * fits), [&](Index k) {
    Indices rescaled;
    for (Index j = 0; j < p; ++j) {
      if (scaling.exponent(j) != scaling.exponent(p + k)) rescaled.push_back(j);
    }
    for (Index fit = k; fit < fits; fit += targets) {
      const double intercept = restore_units(decomposition, k, rescaled, path.coefs.col(fit));
      const TargetSummary summary = user_summary(scaling, k, intercept, rss[fit]);
      path.intercepts[fit] = summary.intercept;
      path.rss[fit] = summary.rss;
      path.r2[fit] = summary.r2;
      path.residual_norms[fit] = user_norm(scaling, k, rss[fit]);
    }
  });
  return path;
}

RidgePath trace_ridge(const Decomposition& decomposition, const VectorXd& alphas, Team& team) {
  const Table& table = decomposition.table();
  RidgePath path = bare_ridge_path(decomposition, decomposition.units().from_user(alphas), team);
  path.alphas = alphas;
  path.retained.unit = decomposition.units().user_unit;
  path.retained.has_intercept = table.has_intercept();
  path.retained.form = RetainedRidge::Form::kAxes;
  if (table.is_wide()) {
    path.retained.matrix = decomposition.values();
  } else {
    path.retained.matrix = decomposition.values().asDiagonal() *
                           decomposition.right(decomposition.rank(), team).transpose();
    path.retained.units = penalty_units(decomposition.scaling());
  }
  if (alphas.minCoeff() == 0 && decomposition.rank() < table.predictors()) {
    path.warnings.push_back(
        rank_warning(decomposition.scaling(), decomposition.rank(), decomposition.entangled()));
    path.warnings.back().message += " At alpha=0, the fit is the one of least norm.";
  }
  return path;
}

RidgeFit ridge_with_df(const Table& table, const RidgeOptions& options, double df, Team& team) {
  if (options.positive) throw InvalidInput("df", "is not defined under positive. Pass alpha.");
  require(df > 0, "df", "be above 0", df);
  require_decomposable(table, "df");
  Scaling scaling(table, 0, options.standardize);
  const Decomposition decomposition = Decomposition::of(scaling, team);
  const auto rank = static_cast<double>(decomposition.rank());
  require(df <= rank, "df", text("be at most the rank of X, ", rank).c_str(), df);

  // If all values were equal, it would be either of these bounds.
  const Eigen::ArrayXd squares = decomposition.values().cwiseAbs2();
  double low = squares.minCoeff() * (rank - df) / df;
  double high = squares.maxCoeff() * (rank - df) / df;
  for (int count = 0; count < std::numeric_limits<double>::digits + 12; ++count) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (kept_shares(squares, middle).sum() > df ? low : high) = middle;
  }
  const double alpha = decomposition.units().to_user(low);
  if (df < rank && !std::isnormal(alpha)) refuse_range("The alpha for this df");
  return trace_ridge(decomposition, VectorXd::Constant(1, alpha), team)[0];
}

}  // namespace internal

RidgeFit RidgePath::operator[](Index position) const {
  internal::require_position(position, size());
  const Index targets = coefs.cols() / size();
  RidgeFit fit;
  fit.coef = coefs.middleCols(position * targets, targets);
  fit.intercept = intercepts.segment(position * targets, targets);
  fit.rss = rss.segment(position * targets, targets);
  fit.r2 = r2.segment(position * targets, targets);
  fit.n_samples = n_samples;
  fit.method = method;
  fit.alpha = alphas[position];
  fit.retained = retained;
  fit.retained->residual_norms = residual_norms.segment(position * targets, targets);
  return fit;
}

MatrixXd RidgePath::predict(const Predictors& x, const Execution& execution) const {
  return snapline::predict(x, coefs, intercepts, execution);
}

RidgePath ridge_path(const Data& data, const RidgePathOptions& options,
                     const Execution& execution) {
  internal::require_valid(options.alphas);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_decomposable(table, "ridge_path");
  internal::Scaling scaling(table, 0, options.standardize);
  const auto decomposition = internal::Decomposition::of(scaling, team);
  return trace_ridge(decomposition, ridge_alphas(decomposition, options.alphas), team);
}

}  // namespace snapline
