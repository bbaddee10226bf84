#include "solvers/pivoted_qr.h"

#include <Eigen/Householder>
#include <cmath>
#include <utility>

#include "data/blocks.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

/// Calls body(j) for each j of a range, each of which reads and writes a column of `rows`.
template <typename Body>
void for_each_column(Range columns, Index rows, Team& team, const Body& body) {
  constexpr Index kTogether = 32;
  const double work = kPackWork * static_cast<double>(rows * columns.size);
  team.parallel_for(columns.pieces(kTogether), work, [&](Index task) {
    const Range piece = columns.piece(task, kTogether);
    for (Index j = piece.first; j < piece.end(); ++j) body(j);
  });
  team.poll();
}

}  // namespace

double ColumnFacts::tolerance(Index j, const Index* basic,
                              const Eigen::Ref<const VectorXd>& coef) const {
  double bound = noise[j];
  for (Index k = 0; k < coef.size(); ++k) bound += noise[basic[k]] * std::abs(coef[k]);
  return bound;
}

PivotedQr::PivotedQr(MatrixXd columns, Indices labels, const ColumnFacts& facts, Team& team)
    : packed_(std::move(columns)), weights_(packed_.cols()), labels_(std::move(labels)) {
  const Index rows = packed_.rows();
  VectorXd remainders = packed_.colwise().norm();
  const auto swap = [&](Index a, Index b) {
    packed_.col(a).swap(packed_.col(b));
    std::swap(remainders[a], remainders[b]);
    std::swap(labels_[a], labels_[b]);
  };
  const auto priority = [&](Index j) { return remainders[j] * facts.size[labels_[j]]; };

  Index rank = 0;
  for (Index live = packed_.cols(); rank < std::min(live, facts.max_rank);) {
    Index best = rank;
    for (Index j = rank + 1; j < live; ++j) {
      if (priority(j) > priority(best)) best = j;
    }
    VectorXd coef = packed_.col(best).head(rank);
    solve_upper(packed_.topLeftCorner(rank, rank), coef);
    if (remainders[best] <= facts.tolerance(labels_[best], labels_.data(), coef)) {
      swap(best, --live);
      continue;
    }

    swap(best, rank);
    double diagonal = 0;
    packed_.col(rank).tail(rows - rank).makeHouseholderInPlace(weights_[rank], diagonal);
    packed_(rank, rank) = diagonal;
    for_each_column({rank + 1, live - rank - 1}, rows, team, [&](Index j) {
      reflect(rank, packed_.col(j));
      remainders[j] = packed_.col(j).tail(rows - rank - 1).norm();
    });
    ++rank;
  }
  labels_.resize(rank);
}

void PivotedQr::reflect(Index k, Eigen::Ref<VectorXd> column) const {
  const auto vector = packed_.col(k).tail(packed_.rows() - k - 1);
  auto below = column.tail(vector.size());
  const double amount = weights_[k] * (column[k] + vector.dot(below));
  column[k] -= amount;
  below -= amount * vector;
}

MatrixXd PivotedQr::upper() const {
  const auto rank = static_cast<Index>(labels_.size());
  return packed_.topLeftCorner(rank, rank).triangularView<Eigen::Upper>();
}

MatrixXd PivotedQr::project(MatrixXd columns, Team& team) const {
  const Index rank = size_of(labels_);
  for_each_column({0, columns.cols()}, columns.rows() * rank, team, [&](Index j) {
    for (Index k = 0; k < rank; ++k) reflect(k, columns.col(j));
  });
  return columns.topRows(rank);
}

MatrixXd PivotedQr::orthonormal(Team& team) const {
  const auto rank = static_cast<Index>(labels_.size());
  MatrixXd result = MatrixXd::Identity(packed_.rows(), rank);
  for (Index k = rank - 1; k >= 0; --k) {
    for_each_column({k, rank - k}, result.rows(), team,
                    [&](Index j) { reflect(k, result.col(j)); });
  }
  return result;
}

}  // namespace snapline::internal
