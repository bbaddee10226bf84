#include "solvers/subset_node.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/householder.h"
#include "kernels/pack.h"
#include "kernels/products.h"
#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// In place of a zero at the foot of a column, this keeps every rotation defined.
constexpr double kLeastFoot = 1e-100;
// Makes dependent candidates invertible. It can change their order, but no bound.
constexpr double kOrderingRidge = 1e-9;

/// Eliminates row and column `pivot` from the others of a symmetric matrix, in its first columns.
void eliminate(MatrixXd& matrix, Index pivot, Index columns) {
  const VectorXd own = matrix.col(pivot);
  const double inverse = 1 / own[pivot];
  for (Index j = 0; j < columns; ++j) matrix.col(j) -= own[j] * inverse * own;
  matrix.col(pivot) = own * inverse;
  matrix.row(pivot).head(columns) = own.head(columns) * inverse;
  matrix(pivot, pivot) = -inverse;
}

/// From the Gram matrix of some columns and, after them, a target. Each column in turn, from the
/// last, is the one whose loss would raise the RSS of those that are left by the most.
Indices order_of_loss(MatrixXd gram, Team& team) {
  const Index count = gram.cols() - 1;
  gram.diagonal().array() += kOrderingRidge;
  for (Index j = 0; j < count; ++j) {
    team.poll();
    eliminate(gram, j, count);
  }
  // The columns now have minus the inverse, and the coefficients below it.
  Indices order = all_indices(count);
  const auto loss = [&](Index j) { return -gram(count, j) * gram(count, j) / gram(j, j); };
  for (Index last = count - 1; last > 0; --last) {
    team.poll();
    Index worst = last;
    double highest = 0;
    for (Index k = 0; k <= last; ++k) {
      if (const double own = loss(order[k]); own > highest)
        std::tie(worst, highest) = std::pair(k, own);
    }
    std::swap(order[worst], order[last]);
    const auto gone = gram.col(order[last]);
    const double inverse = 1 / gone[order[last]];
    for (Index k = 0; k < last; ++k) gram.col(order[k]) -= gone[order[k]] * inverse * gone;
  }
  return order;
}

}  // namespace

void SubsetNode::reserve(Index candidates, Index rows) {
  if (padded(candidates) <= entries_.rows() && rows <= entries_.cols()) return;
  entries_.resize(spread_stride(candidates), rows);
  for (VectorXd* vector : {&target_, &cosines_, &sines_}) vector->resize(rows);
}

void SubsetNode::make_root(const SubsetProblem& problem) {
  constexpr Index kTogether = 64;
  candidates_ = problem.free;
  candidates_.insert(candidates_.end(), problem.forced.begin(), problem.forced.end());
  rows_ = problem.design.rows();
  reserve(size(), rows_);
  target_ = problem.target.head(rows_);
  const Range all{0, size()};
  for (Index k = 0; k < all.pieces(kTogether); ++k) {
    const Range some = all.piece(k, kTogether);
    const MatrixXd columns = problem.design.columns(slice_of(candidates_, some));
    pack(columns.topRows(rows_).transpose(), {}, block().rows(some));
  }

  for (SubsetNode other; size() > size_of(problem.free); std::swap(*this, other))
    other.make_child(*this);
  chosen_.clear();
}

// Rotations gather the parent's last column into the top row, from its foot upwards, and that row
// is then left out. They keep a triangle triangular.
void SubsetNode::make_child(const SubsetNode& parent) {
  const Index height = parent.rows_;
  chosen_ = parent.chosen_;
  chosen_.push_back(parent.candidates_.back());
  candidates_.assign(parent.candidates_.begin(), parent.candidates_.end() - 1);
  rows_ = height - 1;
  order_age_ = parent.order_age_ + 1;
  is_triangular_ = parent.is_triangular_;
  bound_ = parent.bound_;
  reserve(size(), height);

  const auto column = parent.remainder(size());
  double squares = 0;
  double below = 0;
  double carried = 0;
  for (Index t = height - 1; t >= 0; --t) {
    const double entry =
        t == height - 1 && std::abs(column[t]) < kLeastFoot ? kLeastFoot : column[t];
    squares += entry * entry;
    const double length = std::sqrt(squares);
    const double inverse = 1 / length;
    const double cosine = cosines_[t] = entry * inverse;
    const double sine = sines_[t] = std::exchange(below, length) * inverse;
    target_[t] = sine * parent.target_[t] - cosine * carried;
    carried = cosine * parent.target_[t] + sine * carried;
  }

  const Block from = parent.block();
  const Block to = block();
  for (Index first = 0; first < size(); first += kLine) {
    const Index filled = is_triangular_ ? std::min(height, first + kLine) : height;
    for (Index t = filled; t < height; ++t) std::fill_n(to.col(t) + first, kLine, 0.0);
    std::array<Lanes, kLine / kLanes> carry{};
    for (Index t = filled - 1; t >= 0; --t) {
      const Lanes cosine = broadcast(cosines_[t]);
      const Lanes sine = broadcast(sines_[t]);
      SNAPLINE_UNROLL
      for (Index k = 0; k < kLine / kLanes; ++k) {
        const Lanes row = load(from.col(t) + first + k * kLanes);
        store(to.col(t) + first + k * kLanes, multiply_add(sine, row, -(cosine * carry[k])));
        carry[k] = multiply_add(sine, carry[k], cosine * row);
      }
    }
  }
}

void SubsetNode::rule_out_last() {
  candidates_.pop_back();
  ++order_age_;
  if (!is_triangular_) return;
  --rows_;
  bound_ += target_[rows_] * target_[rows_];
}

void SubsetNode::reorder(Team& team) {
  const Index count = size();
  MatrixXd columns(padded(rows_), count + 1);
  pack(block().matrix(count).transpose(), {}, as_block(columns));
  pack(target(), {}, as_block(columns).columns({count, 1}));
  MatrixXd gram = MatrixXd::Zero(count + 1, count + 1);
  add_gram(as_block(columns), gram, {}, team);
  const Indices order = order_of_loss(gram.selfadjointView<Eigen::Upper>(), team);

  const Indices before = candidates_;
  MatrixXd sorted(columns.rows(), columns.cols());
  for (Index k = 0; k < count; ++k) {
    candidates_[k] = before[order[k]];
    sorted.col(k) = columns.col(order[k]);
  }
  sorted.col(count) = columns.col(count);
  MatrixXd& lower = gram.setZero();
  add_to_factor(as_block(sorted), lower, {}, team);

  rows_ = count;
  order_age_ = 0;
  is_triangular_ = true;
  pack(lower.topLeftCorner(count, count), {}, block());
  target_.head(count) = lower.row(count).head(count);
  bound_ += lower(count, count) * lower(count, count);
}

}  // namespace snapline::internal
