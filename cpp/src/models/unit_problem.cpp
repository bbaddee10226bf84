#include "models/unit_problem.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "models/common.h"

namespace snapline::internal {

void require_valid(const L1Options& options, const Table& table) {
  require_stopping_rule(options.tol, options.max_iter);
  require_penalty_factor(options.penalty_factor, table);
}

UnitProblem::UnitProblem(const Table& table, const L1Options& options, const RidgePenalty& ridge,
                         Index max_chosen, Team& team)
    : UnitColumns({table, ridge.root(), options.standardize}, options.penalty_factor),
      options_(&options),
      team_(&team),
      max_chosen_(max_chosen) {
  if (is_tall(table) && max_chosen == table.predictors()) {
    const TableMoments moments(scaling_, Form::kGram, team);
    choose_factors(ridge);
    keep_gram(moments);
  } else {
    const VectorXd products = measure_columns(scaling_, team);
    choose_factors(ridge);
    if (products.size() > 0) products_ = products.cwiseProduct(factors_);
  }
}

UnitProblem::UnitProblem(Scaling scaling, const TableMoments& moments, const L1Options& options,
                         Team& team)
    : UnitColumns(std::move(scaling), options.penalty_factor),
      options_(&options),
      team_(&team),
      max_chosen_(table().predictors()) {
  choose_factors({});
  keep_gram(moments);
}

void UnitProblem::keep_gram(const TableMoments& moments) {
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
  Penalty result = penalty_for(size_of_target(target), l1_alpha, ridge);
  result.positive = options_->positive;
  return result;
}

VectorXd UnitProblem::log_power_weights(Index target, double alpha, double q) const {
  const TargetSize size = size_of_target(target);
  const double log_norm = std::log(size.norm) - size.exponent * std::log(2.0);
  const double common = std::log(alpha) + std::log(table().weight_sum()) + (q - 2) * log_norm;
  return VectorXd::NullaryExpr(factors_.size(), [&](Index j) {
    return factors_[j] > 0 ? common + q * (std::log(scaling_.units()[j]) + std::log(factors_[j]))
                           : 0;
  });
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
