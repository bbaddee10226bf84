#pragma once

#include <random>
#include <stdexcept>

#include "snapline/fit.h"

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

struct Problem {
  Problem(Index rows, Index cols, Index targets = 1)
      : x(random_matrix(rows, cols).array() + 2),
        y(x.leftCols(1).replicate(1, targets) + 0.3 * random_matrix(rows, targets, 2)),
        weights(random_matrix(rows, 1, 3).cwiseAbs()) {
    weights[1] = 0;
  }

  [[nodiscard]] Data data() const { return {x, y, weights}; }

  [[nodiscard]] MatrixXd weighted_residuals(const LinearFit& fit) const {
    return weights.asDiagonal() * (y - fit.predict(x));
  }
  [[nodiscard]] MatrixXd gradient(const LinearFit& fit) const {
    return product(x.transpose(), weighted_residuals(fit));
  }

  MatrixXd x;
  MatrixXd y;
  VectorXd weights;
};

template <typename Error, typename Call>
Error thrown_by(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("Nothing was thrown.");
}

}  // namespace snapline::testing
