// What a ridge penalty does to directions with these squared singular values.
#pragma once

#include <algorithm>

#include "snapline/eigen.h"

namespace snapline::internal {

/// The share of each that is kept, and 1 less that. Alpha may be zero or infinite.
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
  return lost_shares(squares, std::max(alpha, kLeast * squares.minCoeff()));
}

}  // namespace snapline::internal
