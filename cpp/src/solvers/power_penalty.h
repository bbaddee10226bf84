#pragma once

#include "snapline/eigen.h"

namespace snapline::internal {

/// sum_j w_j |b_j|^q, for a q above 0 other than 1. The weights are held as logarithms, since a
/// power of a column's units soon leaves the range of a double.
class PowerPenalty {
 public:
  PowerPenalty(double q, VectorXd log_weights);

  [[nodiscard]] bool is_convex() const { return q_ > 1; }
  /// For q < 1: the largest pulls that leave each coefficient at zero, at a curvature of 1.
  [[nodiscard]] const VectorXd& thresholds() const { return thresholds_; }

  /// The global minimiser of b^2 / 2 - pull b + w_j |b|^q. A `guess` near it saves time.
  [[nodiscard]] double shrink(Index j, double pull, double guess = 0) const;
  /// This penalty times e to one power, or to one for each term.
  template <typename Powers>
  [[nodiscard]] PowerPenalty scaled(const Powers& powers) const {
    return {q_, log_weights_.array() + powers};
  }
  /// For q > 1: the logarithm of each term's curvature, if all coefficients had this size.
  [[nodiscard]] Eigen::ArrayXd log_curvatures(double size) const;

  /// One term, and for b other than 0, its first two derivatives.
  [[nodiscard]] double value(Index j, double b) const;
  [[nodiscard]] double slope(Index j, double b) const { return q_ * value(j, b) / b; }
  [[nodiscard]] double curvature(Index j, double b) const;
  /// value(b + step) - value(b), without cancellation.
  [[nodiscard]] double rise(Index j, double b, double step) const;

 private:
  double q_;
  double log_q_;
  VectorXd log_weights_;
  VectorXd thresholds_;
};

}  // namespace snapline::internal
