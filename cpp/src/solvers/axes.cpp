#include "solvers/axes.h"

#include <Eigen/Jacobi>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "data/design.h"
#include "data/reduce.h"
#include "kernels/multiply.h"
#include "solvers/eigensystem.h"
#include "solvers/pivoted_qr.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

/// One-sided Jacobi: rotates pairs of columns until their first `length` entries are orthogonal.
class Orthogonaliser {
 public:
  Orthogonaliser(MatrixXd& columns, Index length)
      : columns_(&columns),
        length_(length),
        tolerance_(kEpsilon * std::max(4.0, std::sqrt(length))) {}

  /// Returns the squared norms.
  VectorXd run(Team& team) {
    constexpr int kMaxSweeps = 40;
    for (int sweep = 0;; ++sweep) {
      squares_ = columns_->topRows(length_).colwise().squaredNorm();
      if (sweep == kMaxSweeps || !rotate_all(team)) return squares_;
    }
  }

 private:
  /// The pairs of groups whose numbers have the same sum share no column.
  bool rotate_all(Team& team) {
    constexpr Index kGroup = 16;
    const Range all{0, columns_->cols()};
    const Index groups = all.pieces(kGroup);
    std::atomic<bool> rotated = false;
    for (Index sum = 0; sum <= 2 * (groups - 1); ++sum) {
      const Index first = std::max<Index>(0, sum - groups + 1);
      const Index pairs = sum / 2 - first + 1;
      const auto work = static_cast<double>(8 * pairs * kGroup * kGroup * columns_->rows());
      team.parallel_for(pairs, work, [&](Index pair) {
        const Range left = all.piece(first + pair, kGroup);
        const Range right = all.piece(sum - first - pair, kGroup);
        bool any = false;
        for (Index i = left.first; i < left.end(); ++i) {
          for (Index j = std::max(i + 1, right.first); j < right.end(); ++j) any |= rotate(i, j);
        }
        if (any) rotated = true;
      });
      team.poll();
    }
    return rotated;
  }

  // The usual test, of the cosine, would stop while the long column's entry in the short one's
  // vector had no digits, and with it that column's coefficient.
  bool rotate(Index i, Index j) {
    const auto a = columns_->col(i).head(length_);
    const auto b = columns_->col(j).head(length_);
    const double overlap = a.dot(b);
    const double size = std::abs(overlap) / tolerance_;
    if (size <= std::min(squares_[i], squares_[j])) return false;
    if (size <= std::sqrt(squares_[i]) * std::sqrt(squares_[j]) &&
        size <= a.cwiseProduct(b).cwiseAbs().sum()) {
      return false;
    }
    const double half_gap = (squares_[j] - squares_[i]) / 2;
    const double tangent =
        overlap / (half_gap + std::copysign(std::hypot(half_gap, overlap), half_gap));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    columns_->applyOnTheRight(i, j, Eigen::JacobiRotation<double>(cosine, cosine * tangent));
    squares_[i] = std::abs(squares_[i] - tangent * overlap);
    squares_[j] = std::abs(squares_[j] + tangent * overlap);
    return true;
  }

  MatrixXd* columns_;
  Index length_;
  double tolerance_;
  VectorXd squares_;
};

// After QR with pivoting, the rows are nearly orthogonal and differ mostly in length, to which
// Jacobi's errors are blind (Demmel and Veselic 1992; Drmac and Veselic 2008).
Axes axes_by_jacobi(const MatrixXd& factor, const MatrixXd& vectors, Team& team) {
  const Index p = factor.cols();
  const ColumnFacts facts{factor.colwise().norm(), VectorXd::Zero(p), factor.rows()};
  const PivotedQr pivoted(factor * reciprocals(facts.size).asDiagonal(), all_indices(p), facts,
                          team);
  const Index rank = size_of(pivoted.basic());
  MatrixXd rows = MatrixXd::Zero(padded(p + vectors.cols()), rank);
  rows.topRows(p) = pivoted.project(factor, team).transpose();
  rows.middleRows(p, vectors.cols()) = pivoted.project(vectors, team).transpose();
  for (Index k = 0; k < rank; ++k) rows.row(pivoted.basic()[k]).tail(rank - k - 1).setZero();

  const VectorXd norms = Orthogonaliser(rows, p).run(team).cwiseSqrt();
  const Indices order = descending_order(norms);
  const Index count = (norms.array() > 0).count();
  Axes axes{VectorXd(count), MatrixXd(p, count), MatrixXd(count, vectors.cols()), false};
  for (Index k = 0; k < count; ++k) {
    axes.values[k] = norms[order[k]];
    axes.right.col(k) = rows.col(order[k]).head(p) / axes.values[k];
    axes.projections.row(k) = rows.col(order[k]).segment(p, vectors.cols());
  }
  return axes;
}

}  // namespace

Index count_accurate(const VectorXd& eigenvalues) {
  if (eigenvalues.size() == 0) return 0;
  return (eigenvalues.array() > 4 * kEpsilon / kMaxGramError * eigenvalues[0]).count();
}

std::optional<Axes> axes_by_eigensolver(const MatrixXd& gram, Index count, Team& team) {
  const Eigensystem system(gram, team);
  if (count_accurate(system.values()) < count) return std::nullopt;
  return Axes{system.values().head(count).cwiseSqrt(), system.vectors(count, team)};
}

Axes axes_of_factor(const MatrixXd& factor, const MatrixXd& vectors, Team& team) {
  if (factor.rows() == 0) return {{}, MatrixXd(factor.cols(), 0), vectors};
  std::optional<Axes> axes =
      axes_by_eigensolver(reduce(factor, Form::kGram, team), factor.rows(), team);
  if (!axes) return axes_by_jacobi(factor, vectors, team);
  const MatrixXd products = product(factor.transpose(), vectors, team);
  axes->projections =
      axes->values.cwiseInverse().asDiagonal() * product(axes->right.transpose(), products, team);
  return std::move(*axes);
}

// Cholesky, with the longest remainder as each pivot, so that no short column takes on the noise
// of a long one.
MatrixXd factor_of_gram(const MatrixXd& gram, Team& team) {
  const Index p = gram.cols();
  const VectorXd noise = kEpsilon * (16 + static_cast<double>(p) / 4) * gram.diagonal();
  VectorXd remainders = gram.diagonal();
  MatrixXd lower(p, p);
  Index rank = 0;
  for (Index pivot = 0; rank < p; ++rank) {
    remainders = (remainders.array() > noise.array()).select(remainders, 0);
    if (!(remainders.maxCoeff(&pivot) > 0)) break;
    auto column = lower.col(rank);
    column << gram.col(pivot).head(pivot), gram.row(pivot).tail(p - pivot).transpose();
    const VectorXd earlier = -lower.row(pivot).head(rank);
    if (rank > 0) add_product(lower.leftCols(rank), earlier, column, team);
    column = (remainders.array() > 0).select(column / std::sqrt(remainders[pivot]), 0);
    remainders -= column.cwiseAbs2();
    remainders[pivot] = 0;
    team.poll();
  }
  return lower.leftCols(rank).transpose();
}

}  // namespace snapline::internal
