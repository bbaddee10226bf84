#include "snapline/tikhonov.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/sparse.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/pencil.h"
#include "models/retained.h"
#include "solvers/decomposition.h"
#include "solvers/log_search.h"
#include "solvers/shrinkage.h"

namespace snapline {
namespace internal {
namespace {

/// The problem for the distance from the prior mean, in the units of the penalty, over the common
/// unit.
struct Reduced {
  Stack stack;
  MatrixXd targets;
  /// The square root of each target's remainder.
  VectorXd missed;
  Index max_rank;
};

/// The multiple of L with the least GCV. One decomposition resolves a wide range around its
/// balance, so it takes several only if the columns are in very different units.
double multiple_by_gcv(const Reduced& problem, Team& team) {
  constexpr double kReach = 1e4;
  constexpr double kMargin = 1e8;
  const Stack& stack = problem.stack;
  const double size = std::max({problem.targets.lpNorm<Eigen::Infinity>(),
                                problem.missed.maxCoeff(), std::numeric_limits<double>::min()});
  double best = stack.least_balance();
  double least = std::numeric_limits<double>::infinity();
  double balance = std::min(kReach * best, std::sqrt(best) * std::sqrt(stack.largest_balance()));
  for (bool is_first = true, is_last = false; !is_last;
       is_first = false, balance *= kReach * kReach) {
    is_last = balance * kReach >= stack.largest_balance();
    const Pencil pencil(stack, balance, problem.max_rank, team);
    const Eigen::ArrayXd squares = (pencil.values.head(pencil.seen) / balance).square();
    if (!squares.isFinite().any()) continue;
    MatrixXd coordinates;
    VectorXd missed;
    pencil.project(problem.targets / size, coordinates, missed, team);
    const Gcv gcv{squares, coordinates.rowwise().squaredNorm(),
                  missed.squaredNorm() + (problem.missed / size).squaredNorm(),
                  static_cast<double>(problem.max_rank - pencil.seen)};

    const double largest = squares.isFinite().select(squares, 0).maxCoeff();
    const double low =
        is_first ? std::min(squares.minCoeff(), 1.0) / kMargin : 1 / (kReach * kReach);
    const double high = is_last ? std::max(largest, 1.0) * kMargin : kReach * kReach;
    const double found = minimise_over(
        low, high, [&](double at) { return gcv.value(at); },
        [&](double at) { return gcv.slope(at); });
    if (gcv.value(found) < least) {
      least = gcv.value(found);
      best = balance * std::sqrt(found);
    }
  }
  return best;
}

struct Solved {
  OlsFit stacked;
  /// Each column has the norm of a target's residuals on the factor.
  MatrixXd misfit;
};

/// If one part of the stack would drown the other, the fit comes from the decomposition, and a
/// balanced stack only gives it the least norm.
Solved solve_reduced(const Reduced& problem, double multiple, Team& team) {
  constexpr double kMaxImbalance = 1e3;
  const Stack& stack = problem.stack;
  const double balance = stack.balance_near(multiple);
  if (multiple == 0 || std::max(multiple / balance, balance / multiple) <= kMaxImbalance) {
    OlsFit fit = stack.fit(multiple, problem.targets, team);
    MatrixXd misfit = problem.targets - product(stack.factor(), fit.coef, team);
    return {std::move(fit), std::move(misfit)};
  }
  const Pencil pencil(stack, balance, problem.max_rank, team);
  const VectorXd sizes = problem.targets.colwise().lpNorm<Eigen::Infinity>().cwiseMax(
      std::numeric_limits<double>::min());
  MatrixXd coordinates;
  VectorXd missed;
  pencil.project(problem.targets * sizes.cwiseInverse().asDiagonal(), coordinates, missed, team);
  const Eigen::ArrayXd squares = (pencil.values.head(pencil.seen) / multiple).square();
  const VectorXd gains = kept_shares(squares, 1) / pencil.lengths.head(pencil.seen);
  const MatrixXd coef = product(pencil.directions.leftCols(pencil.seen),
                                gains.asDiagonal() * coordinates * sizes.asDiagonal(), team);

  MatrixXd fitted(stack.factor().rows() + stack.penalty().rows(), coef.cols());
  fitted.topRows(stack.factor().rows()) = product(stack.factor(), coef, team);
  fitted.bottomRows(stack.penalty().rows()) = balance * product(stack.penalty(), coef, team);
  MatrixXd misfit(pencil.seen + 1, coef.cols());
  misfit.topRows(pencil.seen) = lost_shares(squares, 1).matrix().asDiagonal() * coordinates;
  misfit.row(pencil.seen) = missed * (pencil.seen < problem.max_rank ? 1 : 0);
  return {stack.fit(balance, fitted, team), misfit * sizes.asDiagonal()};
}

void require_valid(const TikhonovOptions& options, const Table& table, Team& team) {
  if (options.alpha) require_non_negative("alpha", *options.alpha);
  if (!options.alpha) require_two_samples(table, "GCV");
  if (table.sparse() != nullptr && table.predictors() > kMaxSparseMoments) {
    refuse_sparse_width(table, "tikhonov", "Pass a dense array if it fits in memory.");
  }
  require_length("Each row of L", options.penalty.cols(), table.predictors());
  require_finite("L", options.penalty, team);
  if (!options.prior_mean) return;
  require_length("prior_mean", options.prior_mean->size(), table.predictors());
  require_finite("prior_mean", *options.prior_mean, team);
}

}  // namespace

}  // namespace internal

RidgeFit tikhonov(const Data& data, const TikhonovOptions& options, const Execution& execution) {
  using namespace internal;
  Team team(execution);
  const Table table(data, options.fit_intercept, team);
  require_valid(options, table, team);
  const Index p = table.predictors();
  const Index targets = table.targets();
  Scaling scaling(table, 0, options.standardize);
  const FactoredTable factored = factor_table(scaling, true, team);

  const CommonUnits common(scaling);
  const VectorXd units = penalty_units(scaling);
  const VectorXd to_packed_y = common.unit * scaling.scale().tail(targets);
  const VectorXd prior_mean = options.prior_mean.value_or(VectorXd::Zero(p));
  if (!std::isnormal(to_packed_y.minCoeff()) || !to_packed_y.allFinite())
    refuse_range("A coefficient");
  MatrixXd factor = factored.factor * common.factors.asDiagonal();
  VectorXd noise = factored.noise.head(p);
  const VectorXd start = prior_mean.cwiseProduct(units);
  const Reduced problem{{factor, options.penalty, noise},
                        (factored.projections * to_packed_y.cwiseInverse().asDiagonal()).colwise() -
                            product(factor, start, team).col(0),
                        factored.remainder.cwiseSqrt().cwiseQuotient(to_packed_y),
                        table.max_rank()};

  RidgeFit fit;
  const double multiple =
      options.alpha ? std::sqrt(*options.alpha) / common.user_unit : multiple_by_gcv(problem, team);
  fit.alpha = options.alpha.value_or(std::pow(multiple * common.user_unit, 2));
  if (!options.alpha && !std::isnormal(fit.alpha)) refuse_range("The best alpha");
  if (!std::isfinite(multiple)) refuse_range("The penalty beside X");
  Solved solved = solve_reduced(problem, multiple, team);
  OlsFit& stacked = solved.stacked;

  const MatrixXd packed = scaling.units().head(p).cwiseInverse().asDiagonal() *
                          (stacked.coef.colwise() + start) *
                          scaling.scale().tail(targets).asDiagonal();
  const VectorXd rss =
      factored.remainder +
      (solved.misfit * to_packed_y.asDiagonal()).colwise().squaredNorm().transpose();
  fill_fit(fit, scaling, {scaling, packed, rss},
           factored.method == Method::kQr ? Method::kQr : stacked.method);
  for (Warning& warning : stacked.warnings) {
    warning.message =
        text("Neither X nor L determines the coefficients of ", name_columns(warning.columns),
             ". Of all the best fits, this is the one nearest to the prior mean.");
    fit.warnings.push_back(std::move(warning));
  }

  fit.retained = {std::move(factor),     RetainedRidge::Form::kFactor, common.user_unit, units,
                  table.has_intercept(), user_norms(scaling, rss),     options.penalty,  prior_mean,
                  std::move(noise)};
  return fit;
}

MatrixXd difference_operator(Index size, Index order) {
  internal::require(size >= 1, "size", "be at least 1", size);
  internal::require(order >= 0 && order <= size, "order", "be from 0 to the size", order);
  constexpr Index kHighest = 56;
  internal::require(order <= kHighest, "order", "be at most 56, for the entries to be exact",
                    order);
  VectorXd stencil = VectorXd::Unit(order + 1, order);
  for (Index done = 0; done < order; ++done) stencil.head(order) -= stencil.tail(order).eval();

  MatrixXd result = internal::allocate(size - order, size, "the operator");
  result.setZero();
  for (Index i = 0; i < result.rows(); ++i) result.row(i).segment(i, order + 1) = stencil;
  return result;
}

}  // namespace snapline
