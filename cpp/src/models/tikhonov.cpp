// The rows are reduced to a factor F, which is stacked on the weighted operator P and given to
// `ols`. The eigenvalues of F (F'F + P'P)^-1 F' are the shrinkage at that weight, and give it at
// any other that is not too far off.
#include "models/tikhonov.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "data/sparse.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "models/retained.h"
#include "snapline/tikhonov.h"
#include "solvers/decomposition.h"
#include "solvers/eigensystem.h"
#include "solvers/log_search.h"

namespace snapline {
namespace internal {
namespace {

/// The problem in the units of the penalty, over the common unit.
struct Reduced {
  MatrixXd factor;
  MatrixXd projections;
  /// The square root of each target's remainder.
  VectorXd missed;
  VectorXd noise;
  VectorXd prior_mean;
  Index max_rank;
};

/// GCV, up to a constant factor, for multiples of one weight.
class GcvCurve {
 public:
  GcvCurve(const Reduced& problem, const MatrixXd& penalty, Team& team)
      : spare_(static_cast<double>(problem.max_rank - problem.factor.rows())) {
    const OlsFit stacked =
        fit_stacked(problem.factor, penalty, MatrixXd(0, 1), problem.noise, team);
    const MatrixXd top = product(problem.factor, whitener_of(stacked, team), team);
    const Eigensystem system(reduce(top.transpose(), Form::kGram, team), team);
    kept_ = system.values().cwiseMax(0).cwiseMin(1);

    const MatrixXd targets =
        problem.projections.colwise() - product(problem.factor, problem.prior_mean, team).col(0);
    const double size = std::max({targets.lpNorm<Eigen::Infinity>(), problem.missed.maxCoeff(),
                                  std::numeric_limits<double>::min()});
    const MatrixXd vectors = system.vectors(kept_.size(), team);
    explained_ = product(vectors.transpose(), targets / size, team).rowwise().squaredNorm();
    remainder_ = (problem.missed / size).squaredNorm();
  }

  [[nodiscard]] double value(double multiple) const {
    const Eigen::ArrayXd lost = lost_at(multiple);
    const double free = spare_ + lost.sum();
    return free > kLeastFree ? (remainder_ + (explained_ * lost.square()).sum()) / (free * free)
                             : std::numeric_limits<double>::infinity();
  }

  [[nodiscard]] double slope(double multiple) const {
    const Eigen::ArrayXd lost = lost_at(multiple);
    const Eigen::ArrayXd rates = lost * (1 - lost);
    return (explained_ * lost * rates).sum() * (spare_ + lost.sum()) -
           (remainder_ + (explained_ * lost.square()).sum()) * rates.sum();
  }

 private:
  // Fewer residual degrees of freedom than this are rounding errors.
  static constexpr double kLeastFree = 1e-7;

  [[nodiscard]] Eigen::ArrayXd lost_at(double multiple) const {
    return multiple * (1 - kept_) / (kept_ + multiple * (1 - kept_));
  }

