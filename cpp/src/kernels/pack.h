#pragma once

#include <utility>

#include "kernels/block.h"
#include "snapline/data.h"

namespace snapline::internal {

/// A single column is always a plain view.
inline MatrixView slice(MatrixView view, Range rows, Range cols) {
  if (view.columns == nullptr) {
    view.data += rows.first * view.row_stride + cols.first * view.col_stride;
  } else if (cols.size == 1) {
    const Index first = view.first_row + rows.first * view.row_stride;
    const Index step = view.row_stride;
    view = view.columns[cols.first];
    view.data += first * view.row_stride;
    view.row_stride *= step;
  } else {
    view.columns += cols.first;
    view.first_row += rows.first * view.row_stride;
  }
  view.rows = rows.size;
  view.cols = cols.size;
  return view;
}

inline MatrixView slice(const MatrixView& view, Range rows) {
  return slice(view, rows, {0, view.cols});
}

inline MatrixView column_of(const MatrixView& view, Index j) {
  return slice(view, {0, view.rows}, {j, 1});
}

/// Not for columns that lie apart.
inline MatrixView transposed(MatrixView view) {
  std::swap(view.rows, view.cols);
  std::swap(view.row_stride, view.col_stride);
  return view;
}

/// What `pack` does to each value: (value * scale[column] - shift[column]) * factor[row].
/// A null pointer leaves its step out.
struct Transform {
  const double* scale = nullptr;
  const double* shift = nullptr;
  const double* factor = nullptr;

  [[nodiscard]] Transform from_column(Index j) const {
    return {scale != nullptr ? scale + j : nullptr, shift != nullptr ? shift + j : nullptr, factor};
  }
};

/// Converts `source` to double, transforms it, and writes it to the first columns of `target`,
/// with zeros in the rows that are left over.
void pack(const MatrixView& source, const Transform& transform, const Block& target);

/// Converts the entries of these rows and columns, which may be scattered.
void gather(const MatrixView& source, const Indices& rows, const Indices& cols, MatrixXd& target);

double value_at(const MatrixView& source, Index row, Index col);

/// Zeroes the rows of a block whose weight is zero, whatever they held.
void clear_unweighted(const double* weights, const Block& block);

}  // namespace snapline::internal
