#include "solvers/updated_factor.h"

#include <cmath>
#include <vector>

#include "kernels/cholesky.h"
#include "kernels/pack.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

// Columns that are rotated together, as the lanes of each row.
constexpr Index kRotated = 16;
using RotatedRow = Eigen::Array<double, kRotated, 1>;
using RotatedRows = Eigen::Array<double, kRotated, Eigen::Dynamic>;

/// Mixes a row with the one below it.
struct Rotation {
  Index row;
  double cosine;
  double sine;

  void apply(RotatedRows& rows) const {
    const RotatedRow top = rows.col(row);
    const RotatedRow bottom = rows.col(row + 1);
    rows.col(row) = cosine * top + sine * bottom;
    rows.col(row + 1) = cosine * bottom - sine * top;
  }
};

}  // namespace

VectorXd UpdatedFactor::solve(VectorXd right) const {
  solve_upper(upper_.topLeftCorner(size_, size_), right);
  return right;
}

VectorXd UpdatedFactor::solve_transposed(VectorXd right) const {
  Index first = 0;
  while (first < size_ && right[first] == 0) ++first;
  const Index count = size_ - first;
  solve_upper_transposed(upper_.block(first, first, count, count), right.tail(count));
  return right;
}

void UpdatedFactor::factor_in_place(Index count, double min_share, Team& team) {
  const VectorXd squares = upper_.diagonal().head(count);
  size_ = 0;
  if (!cholesky_in_place(strided(upper_), count, team)) return;
  while (size_ < count && std::pow(upper_(size_, size_), 2) > min_share * squares[size_]) ++size_;
}

void UpdatedFactor::append(const VectorXd& above, double diagonal) {
  upper_.col(size_).head(size_) = above;
  upper_(size_, size_) = diagonal;
  ++size_;
}

Indices UpdatedFactor::append(const Block& above, MatrixXd corner, double min_share, Team& team) {
  const VectorXd squares = corner.diagonal();
  const Index present = size_;
  substitute_forward(strided(upper_), present, above, team);
  add_cross_products(above, above, strided(corner), -1);

  Indices taken;
  for (Index k = 0; k < above.cols; ++k) {
    auto column = upper_.col(size_);
    double remainder = corner(k, k);
    for (Index i = 0; i < size_of(taken); ++i) {
      const auto earlier = upper_.col(present + i).segment(present, i + 1);
      const double known = earlier.head(i).dot(column.segment(present, i));
      column[present + i] = (corner(taken[i], k) - known) / earlier[i];
      remainder -= std::pow(column[present + i], 2);
    }
    if (!(remainder > min_share * squares[k])) continue;
    column.head(present) = above.vector(k, present);
    column[size_++] = std::sqrt(remainder);
    taken.push_back(k);
  }
  return taken;
}

// Each later column moves left and then reaches some rows too low, which rotations undo. Rows count
// from the first position here.
void UpdatedFactor::remove(const Indices& positions) {
  const Index top = positions.front();
  Indices sources;
  for (Index j = top, next = 0; j < size_; ++j) {
    if (next < size_of(positions) && positions[next] == j) {
      ++next;
    } else {
      sources.push_back(j);
    }
  }
  RotatedRows rows(kRotated, size_ - top);
  size_ -= size_of(positions);

  std::vector<Rotation> rotations;
  const Range moved{0, size_of(sources)};
  for (Index g = 0; g < moved.pieces(kRotated); ++g) {
    const Range group = moved.piece(g, kRotated);
    const Index height = sources[group.end() - 1] + 1 - top;
    for (Index k = group.first; k < group.end(); ++k) {
      const Index length = sources[k] + 1;
      upper_.col(top + k).head(length) = upper_.col(sources[k]).head(length);
      upper_.col(top + k).segment(length, top + height - length).setZero();
    }
    const auto columns = upper_.block(top, top + group.first, height, group.size);
    pack(columns.transpose(), {}, {rows.data(), kRotated, kRotated, height});

    for (const Rotation& rotation : rotations) rotation.apply(rows);
    for (Index k = group.first; k < group.end(); ++k) {
      for (Index row = sources[k] - top - 1; row >= k; --row) {
        const double upper = rows(k - group.first, row);
        const double lower = rows(k - group.first, row + 1);
        const double length = std::sqrt(upper * upper + lower * lower);
        rotations.push_back({row, upper / length, lower / length});
        rotations.back().apply(rows);
      }
    }
    pack(rows.topLeftCorner(group.size, group.end()).transpose(), {},
         {&upper_(top, top + group.first), upper_.rows(), padded(group.end()), group.size});
  }
}

}  // namespace snapline::internal
