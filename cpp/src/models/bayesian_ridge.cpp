#include "snapline/bayesian_ridge.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "data/checks.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/retained.h"
#include "models/ridge_path.h"
#include "solvers/log_search.h"
#include "solvers/shrinkage.h"

namespace snapline {
namespace internal {
namespace {

/// The evidence as a function of alpha, the ratio of the two variances, in common units. A variance
/// that is not given takes its best value at each alpha, so there is one number to search for.
class Evidence {
 public:
  Evidence(const Decomposition& decomposition, std::optional<double> noise,
           std::optional<double> prior)
      : squares_(decomposition.values().cwiseAbs2()),
        explained_(decomposition.projections().col(0).cwiseAbs2()),
        remainder_(decomposition.remainder()[0]),
        rows_(static_cast<double>(decomposition.table().max_rank())),
        noise_(noise),
        prior_(prior) {
    // An exact fit would have unbounded evidence, so the noise is never less than rounding.
    if (!decomposition.is_saturated())
      remainder_ = std::max(remainder_, kEpsilon * kEpsilon * explained_.sum());
  }

  [[nodiscard]] double best_alpha() const {
    if (noise_ && prior_) return *noise_ / *prior_;
    constexpr double kMargin = 1e-12;
    constexpr double kRange = 1e290;
    const double total = remainder_ + explained_.sum();
    double low = squares_.size() > 0 ? squares_.minCoeff() : 1;
    double high = squares_.size() > 0 ? squares_.maxCoeff() : 1;
    if (total == 0 && !prior_) return high / kMargin;

    const bool is_saturated = static_cast<double>(squares_.size()) == rows_;
    const double least_noise = noise_.value_or(is_saturated ? total : remainder_ / rows_);
    low = prior_ ? std::min(low, least_noise / *prior_) : low * std::min(1.0, least_noise / total);
    if (prior_) high = std::max(high, total / *prior_);
    return minimise_over(
        std::max(low * kMargin, 1 / kRange), std::min(high / kMargin, kRange),
        [this](double alpha) { return deviance(alpha); },
        [this](double alpha) { return slope(alpha); });
  }

  [[nodiscard]] double noise(double alpha) const {
    if (noise_) return *noise_;
    return prior_ ? alpha * *prior_ : objective(lost_shares(squares_, alpha)) / rows_;
  }

  /// -2 log evidence, without its constants.
  [[nodiscard]] double deviance(double alpha) const {
    const double variance = noise(alpha);
    const Eigen::ArrayXd lost = lost_shares(squares_, alpha);
    const double penalised = objective(lost);
    const double log_determinant =
        -lost.unaryExpr([](double share) { return std::log(share); }).sum();
    return rows_ * std::log(variance) + log_determinant +
           (penalised > 0 ? penalised / variance : 0);
  }

 private:
  /// RSS + alpha |coef|^2 at its minimum.
  [[nodiscard]] double objective(const Eigen::ArrayXd& lost) const {
    return remainder_ + (explained_ * lost).sum();
  }

  [[nodiscard]] double slope(double alpha) const {
    const Eigen::ArrayXd lost = lost_shares(squares_, alpha);
    const Eigen::ArrayXd kept = kept_shares(squares_, alpha);
    const double penalty = (explained_ * lost * kept).sum();
    if (!prior_) return penalty / noise(alpha) - kept.sum();
    const double free = rows_ - static_cast<double>(lost.size()) + lost.sum();
    return free - (remainder_ + (explained_ * lost.square()).sum()) / noise(alpha);
  }

