#include "solvers/triangle.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "kernels/cholesky.h"

namespace snapline::internal {
namespace {

// Up to this size, plain loops beat the set-up of Eigen's blocked solves.
constexpr Index kSmall = 12;

/// square * right, a column at a time, which keeps Eigen's matrix product out of this file.
template <typename Square>
MatrixXd times(const Square& square, const MatrixXd& right) {
  MatrixXd result(right.rows(), right.cols());
  for (Index k = 0; k < right.cols(); ++k) result.col(k).noalias() = square * right.col(k);
  return result;
}

}  // namespace

void solve_upper(const ConstMatrixRef& upper, Eigen::Ref<MatrixXd> right) {
  const auto triangle = upper.triangularView<Eigen::Upper>();
  if (right.cols() > 1) {
    triangle.solveInPlace(right);
  } else if (upper.cols() > kSmall) {
    triangle.solveInPlace(right.col(0));
  } else {
    for (Index j = upper.cols() - 1; j >= 0; --j) {
      const double value = right(j, 0) *= 1 / upper(j, j);
      for (Index i = 0; i < j; ++i) right(i, 0) -= upper(i, j) * value;
    }
  }
}

void solve_upper_transposed(const ConstMatrixRef& upper, Eigen::Ref<MatrixXd> right) {
  for (Index k = 0; k < right.cols(); ++k) {
    if (upper.cols() > kSmall) {
      upper.transpose().triangularView<Eigen::Lower>().solveInPlace(right.col(k));
      continue;
    }
    for (Index j = 0; j < upper.cols(); ++j) {
      double value = right(j, k);
      for (Index i = 0; i < j; ++i) value -= upper(i, j) * right(i, k);
      right(j, k) = value * (1 / upper(j, j));
    }
  }
}

VectorXd fixed_probe(Index size) {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): results must repeat
  random.discard(2);
  VectorXd probe(size);
  for (double& entry : probe) {
    entry = static_cast<double>(random()) / static_cast<double>(std::minstd_rand::modulus) - 0.5;
  }
  return probe;
}

Triangle::Triangle(MatrixXd upper)
    : upper_(std::move(upper)), norms_(upper_.colwise().norm()), smallest_(estimate_smallest()) {}

Triangle::Triangle(MatrixXd upper, VectorXd norms)
    : upper_(std::move(upper)), norms_(std::move(norms)), smallest_(estimate_smallest()) {}

std::optional<Triangle> Triangle::of_gram(MatrixXd gram, Team& team) {
  for (double& diagonal : gram.diagonal()) {
    if (diagonal == 0) diagonal = 1;
  }
  VectorXd norms = gram.diagonal().cwiseSqrt();
  if (!cholesky_in_place(gram, team)) return std::nullopt;
  gram.triangularView<Eigen::StrictlyLower>().setZero();
  return Triangle(std::move(gram), std::move(norms));
}

// Two rounds of inverse iteration. No singular value is above the smallest diagonal entry.
double Triangle::estimate_smallest() const {
  if (size() == 0) return 1;
  if (upper_.diagonal().cwiseAbs().minCoeff() == 0 || norms_.minCoeff() == 0) return 0;

  VectorXd vector = fixed_probe(size());
  double before = 0;
  for (int round = 0; round < 2; ++round) {
    vector.array() *= norms_.array();
    solve_upper_transposed(upper_, vector);
    before = vector.squaredNorm();
    solve_upper(upper_, vector);
    vector.array() *= norms_.array();
  }
  const double estimate = std::sqrt(before / vector.squaredNorm());
  if (!(estimate > 0)) return 0;
  return std::min(estimate, upper_.diagonal().cwiseAbs().cwiseQuotient(norms_).minCoeff());
}

void Triangle::use_svd() {
  if (size() > 0) svd_ = spectrum_by_svd(upper_ * norms_.cwiseInverse().asDiagonal());
}

MatrixXd Triangle::inverse(Team& team) const {
  MatrixXd lower = MatrixXd::Identity(padded(size()), size());
  const Block upper = as_block(upper_);
  substitute_forward({upper.data, upper.stride}, size(), as_block(lower), team);
  return lower.topRows(size()).transpose();
}

MatrixXd Triangle::solve(MatrixXd right) const {
  if (!svd_) {
    solve_upper(upper_, right);
    return right;
  }
  right = svd_->values.cwiseInverse().asDiagonal() * times(svd_->left.transpose(), right);
  return norms_.cwiseInverse().asDiagonal() * times(svd_->right, right);
}

MatrixXd Triangle::solve_transposed(MatrixXd right) const {
  if (!svd_) {
    solve_upper_transposed(upper_, right);
    return right;
  }
  right = times(svd_->right.transpose(), norms_.cwiseInverse().asDiagonal() * right);
  return times(svd_->left, svd_->values.cwiseInverse().asDiagonal() * right);
}

}  // namespace snapline::internal
