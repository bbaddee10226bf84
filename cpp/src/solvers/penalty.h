#pragma once

#include <algorithm>
#include <cmath>

#include "data/scaling.h"
#include "kernels/block.h"
#include "snapline/elastic_net.h"

namespace snapline::internal {

/// alpha sum_j (l1_j |b_j| + l2_j b_j^2 / 2), on columns of at most unit norm, for a loss whose
/// gradient is at most 1. Throughout, "gradient" means the direction of descent: Z' residual.
struct Penalty {
  /// No weight, and no alpha, is above this, so that their products stay in range.
  static constexpr double kHuge = 1e140;

  VectorXd l1;
  VectorXd l2;
  /// Whether negative coefficients are ruled out.
  bool positive = false;

  /// The penalty of some columns, with alpha multiplied in.
  [[nodiscard]] Penalty on(const Indices& columns, double alpha) const {
    // Any threshold above the largest gradient keeps a column out.
    return {(alpha * l1(at(columns))).cwiseMin(2), alpha * l2(at(columns)), positive};
  }

  [[nodiscard]] bool has_l2() const { return !l2.isZero(0); }
  /// Whether the objective has no kink where this coefficient crosses zero.
  [[nodiscard]] bool is_smooth(Index j) const { return l1[j] == 0 && !positive; }
  /// The part of a gradient that can draw a coefficient away from zero.
  [[nodiscard]] double pull(double gradient) const {
    return positive ? gradient : std::abs(gradient);
  }
  template <typename Gradients>
  [[nodiscard]] auto pulls(const Eigen::ArrayBase<Gradients>& gradients) const {
    return gradients.max((positive ? 1.0 : -1.0) * gradients);
  }
  /// The minimiser of b^2 / 2 - value b + l1_j |b|.
  [[nodiscard]] double shrink(Index j, double value) const {
    return positive ? std::max(value - l1[j], 0.0) : soft_threshold(value, l1[j]);
  }
  [[nodiscard]] double value(const VectorXd& coef) const {
    return l1.dot(coef.cwiseAbs()) + l2.dot(coef.cwiseAbs2()) / 2;
  }
};

/// The rounding error of a gradient that comes from terms of this size.
inline double gradient_rounding(double size) { return 16 * kEpsilon * size; }

inline Indices support_of(const Eigen::Ref<const VectorXd>& coef) {
  Indices support;
  for (Index j = 0; j < coef.size(); ++j) {
    if (coef[j] != 0) support.push_back(j);
  }
  return support;
}

/// Rearranges the rows of a matrix or vector as `Regression::rearrange` does its slots, with zeros
/// for those that are added.
template <typename Matrix>
void rearrange_rows(Matrix& matrix, const Indices& kept, Index added) {
  Matrix result = Matrix::Zero(size_of(kept) + added, matrix.cols());
  for (Index k = 0; k < matrix.cols(); ++k) {
    for (Index i = 0; i < size_of(kept); ++i) result(i, k) = matrix(kept[i], k);
  }
  matrix = std::move(result);
}

}  // namespace snapline::internal
