// Reading the caller's sparse matrix, whose index arrays may hold anything.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/block.h"
#include "kernels/pack.h"
#include "kernels/team.h"
#include "snapline/data.h"

namespace snapline::internal {

/// Up to this many columns, the cross products of a sparse X are formed as a dense matrix.
constexpr Index kMaxSparseMoments = 2000;

/// The stored entries of a sparse matrix, checked as they are read.
class StoredEntries {
 public:
  explicit StoredEntries(const SparseView& matrix);

  /// The number of rows, or columns, that are compressed, and of entries in all of them.
  [[nodiscard]] Index lines() const { return size_of(starts_) - 1; }
  [[nodiscard]] Index size() const { return starts_.back() - starts_.front(); }

  /// Calls visit(line, index, value) for the entries of some lines, in the order of storage.
  template <typename Visit>
  void for_each(Range some_lines, Team& team, const Visit& visit) const {
    const Index first = starts_[some_lines.first];
    const Range all{first, starts_[some_lines.end()] - first};
    Chunk indices;
    Chunk values;
    Index line = some_lines.first;
    for (Index c = 0; c < all.pieces(kChunk); ++c) {
      const Range chunk = all.piece(c, kChunk);
      read(chunk, indices, values, team);
      for (Index k = 0; k < chunk.size;) {
        while (starts_[line + 1] <= chunk.first + k) ++line;
        const Index stop = std::min(chunk.size, starts_[line + 1] - chunk.first);
        for (; k < stop; ++k) visit(line, static_cast<Index>(indices[k]), values[k]);
      }
    }
  }

 private:
  static constexpr Index kChunk = 1024;
  using Chunk = std::array<double, kChunk>;

  void read(Range chunk, Chunk& indices, Chunk& values, Team& team) const;

  const SparseView* matrix_;
  Indices starts_;
};

/// Copies a matrix, with sorted indices and neither duplicates nor zeros. Throws `InvalidInput` if
/// it is malformed, too large or not finite.
void copy_by_columns(const SparseView& source, SparseMatrix& copy, Team& team);

/// A copy of some columns, in that order.
template <typename Scalar>
void copy_columns(const SparseMatrix& source, const Indices& columns,
                  Eigen::SparseMatrix<Scalar>& copy) {
  const int* from = source.outerIndexPtr();
  copy.resize(source.rows(), size_of(columns));
  int* to = copy.outerIndexPtr();
  for (Index k = 0; k < copy.cols(); ++k)
    to[k + 1] = to[k] + from[columns[k] + 1] - from[columns[k]];
  copy.resizeNonZeros(to[copy.cols()]);
  for (Index k = 0; k < copy.cols(); ++k) {
    const int count = to[k + 1] - to[k];
    std::copy_n(source.innerIndexPtr() + from[columns[k]], count, copy.innerIndexPtr() + to[k]);
    std::copy_n(source.valuePtr() + from[columns[k]], count, copy.valuePtr() + to[k]);
  }
}

/// Throws unless so many entries can be stored.
void require_storable(Index entries);

/// `pack`, for some rows and columns of such a copy.
void pack(const SparseMatrix& source, Range rows, Range cols, const Transform& transform,
          const Block& target);

}  // namespace snapline::internal