  Eigen::ArrayXd squares_;
  Eigen::ArrayXd explained_;
  double remainder_;
  double rows_;
  std::optional<double> noise_;
  std::optional<double> prior_;
};

/// A variance that the user gave, for a quantity times `unit`.
std::optional<double> given_variance(const char* name, std::optional<double> variance,
                                     double unit) {
  if (!variance) return std::nullopt;
  require(std::isfinite(*variance) && *variance > 0, name, "be finite and above 0", *variance);
  const double scaled = *variance * unit * unit;
  if (!std::isnormal(scaled)) refuse_range(text(name, " beside the data"));
  return scaled;
}

const Posterior& posterior_of(const BayesianRidgeFit& fit) {
  const Posterior& posterior = fit.posterior;
  const Index p = fit.coef.rows();
  require_intact(fit.coef.cols() == 1 && posterior.directions.rows() == p &&
                 posterior.units.size() == p && posterior.means.size() == p &&
                 posterior.directions.cols() == posterior.spreads.size());
  return posterior;
}

}  // namespace
}  // namespace internal

BayesianRidgeFit bayesian_ridge(const Data& data, const BayesianRidgeOptions& options,
                                const Execution& execution) {
  using namespace internal;
  Team team(execution);
  const Table table(data, options.fit_intercept, team);
  require_one_target(table, "");
  require_decomposable(table, "bayesian_ridge");
  if (table.has_intercept() && !(options.noise_variance && options.prior_variance))
    require_two_samples(table, "the evidence");
  Scaling scaling(table, 0, options.standardize);
  const Decomposition decomposition = Decomposition::of(scaling, team);

  // What the user's noise and coefficients are multiplied by in common units.
  const double noise_unit = 1 / user_norm(scaling, 0, 1);
  const double prior_unit = noise_unit * decomposition.units().user_unit;
  const Evidence evidence(decomposition,
                          given_variance("noise_variance", options.noise_variance, noise_unit),
                          given_variance("prior_variance", options.prior_variance, prior_unit));
  const double alpha = evidence.best_alpha();
  if (!std::isnormal(alpha)) refuse_range("The ratio of the variances beside the data");

  BayesianRidgeFit fit;
  const RidgePath path = bare_ridge_path(decomposition, VectorXd::Constant(1, alpha), team);
  static_cast<LinearFit&>(fit) = path[0];
  fit.alpha = decomposition.units().to_user(alpha);
  fit.df = path.df[0];
  const auto rows = static_cast<double>(table.max_rank());
  fit.log_evidence = rows * std::log(noise_unit) +
                     (table.log_weight_sum() - rows * kLogTwoPi - evidence.deviance(alpha) -
                      (table.has_intercept() ? std::log(table.user_weight_sum()) : 0)) /
                         2;

  Posterior& posterior = fit.posterior;
  const double noise_spread = std::sqrt(evidence.noise(alpha));
  posterior.noise_spread = noise_spread / noise_unit;
  posterior.prior_spread = noise_spread / std::sqrt(alpha) / prior_unit;
  if (table.has_intercept())
    posterior.mean_spread = posterior.noise_spread / std::sqrt(table.user_weight_sum());
  posterior.directions = decomposition.right(decomposition.rank(), team);
  posterior.spreads =
      posterior.prior_spread * lost_shares(decomposition.values().cwiseAbs2(), alpha).sqrt();
  posterior.units = penalty_units(scaling);
  posterior.means = user_means(scaling);
  fit.noise_variance = options.noise_variance.value_or(std::pow(posterior.noise_spread, 2));
  fit.prior_variance = options.prior_variance.value_or(std::pow(posterior.prior_spread, 2));
  return fit;
}

MatrixXd BayesianRidgeFit::covariance(const Execution& execution) const {
  const Posterior& own = internal::posterior_of(*this);
  internal::Team team(execution);
  const Index p = coef.rows();
  const VectorXd units = own.units.cwiseInverse();
  MatrixXd result = internal::outer_gram(own.directions * own.spreads.asDiagonal(), units, team);
  if (own.directions.cols() == p) return result;
  // Squaring the projector keeps the prior's share positive, and nil where the data have the say.
  MatrixXd unseen = -internal::outer_gram(own.directions, VectorXd::Ones(p), team);
  unseen.diagonal().array() += 1;
  return result += internal::outer_gram(unseen, own.prior_spread * units, team);
}

VectorXd BayesianRidgeFit::predict_std(const Predictors& x,
                                       const std::optional<MatrixView>& weights,
                                       const Execution& execution) const {
  using namespace internal;
  const Posterior& own = posterior_of(*this);
  const Index p = coef.rows();
  const Index rank = own.directions.cols();
  require_columns(x, p);
  if (x.rows() == 0) return {};
  Team team(execution);
  const Table table = Table::of_predictors(x, weights, team);

  // In units of the noise.
  const double unit = own.noise_spread > 0 ? own.noise_spread : 1;
  const RowMap map =
      RowMap::along(own.units.cwiseInverse().asDiagonal() * own.directions, own.means);
  const MatrixXd back = rank < p ? MatrixXd(-own.directions.transpose()) : MatrixXd();

  VectorXd spreads(x.rows());
  const Pass pass = map.pass(x.rows(), static_cast<double>(back.size()));
  pass.for_each_segment(team, [&](Index segment) {
    RowMapper mapper(table, map, pass);
    BlockBuffer buffer(pass.block_rows(), back.cols());
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      const Block packed = mapper.read(rows);
      const Block seen = mapper.map(next);
      const Block unseen = buffer.block(rows.size, back.cols());
      multiply_block(seen, strided_const(back), false, unseen);
      auto variances = spreads.segment(rows.first, rows.size).array();
      variances = std::pow(own.mean_spread / unit, 2);
      for (Index j = 0; j < rank; ++j)
        variances += (own.spreads[j] / unit * seen.vector(j, rows.size).array()).square();
      for (Index j = 0; j < unseen.cols; ++j) {
        const auto part =
            unseen.vector(j, rows.size) + packed.vector(1 + j, rows.size) * (1 / own.units[j]);
        variances += (own.prior_spread / unit * part.array()).square();
      }
      variances = unit * variances.sqrt();
    });
  });
  require_finite_result(spreads, table, team);
  add_noise(table, own.noise_spread, spreads);
  return spreads;
}

MatrixXd BayesianRidgeFit::sample(const Eigen::Ref<const MatrixXd>& normals,
                                  const Execution& execution) const {
  using internal::product;
  const Posterior& own = internal::posterior_of(*this);
  internal::require_length("Each draw", normals.rows(), coef.rows());
  internal::Team team(execution);
  const MatrixXd parts = product(own.directions.transpose(), normals, team);
  MatrixXd draws = product(own.directions, own.spreads.asDiagonal() * parts, team);
  if (parts.rows() < coef.rows())
    draws += own.prior_spread * (normals - product(own.directions, parts, team));
  draws.array().colwise() /= own.units.array();
  return draws.colwise() += coef.col(0);
}

MatrixXd BayesianRidgeFit::sample(Index draws, std::uint64_t seed,
                                  const Execution& execution) const {
  internal::require(draws >= 0, "draws", "be at least 0", draws);
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  MatrixXd normals = internal::allocate(coef.rows(), draws, "the draws");
  for (double& value : normals.reshaped()) value = normal(engine);
  return sample(normals, execution);
}

}  // namespace snapline
