#include "models/unit_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "data/design.h"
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

void require_penalty_factor(const std::optional<VectorXd>& penalty_factor, const Table& table) {
  if (!penalty_factor) return;
  const VectorXd& factors = *penalty_factor;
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

void require_l1_ratios(const std::vector<double>& l1_ratios) {
  if (l1_ratios.empty()) throw InvalidInput("l1_ratio", "has no values.");
  for (const double l1_ratio : l1_ratios) require_l1_ratio(l1_ratio);
}

void UnitColumns::choose_factors(const RidgePenalty& ridge) {
  constexpr double kMaxCurvature = 1e100;
  VectorXd l2 = ridge.packed(scaling_) / kMaxCurvature;
  if (*penalty_factor_) l2.array() *= (*penalty_factor_)->array();
  factors_ = reciprocals((scaling_.norm().head(l2.size()).cwiseAbs2() + l2).cwiseSqrt());
}

Penalty UnitColumns::penalty_for(TargetSize target, double l1_alpha,
                                 const RidgePenalty& ridge) const {
  const Index p = factors_.size();
  // The power of two is kept apart, since the product may be out of range until the end.
  int exponent = 0;
  const double fraction = std::frexp(l1_alpha, &exponent) * table().weight_sum() / target.norm;
  exponent += target.exponent;
  const double plain = std::ldexp(fraction, exponent);
  const double root = ridge.root();

  Penalty result{VectorXd(p), VectorXd(p)};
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

double UnitColumns::natural_alpha_for(TargetSize target) const {
  double least = std::numeric_limits<double>::infinity();
  for (Index j = 0; j < factors_.size(); ++j) {
    const double weight = penalty_factor(j) * scaling_.units()[j] * factors_[j];
    if (weight > 0) least = std::min(least, weight);
  }
  if (std::isinf(least)) return 1;
  int exponent = 0;
  const double fraction = target.norm / table().weight_sum() / std::frexp(least, &exponent);
  const double alpha = std::ldexp(fraction, -exponent - target.exponent);
  return std::clamp(alpha, std::numeric_limits<double>::min(), std::numeric_limits<double>::max());
}

}  // namespace snapline::internal
