#include "kernels/multiply.h"

#include <cstdint>

#include "kernels/pack.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

constexpr Index kDoubleBytes = sizeof(double);
constexpr Index kProductRows = 128;
constexpr Index kProductCols = 36;

/// Whether Eigen can map the matrix, with `inner` as the stride of adjacent elements.
bool is_mappable(const MatrixView& matrix, Index inner, Index outer) {
  return matrix.type == ScalarType::kFloat64 && inner == kDoubleBytes && outer > 0 &&
         outer % kDoubleBytes == 0 &&
         reinterpret_cast<std::uintptr_t>(matrix.data) % alignof(double) == 0;
}

template <int Order>
auto map_of(const MatrixView& matrix, Index outer) {
  using Plain = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order>;
  return Eigen::Map<const Plain, 0, Eigen::OuterStride<>>(
      reinterpret_cast<const double*>(matrix.data), matrix.rows, matrix.cols,
      Eigen::OuterStride<>(outer / kDoubleBytes));
}

void add_packed_product(const MatrixView& matrix, const MatrixXd& by_target,
                        Eigen::Ref<MatrixXd>& out) {
  const Range all_rows{0, matrix.rows};
  const Range all_cols{0, matrix.cols};
  const Index targets = out.cols();
  BlockBuffer buffer(std::min(matrix.rows, kProductRows),
                     targets + std::min(matrix.cols, kProductCols));
  for (Index r = 0; r < all_rows.pieces(kProductRows); ++r) {
    const Range rows = all_rows.piece(r, kProductRows);
    const Block sums = buffer.block(rows.size, targets);
    pack(out.middleRows(rows.first, rows.size), {}, sums);
    for (Index c = 0; c < all_cols.pieces(kProductCols); ++c) {
      const Range cols = all_cols.piece(c, kProductCols);
      const Block block = sums.columns({targets, cols.size});
      pack(slice(matrix, rows, cols), {}, block);
      add_combinations(block, {&by_target(0, cols.first), targets}, sums);
    }
    for (Index k = 0; k < targets; ++k) {
      out.col(k).segment(rows.first, rows.size) = sums.vector(k, rows.size);
    }
  }
}

}  // namespace

// With one vector there is too little arithmetic to pay for packing, so Eigen reads in place.
void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out) {
  if (right.cols() == 1 && is_mappable(matrix, matrix.row_stride, matrix.col_stride)) {
    out.col(0).noalias() += map_of<Eigen::ColMajor>(matrix, matrix.col_stride) * right.col(0);
  } else if (right.cols() == 1 && is_mappable(matrix, matrix.col_stride, matrix.row_stride)) {
    out.col(0).noalias() += map_of<Eigen::RowMajor>(matrix, matrix.row_stride) * right.col(0);
  } else {
    add_packed_product(matrix, right.transpose(), out);
  }
}

}  // namespace snapline::internal