  double spare_;
  Eigen::ArrayXd kept_;
  Eigen::ArrayXd explained_;
  double remainder_ = 0;
};

/// The square root of the best weight. It is sought around the one that balances F and L, and then
/// further out, for as long as that helps.
double root_weight_by_gcv(const Reduced& problem, const MatrixXd& penalty, Team& team) {
  constexpr double kReach = 1e6;
  constexpr double kSlightGain = 1e-9;
  constexpr int kMaxMoves = 5;
  double root = problem.factor.stableNorm() / penalty.stableNorm();
  if (!std::isnormal(root)) return 1;
  for (int move = 0; move < kMaxMoves; ++move) {
    const GcvCurve curve(problem, root * penalty, team);
    const double best = minimise_over(
        1 / kReach, kReach, [&](double at) { return curve.value(at); },
        [&](double at) { return curve.slope(at); });
    if (!(curve.value(best) < curve.value(1))) break;
    root *= std::sqrt(best);
    const bool is_inside = best > 1 / kReach && best < kReach;
    if (is_inside ||
        curve.value(best) >= (1 - kSlightGain) * curve.value(best > 1 ? best / 10 : best * 10))
      break;
  }
  return root;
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

OlsFit fit_stacked(const MatrixXd& factor, const MatrixXd& penalty, const MatrixXd& targets,
                   const VectorXd& noise, Team& team) {
  const Index p = factor.cols();
  MatrixXd stack =
      allocate(std::max(p, factor.rows() + penalty.rows()), p + targets.cols(), "X stacked on L");
  stack.setZero();
  stack.topLeftCorner(factor.rows(), p) = factor;
  stack.block(factor.rows(), 0, penalty.rows(), p) = penalty;
  stack.topRightCorner(targets.rows(), targets.cols()) = targets;
  if (!stack.allFinite()) refuse_range("The penalty beside X");

  Table table({stack.leftCols(p), stack.rightCols(targets.cols())}, false, team);
  VectorXd rounding = VectorXd::Zero(table.cols());
  for (Index j = 0; j < noise.size(); ++j) {
    const double own = factor.col(j).stableNorm();
    if (own > 0) rounding[j] = noise[j] * own / stack.col(j).stableNorm();
  }
  table.inherit_rounding(std::move(rounding));
  return fit_ols(table, {}, team);
}

MatrixXd whitener_of(const OlsFit& stacked, Team& team) {
  const Whitening whitening(retained_by(stacked), team);
  return (whitening.map.scale / std::sqrt(stacked.n_samples)).asDiagonal() * whitening.root();
}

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
  const Reduced problem{factored.factor * common.factors.asDiagonal(),
                        factored.projections * to_packed_y.cwiseInverse().asDiagonal(),
                        factored.remainder.cwiseSqrt().cwiseQuotient(to_packed_y),
                        factored.noise.head(p),
                        prior_mean.cwiseProduct(units),
                        table.max_rank()};
  if (!to_packed_y.unaryExpr([](double value) { return std::isnormal(value); }).all())
    refuse_range("A coefficient");

  RidgeFit fit;
  const double root = options.alpha ? std::sqrt(*options.alpha) / common.user_unit
                                    : root_weight_by_gcv(problem, options.penalty, team);
  fit.alpha = options.alpha.value_or(std::pow(root * common.user_unit, 2));
  if (!options.alpha && !std::isnormal(fit.alpha)) refuse_range("The best alpha");
  const MatrixXd penalty = root * options.penalty;
  MatrixXd right(problem.factor.rows() + penalty.rows(), targets);
  right << problem.projections, product(penalty, problem.prior_mean, team).replicate(1, targets);
  OlsFit stacked = fit_stacked(problem.factor, penalty, right, problem.noise, team);

  const MatrixXd packed = scaling.units().head(p).cwiseInverse().asDiagonal() * stacked.coef *
                          scaling.scale().tail(targets).asDiagonal();
  const MatrixXd misfit = factored.projections - product(factored.factor, packed, team);
  const VectorXd rss = factored.remainder + misfit.colwise().squaredNorm().transpose();
  fill_fit(fit, scaling, {scaling, packed, rss},
           factored.method == Method::kQr ? Method::kQr : stacked.method);
  for (Warning& warning : stacked.warnings) {
    warning.message = text("Neither X nor L determines the coefficients of ",
                           name_columns(warning.columns), ".", kLeastNormRemark);
    fit.warnings.push_back(std::move(warning));
  }

  fit.retained = {problem.factor,        RetainedRidge::Form::kFactor,
                  common.user_unit,      units,
                  table.has_intercept(), VectorXd(targets),
                  options.penalty,       prior_mean,
                  problem.noise};
  for (Index k = 0; k < targets; ++k)
    fit.retained->residual_norms[k] = user_norm(scaling, k, rss[k]);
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
