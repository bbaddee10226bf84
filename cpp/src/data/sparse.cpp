#include "data/sparse.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "data/checks.h"

namespace snapline::internal {
namespace {

using Position = SparseMatrix::StorageIndex;
constexpr Index kMaxPosition = std::numeric_limits<Position>::max();

[[noreturn]] void refuse_malformed(const std::string& fault) {
  throw InvalidInput("X", "is a malformed sparse matrix: " + fault + ".");
}

void require_positions(const MatrixView& positions) {
  const ScalarType type = positions.type;
  if (type == ScalarType::kFloat16 || type == ScalarType::kFloat32 ||
      type == ScalarType::kFloat64) {
    refuse_malformed("its indices and pointers must be integers");
  }
}

/// A counting sort by index, which leaves the lines of each index ascending.
void copy_transposed(const StoredEntries& entries, SparseMatrix& copy, Team& team) {
  Position* starts = copy.outerIndexPtr();
  const Range all{0, entries.lines()};
  entries.for_each(all, team, [&](Index, Index column, double) { ++starts[column + 1]; });
  std::partial_sum(starts, starts + copy.cols() + 1, starts);
  std::vector<Position> ends(starts, starts + copy.cols());
  Position* rows = copy.innerIndexPtr();
  double* values = copy.valuePtr();
  entries.for_each(all, team, [&](Index row, Index column, double value) {
    // Another thread could change the caller's indices between the two passes.
    if (ends[column] == starts[column + 1]) refuse_malformed("it changed while it was read");
    const Position place = ends[column]++;
    rows[place] = static_cast<Position>(row);
    values[place] = value;
  });
}

void copy_straight(const StoredEntries& entries, SparseMatrix& copy, Team& team) {
  Position* starts = copy.outerIndexPtr();
  Position* rows = copy.innerIndexPtr();
  double* values = copy.valuePtr();
  Position count = 0;
  bool sorted = true;
  entries.for_each({0, entries.lines()}, team, [&](Index column, Index row, double value) {
    sorted = sorted && (starts[column + 1] == 0 || rows[count - 1] <= row);
    rows[count] = static_cast<Position>(row);
    values[count] = value;
    starts[column + 1] = ++count;
  });
  for (Index j = 0; j < copy.cols(); ++j) starts[j + 1] = std::max(starts[j + 1], starts[j]);
  if (!sorted) copy = Eigen::SparseMatrix<double, Eigen::RowMajor>(copy);
}

void merge_duplicates_and_drop_zeros(SparseMatrix& matrix) {
  Position* starts = matrix.outerIndexPtr();
  Position* rows = matrix.innerIndexPtr();
  double* values = matrix.valuePtr();
  Position kept = 0;
  for (Position j = 0, k = 0; j < matrix.cols(); ++j) {
    while (k < starts[j + 1]) {
      const Position row = rows[k];
      double sum = values[k++];
      while (k < starts[j + 1] && rows[k] == row) sum += values[k++];
      rows[kept] = row;
      values[kept] = sum;
      kept += sum != 0 ? 1 : 0;
    }
    starts[j + 1] = kept;
  }
  matrix.resizeNonZeros(kept);
}

void require_finite_entries(const SparseMatrix& matrix) {
  if (is_finite(matrix.coeffs())) return;
  Index row = matrix.rows();
  Index column = 0;
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (SparseMatrix::InnerIterator entry(matrix, j); entry && entry.row() < row; ++entry) {
      if (std::isfinite(entry.value())) continue;
      row = entry.row();
      column = j;
    }
  }
  refuse_value("X", matrix.coeff(row, column), row, column, true);
}

}  // namespace

StoredEntries::StoredEntries(const SparseView& matrix) : matrix_(&matrix) {
  const Index count = matrix.by_rows ? matrix.rows : matrix.cols;
  if (count < 0 || matrix.starts.rows != count + 1) {
    refuse_malformed(text("it needs ", count + 1, " pointers, but has ", matrix.starts.rows));
  }
  if (matrix.starts.cols != 1 || matrix.indices.cols != 1 || matrix.values.cols != 1) {
    refuse_malformed("its pointers, indices and values must each be one column");
  }
  require_positions(matrix.starts);
  require_positions(matrix.indices);

  VectorXd starts(padded(count + 1));
  pack(matrix.starts, {}, as_block(starts));
  const auto stored = static_cast<double>(std::min(matrix.indices.rows, matrix.values.rows));
  if (starts[0] < 0 || starts[count] > stored ||
      !std::is_sorted(starts.data(), starts.data() + count + 1)) {
    refuse_malformed("its pointers must ascend, and stay within its indices and values");
  }
  starts_.resize(count + 1);
  Eigen::VectorX<Index>::Map(starts_.data(), count + 1) = starts.head(count + 1).cast<Index>();
}

void StoredEntries::read(Range chunk, Chunk& indices, Chunk& values, Team& team) const {
  team.poll();
  pack(slice(matrix_->indices, chunk), {}, {indices.data(), kChunk, padded(chunk.size), 1});
  pack(slice(matrix_->values, chunk), {}, {values.data(), kChunk, padded(chunk.size), 1});
  const Eigen::Map<const VectorXd> found(indices.data(), chunk.size);
  const Index limit = matrix_->by_rows ? matrix_->cols : matrix_->rows;
  if (found.minCoeff() >= 0 && found.maxCoeff() < static_cast<double>(limit)) return;
  refuse_malformed(text("it has the index ",
                        found.minCoeff() < 0 ? found.minCoeff() : found.maxCoeff(), ", but ",
                        count_of(limit, matrix_->by_rows ? "column" : "row")));
}

void require_storable(Index entries) {
  if (entries <= kMaxPosition) return;
  throw InvalidInput("X", text("is sparse, so it may have at most ", kMaxPosition,
                               " rows, columns and stored values, not ", entries, "."));
}

void copy_by_columns(const SparseView& source, SparseMatrix& copy, Team& team) {
  require_storable(std::max(source.rows, source.cols));
  const StoredEntries entries(source);
  require_storable(entries.size());
  copy.resize(source.rows, source.cols);
  copy.resizeNonZeros(entries.size());
  (source.by_rows ? copy_transposed : copy_straight)(entries, copy, team);
  merge_duplicates_and_drop_zeros(copy);
  require_finite_entries(copy);
}

void pack(const SparseMatrix& source, Range rows, Range cols, const Transform& transform,
          const Block& target) {
  const Position* stored_rows = source.innerIndexPtr();
  for (Index j = 0; j < cols.size; ++j) {
    target.vector(j, target.depth).setZero();
    const Position* starts = source.outerIndexPtr() + cols.first + j;
    const Position* end = stored_rows + starts[1];
    const double scale = transform.scale != nullptr ? transform.scale[j] : 1;
    auto column = target.vector(j, rows.size);
    for (const Position* row = std::lower_bound(stored_rows + starts[0], end, rows.first);
         row != end && *row < rows.end(); ++row) {
      column[*row - rows.first] = source.valuePtr()[row - stored_rows] * scale;
    }
    if (transform.shift != nullptr) column.array() -= transform.shift[j];
    if (transform.factor != nullptr) {
      column.array() *= Eigen::ArrayXd::Map(transform.factor, rows.size);
    }
  }
}

}  // namespace snapline::internal
