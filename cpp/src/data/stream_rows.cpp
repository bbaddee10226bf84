#include "data/stream_rows.h"

#include <algorithm>
#include <cmath>

#include "data/design.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

constexpr Index kFewestRows = 16;
constexpr Index kMostDenseRows = 192;
constexpr int kMaxScalePower = 1000;

Index least_sparse_rows(const SparseMatrix& x) {
  const double entries = 1 + static_cast<double>(x.nonZeros()) / static_cast<double>(x.rows());
  return padded(
      std::max(kFewestRows, static_cast<Index>(static_cast<double>(x.cols()) / entries / 4)));
}

}  // namespace

StreamRows::StreamRows(const Table& table, bool keeps_sparse)
    : table_(&table),
      factors_(1 + table.predictors()),
      is_sparse_(keeps_sparse && table.sparse() != nullptr),
      least_(is_sparse_ ? least_sparse_rows(*table.sparse()) : kFewestRows),
      most_(std::min(std::max(least_, kMostDenseRows), padded(table.rows()))),
      buffer_(is_sparse_ ? 0 : most_, is_sparse_ ? 0 : factors_.size()) {
  if (is_sparse_) sparse_ = *table.sparse();
}

void StreamRows::standardize(const VectorXd& means, const VectorXd& spreads) {
  scale_ = spreads.unaryExpr([](double spread) {
    return spread > 0 ? std::ldexp(1.0, std::min(-std::ilogb(spread), kMaxScalePower)) : 0.0;
  });
  shift_ = means.cwiseProduct(scale_);
  factors_ << (table_->has_intercept() ? 1 : 0), reciprocals(spreads.cwiseProduct(scale_));
}

void StreamRows::load(Range rows, const double* weights) {
  rows_ = rows;
  if (is_sparse_) return;
  block_ = buffer_.block(rows.size, factors_.size());
  block_.vector(0, block_.depth).setOnes();
  table_->pack(rows, {0, scale_.size()}, {scale_.data(), shift_.data()},
               block_.columns({1, scale_.size()}));
  if (table_->is_weighted()) clear_unweighted(weights, block_);
}

template <typename Visit>
void StreamRows::for_each_entry(const Visit& visit) const {
  for (Index i = 0; i < rows_.size; ++i) {
    for (ByRows::InnerIterator entry(sparse_, rows_.first + i); entry; ++entry)
      visit(i, 1 + entry.col(), entry.value() * scale_[entry.col()]);
  }
}

void StreamRows::times(const MatrixXd& coef, const Block& result) const {
  const MatrixXd by_output = (factors_.asDiagonal() * coef).transpose();
  auto out = result.matrix(result.depth);
  out.setZero();
  if (!is_sparse_) {
    add_combinations(block_, strided_const(by_output), result);
    return;
  }
  for (Index k = 0; k < result.cols; ++k) {
    const auto own = by_output.row(k);
    out.col(k).setConstant(own[0] - own.tail(shift_.size()).dot(shift_));
    for_each_entry([&](Index i, Index j, double value) { out(i, k) += value * own[j]; });
  }
}

MatrixXd StreamRows::transpose_times(const Block& vectors) const {
  MatrixXd sums = MatrixXd::Zero(factors_.size(), vectors.cols);
  if (!is_sparse_) add_cross_products(block_, vectors, strided(sums));
  for (Index k = 0; k < vectors.cols && is_sparse_; ++k) {
    sums(0, k) = vectors.vector(k, rows_.size).sum();
    sums.col(k).tail(shift_.size()) = -sums(0, k) * shift_;
    for_each_entry(
        [&](Index i, Index j, double value) { sums(j, k) += value * vectors.col(k)[i]; });
  }
  return factors_.asDiagonal() * sums;
}

VectorXd StreamRows::squares(const double* weights) const {
  const auto of_rows = VectorXd::Map(weights, rows_.size);
  VectorXd sums(factors_.size());
  if (is_sparse_) {
    sums << of_rows.sum(), of_rows.sum() * shift_.cwiseAbs2();
    for_each_entry([&](Index i, Index j, double value) {
      sums[j] += weights[i] * value * (value - 2 * shift_[j - 1]);
    });
  } else {
    for (Index j = 0; j < sums.size(); ++j)
      sums[j] = block_.vector(j, rows_.size).cwiseAbs2().dot(of_rows);
  }
  return sums.cwiseMax(0).cwiseProduct(factors_.cwiseAbs2());
}

void StreamRows::add_gram(const double* weights, MatrixXd& gram, Team& team) {
  const Eigen::ArrayXd roots = Eigen::ArrayXd::Map(weights, block_.depth).sqrt();
  block_.matrix(block_.depth).array().colwise() *= roots;
  internal::add_gram(block_, gram, {}, team);
}

}  // namespace snapline::internal
