// What a ridge penalty does to directions with these squared singular values.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "snapline/eigen.h"

namespace snapline::internal {

constexpr double kLargestAlpha = std::numeric_limits<double>::max();

/// The share of each that is kept, and 1 less that. Squares and alpha may be zero, and one of the
/// two infinite.
inline Eigen::ArrayXd kept_shares(const Eigen::ArrayXd& squares, double alpha) {
  return (squares > 0).select(1 / (1 + alpha / squares), 0);
}
inline Eigen::ArrayXd lost_shares(const Eigen::ArrayXd& squares, double alpha) {
  return (squares > 0).select(1 / (1 + squares / alpha), 1);
}

/// Where a fit passes through a row, its residual and 1 less its leverage both vanish with alpha.
/// These lost shares stop just short of that, which keeps the ratio of the two.
inline Eigen::ArrayXd vanishing_shares(const Eigen::ArrayXd& squares, double alpha) {
  constexpr double kLeast = 1e-30;
  if (squares.size() == 0) return squares;
  return lost_shares(squares,
                     std::max(alpha, kLeast * std::min(squares.minCoeff(), kLargestAlpha)));
}

/// Generalised cross-validation, up to its constant factor: RSS over the square of the residuals'
/// degrees of freedom.
struct Gcv {
  [[nodiscard]] double value(double alpha) const {
    const Eigen::ArrayXd lost = vanishing_shares(squares, alpha);
    return rss(lost) / std::pow(spare + lost.sum(), 2);
  }
  /// Has the sign of the derivative.
  [[nodiscard]] double slope(double alpha) const {
    const Eigen::ArrayXd lost = vanishing_shares(squares, alpha);
    const Eigen::ArrayXd rates = lost * kept_shares(squares, alpha);
    return (explained * lost * rates).sum() * (spare + lost.sum()) - rss(lost) * rates.sum();
  }
  [[nodiscard]] double rss(const Eigen::ArrayXd& lost) const {
    return (spare > 0 ? remainder : 0) + (explained * lost.square()).sum();
  }

  Eigen::ArrayXd squares;
  /// The targets' sum of squares along each direction; and outside them all, where so many degrees
  /// of freedom are left.
  Eigen::ArrayXd explained;
  double remainder;
  double spare;
};

}  // namespace snapline::internal
