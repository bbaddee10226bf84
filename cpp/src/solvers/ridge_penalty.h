#pragma once

#include <cmath>

#include "data/scaling.h"

namespace snapline::internal {

/// The weight of |coef|^2 beside a table's RSS. Its power of two is kept apart, since with the
/// table's scaled weights the product may be out of range until a column's scale joins it.
class RidgePenalty {
 public:
  /// No penalty.
  RidgePenalty() = default;

  /// For RSS + alpha |coef|^2.
  static RidgePenalty on_sum(double alpha, const Table& table) {
    return {alpha, 1, table.weight_exponent()};
  }
  /// For RSS / (sum of the weights) + alpha |coef|^2.
  static RidgePenalty on_mean(double alpha, const Table& table) {
    return {alpha, table.weight_sum(), 0};
  }

  [[nodiscard]] RidgePenalty doubled() const { return {fraction_, 2, exponent_}; }

  [[nodiscard]] bool is_zero() const { return fraction_ == 0; }

  /// Its square root, for the user's columns.
  [[nodiscard]] double root() const {
    if (is_zero()) return 0;
    const int half = exponent_ / 2;
    return std::ldexp(std::sqrt(std::ldexp(fraction_, exponent_ - 2 * half)), half);
  }

  /// Its weight on each packed coefficient.
  [[nodiscard]] VectorXd packed(const Scaling& scaling) const {
    VectorXd weights = VectorXd::Zero(scaling.table().predictors());
    if (is_zero()) return weights;
    if (scaling.is_standardized()) {
      return (root() * scaling.units().head(weights.size())).cwiseAbs2();
    }
    const double plain = std::ldexp(fraction_, exponent_);
    for (Index j = 0; j < weights.size(); ++j) {
      const int exponent = scaling.exponent(j);
      weights[j] = exponent == 0 ? plain : std::ldexp(fraction_, exponent_ + 2 * exponent);
    }
    return weights;
  }

 private:
  RidgePenalty(double alpha, double factor, int exponent)
      : fraction_(std::frexp(alpha, &exponent_) * factor) {
    exponent_ += exponent;
  }

  int exponent_ = 0;
  double fraction_ = 0;
};

}  // namespace snapline::internal
