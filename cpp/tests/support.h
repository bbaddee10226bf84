#pragma once

#include <random>

#include "snapline/eigen.h"

namespace snapline::testing {

inline MatrixXd random_matrix(Index rows, Index cols, unsigned seed = 1) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  return MatrixXd::NullaryExpr(rows, cols, [&] { return normal(engine); });
}

/// By the textbook loop, which shares nothing with the kernels and compiles at once.
inline MatrixXd product(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

inline MatrixXd gram_of(const MatrixXd& a) { return product(a.transpose(), a); }

inline MatrixXd upper_of(const MatrixXd& a) { return a.triangularView<Eigen::Upper>(); }

inline double relative_error(const MatrixXd& found, const MatrixXd& expected) {
  return (found - expected).norm() / expected.norm();
}

}  // namespace snapline::testing
