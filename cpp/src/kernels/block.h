#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "snapline/eigen.h"

namespace snapline::internal {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

/// The indices from `first` up to, and without, `first + size`.
struct Range {
  Index first = 0;
  Index size = 0;

  [[nodiscard]] Index end() const { return first + size; }

  /// How many pieces of at most `length` it takes to cover this range, and one of them.
  [[nodiscard]] Index pieces(Index length) const { return divide_up(size, length); }
  [[nodiscard]] Range piece(Index index, Index length) const {
    const Index start = std::min(index * length, size);
    return {first + start, std::min(length, size - start)};
  }
};

using Indices = std::vector<Index>;

template <typename Value>
Index size_of(const std::vector<Value>& values) {
  return static_cast<Index>(values.size());
}

/// For indexing Eigen's objects, which would copy a std::vector each time.
inline Eigen::Map<const Eigen::ArrayX<Index>> at(const Indices& indices) {
  return {indices.data(), size_of(indices)};
}

inline Indices slice_of(const Indices& indices, Range range) {
  return {indices.begin() + range.first, indices.begin() + range.end()};
}

inline Indices all_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// The indices below `count` that are not among `some`, ascending.
inline Indices all_but(const Indices& some, Index count) {
  std::vector<bool> is_listed(count);
  for (const Index index : some) is_listed[index] = true;
  Indices others;
  for (Index index = 0; index < count; ++index) {
    if (!is_listed[index]) others.push_back(index);
  }
  return others;
}

/// Doubles in a cache line, which is also the widest vector.
constexpr Index kLine = 8;

constexpr Index padded(Index rows) { return divide_up(rows, kLine) * kLine; }

/// A column length for `rows` rows. An odd number of lines spreads the columns over all the sets
/// of a cache.
constexpr Index spread_stride(Index rows) { return (divide_up(rows, kLine) | 1) * kLine; }

/// Packed columns, on which the kernels run vectors down the rows. Does not own its memory.
struct Block {
  double* data = nullptr;
  Index stride = 0;
  /// The number of rows, filled up with zeros to a multiple of kLine.
  Index depth = 0;
  Index cols = 0;

  [[nodiscard]] double* col(Index j) const { return data + j * stride; }
  [[nodiscard]] Block columns(Range range) const {
    return {col(range.first), stride, depth, range.size};
  }
  /// The range starts at a multiple of kLine.
  [[nodiscard]] Block rows(Range range) const {
    return {data + range.first, stride, padded(range.size), cols};
  }
  /// The first `rows` entries of column j.
  [[nodiscard]] Eigen::Map<VectorXd> vector(Index j, Index rows) const { return {col(j), rows}; }
  /// The first `rows` entries of every column.
  [[nodiscard]] Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>> matrix(Index rows) const {
    return {data, rows, cols, Eigen::OuterStride<>(stride)};
  }
};

/// The columns of a matrix whose number of rows is a multiple of kLine. A block has no constant
/// form: each kernel says which of its arguments it writes.
template <typename Derived>
Block as_block(const Eigen::PlainObjectBase<Derived>& matrix) {
  auto* data = const_cast<double*>(matrix.data());  // NOLINT(*-const-cast)
  return {data, matrix.rows(), matrix.rows(), matrix.cols()};
}

/// Uninitialised memory for blocks of up to `rows` x `cols`.
class BlockBuffer {
 public:
  BlockBuffer(Index rows, Index cols) : storage_(spread_stride(rows), cols) {}

  Block block(Index rows, Index cols) {
    return {storage_.data(), storage_.rows(), padded(rows), cols};
  }

 private:
  MatrixXd storage_;
};

}  // namespace snapline::internal
