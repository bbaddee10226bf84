#include "models/unit_problem.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/sparse.h"
#include "models/common.h"

namespace snapline::internal {

bool is_tall(const Table& table) {
  constexpr Index kRowsPerColumn = 2;
  const Index p = table.predictors();
  if (table.rows() < kRowsPerColumn * p) return false;
  return table.sparse() == nullptr ||
         (p <= kMaxSparseMoments && p * p <= 8 * table.sparse()->nonZeros());
}

void require_valid(const L1Options& options, const Table& table) {
  require_stopping_rule(options.tol, options.max_iter);
  if (!options.penalty_factor) return;
  const VectorXd& factors = *options.penalty_factor;
  require_length("penalty_factor", factors.size(), table.predictors());
  for (Index j = 0; j < factors.size(); ++j) {
    if (std::isfinite(factors[j]) && factors[j] >= 0) continue;
    throw InvalidInput(
        "penalty_factor",
        text("must be finite and at least 0, but is ", factors[j], " for column ", j, "."),
        InvalidInput::kNowhere, j);
  }
}

void require_l1_ratio(double l1_ratio) {
  require(l1_ratio >= 0 && l1_ratio <= 1, "l1_ratio", "be from 0 to 1", l1_ratio);
}

UnitProblem::UnitProblem(const Table& table, const L1Options& options, const RidgePenalty& ridge,
                         Index max_chosen, Team& team)
    : scaling_(table, ridge.root(), options.standardize),
      options_(&options),
      team_(&team),
      max_chosen_(max_chosen) {
  if (is_tall(table) && max_chosen == table.predictors()) {
    const Moments moments(scaling_, Form::kGram, team);
    choose_factors(ridge);
    keep_gram(moments);
  } else {
    const VectorXd products = measure_columns(scaling_, team);
    choose_factors(ridge);
    if (products.size() > 0) products_ = products.cwiseProduct(factors_);
  }
}

UnitProblem::UnitProblem(Scaling scaling, const Moments& moments, const L1Options& options,
                         Team& team)
    : scaling_(std::move(scaling)),
      options_(&options),
      team_(&team),
      max_chosen_(table().predictors()) {
  choose_factors({});
  keep_gram(moments);
}

void UnitProblem::choose_factors(const RidgePenalty& ridge) {
  constexpr double kMaxCurvature = 1e100;
  VectorXd l2 = ridge.packed(scaling_) / kMaxCurvature;
  if (options_->penalty_factor) l2.array() *= options_->penalty_factor->array();
  factors_ = reciprocals((scaling_.norm().head(l2.size()).cwiseAbs2() + l2).cwiseSqrt());
}

void UnitProblem::keep_gram(const Moments& moments) {
  gram_ = allocate(factors_.size(), factors_.size(), "the cross products");
  gram_ = moments.xx().selfadjointView<Eigen::Upper>();
  for (Index j = 0; j < gram_.cols(); ++j) gram_.col(j).array() *= factors_.array() * factors_[j];
  products_ = factors_.asDiagonal() * moments.xy();
}

double UnitProblem::spread(Index target) const {
  const double norm = scaling_.norm()[factors_.size() + target];
  return norm > 0 ? norm : 1;
}

std::unique_ptr<Regression> UnitProblem::regression(Index target) {
  if (!is_reduced()) return row_regression(target, *team_);
  return gram_regression(gram_, table().max_rank(), products_.col(target) / spread(target),
                         [this, target](Team& team) { return row_regression(target, team); });
}

std::unique_ptr<RowRegression> UnitProblem::row_regression(Index target, Team& team) {
  if (targets_.size() == 0) {
    if (table().sparse() != nullptr) {
      sparse_design_.emplace(scaling_, factors_, team);
    } else if (is_reduced()) {
      Scaling settled_again = scaling_;
      design_ = std::make_unique<Design>(triangle_.emplace(settled_again, Form::kFactor, team).xx(),
                                         factors_);
    } else {
      design_ = std::make_unique<Design>(scaling_, factors_);
    }
    targets_ = triangle_ ? with_padding(triangle_->xy()) : centred_targets(scaling_);
  }

  VectorXd unit = targets_.col(target) / spread(target);
  if (sparse_design_)
    return sparse_regression(*sparse_design_, table().max_rank(), std::move(unit));
  const double unreachable = triangle_ ? std::max(0.0, 1 - unit.squaredNorm()) : 0;
  auto rows =
      dense_regression(*design_, table().max_rank(), max_chosen_, std::move(unit), unreachable);
  if (target < products_.cols()) rows->remember_products(products_.col(target) / spread(target));
  return rows;
}

Penalty UnitProblem::penalty(Index target, double l1_alpha, const RidgePenalty& ridge) const {
  const Index p = factors_.size();
  // The power of two is kept apart, since the product may be out of range until the end.
  int exponent = 0;
  const double fraction = std::frexp(l1_alpha, &exponent) * table().weight_sum() / spread(target);
  exponent += scaling_.exponent(p + target);
  const double plain = std::ldexp(fraction, exponent);
  const double root = ridge.root();

  Penalty result{VectorXd(p), VectorXd(p), options_->positive};
  for (Index j = 0; j < p; ++j) {
    const double unit = scaling_.units()[j] * factors_[j];
    const double weight = penalty_factor(j) * unit;
    const double l1 =
        std::isnormal(plain) ? plain * weight : std::ldexp(fraction * weight, exponent);
    result.l1[j] = factors_[j] > 0 ? std::min(l1, Penalty::kHuge) : 1;
    result.l2[j] = std::min(root * weight * root * unit, Penalty::kHuge);
  }
  return result;
}

double UnitProblem::natural_alpha(Index target) const {
  double least = std::numeric_limits<double>::infinity();
  for (Index j = 0; j < factors_.size(); ++j) {
    const double weight = penalty_factor(j) * scaling_.units()[j] * factors_[j];
    if (weight > 0) least = std::min(least, weight);
  }
  if (std::isinf(least)) return 1;
  int exponent = 0;
  const double fraction = spread(target) / table().weight_sum() / std::frexp(least, &exponent);
  const double alpha =
      std::ldexp(fraction, -exponent - scaling_.exponent(factors_.size() + target));
  return std::clamp(alpha, std::numeric_limits<double>::min(), std::numeric_limits<double>::max());
}

VectorXd UnitProblem::to_unit(Index target, const Eigen::Ref<const VectorXd>& coef) const {
  const Index p = factors_.size();
  VectorXd result = VectorXd::Zero(p);
  for (const Index j :
       support_of(options_->positive ? VectorXd(coef.cwiseMax(0)) : VectorXd(coef))) {
    if (scaling_.norm()[j] == 0) continue;
    const double packed = std::ldexp(coef[j], scaling_.exponent(p + target) - scaling_.exponent(j));
    result[j] = packed / spread(target) / factors_[j];
  }
  return result;
}

VectorXd UnitProblem::packed_coef(Index target, const PathPoint& point) const {
  return point.coef.cwiseProduct(factors_(at(point.support))) * spread(target);
}

double UnitProblem::packed_rss(Index target, const PathPoint& point) const {
  const double norm = scaling_.norm()[factors_.size() + target];
  // Exactly the whole for an empty fit, so that its R² is 0, not just below it.
  return norm * norm * (point.support.empty() ? 1 : 2 * point.loss);
}

double UnitProblem::null_objective(Index target) const {
  const Index column = factors_.size() + target;
  return std::ldexp(std::pow(scaling_.norm()[column], 2) / table().weight_sum() / 2,
                    -2 * scaling_.exponent(column));
}

double UnitProblem::unit_bound(Index target, double bound, double alpha) const {
  int exponent = 0;
  const double fraction = std::frexp(alpha, &exponent) * table().weight_sum();
  exponent += 2 * scaling_.exponent(factors_.size() + target);
  int own_exponent = 0;
  const double own = std::frexp(bound, &own_exponent) / spread(target) / spread(target);
  return std::ldexp(own * fraction, exponent + own_exponent);
}

}  // namespace snapline::internal
