#include "kernels/multiply.h"

#include <cstdint>
#include <cstdlib>

#include "kernels/pack.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

constexpr Index kDoubleBytes = sizeof(double);
// Shorter rows than this would spend their time on adding up the lanes.
constexpr Index kMinDotLength = 48;

/// Whether Eigen can map the matrix, with `inner` as the stride of adjacent elements.
bool is_mappable(const MatrixView& matrix, Index inner, Index outer) {
  return matrix.columns == nullptr && matrix.type == ScalarType::kFloat64 &&
         inner == kDoubleBytes && outer > 0 && outer % kDoubleBytes == 0 &&
         reinterpret_cast<std::uintptr_t>(matrix.data) % alignof(double) == 0;
}

template <int Order>
auto map_of(const MatrixView& matrix, Index outer) {
  using Plain = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order>;
  return Eigen::Map<const Plain, 0, Eigen::OuterStride<>>(
      reinterpret_cast<const double*>(matrix.data), matrix.rows, matrix.cols,
      Eigen::OuterStride<>(outer / kDoubleBytes));
}

/// The matrix itself if the kernels can read it as it is, and otherwise a copy in the buffer.
Block block_of(const MatrixView& part, BlockBuffer& buffer) {
  if (part.rows % kLine == 0 && is_mappable(part, part.row_stride, part.col_stride)) {
    auto* data = reinterpret_cast<double*>(const_cast<std::byte*>(part.data));  // NOLINT
    return {data, part.col_stride / kDoubleBytes, part.rows, part.cols};
  }
  const Block block = buffer.block(part.rows, part.cols);
  pack(part, {}, block);
  return block;
}

/// Vectors run down the columns of the matrix.
void add_by_columns(const MatrixView& matrix, const MatrixXd& by_target,
                    Eigen::Ref<MatrixXd>& out) {
  constexpr Index kRows = 256;
  constexpr Index kCols = 12;
  const Range all_rows{0, matrix.rows};
  const Range all_cols{0, matrix.cols};
  const Index targets = out.cols();
  BlockBuffer buffer(std::min(matrix.rows, kRows), kCols);
  BlockBuffer sums_buffer(std::min(matrix.rows, kRows), targets);
  for (Index r = 0; r < all_rows.pieces(kRows); ++r) {
    const Range rows = all_rows.piece(r, kRows);
    const Block sums = sums_buffer.block(rows.size, targets);
    pack(out.middleRows(rows.first, rows.size), {}, sums);
    for (Index c = 0; c < all_cols.pieces(kCols); ++c) {
      const Range cols = all_cols.piece(c, kCols);
      Prefetcher ahead(slice(matrix, rows, all_cols.piece(c + 1, kCols)));
      add_combinations(block_of(slice(matrix, rows, cols), buffer),
                       {&by_target(0, cols.first), targets}, sums, ahead);
    }
    for (Index k = 0; k < targets; ++k) {
      out.col(k).segment(rows.first, rows.size) = sums.vector(k, rows.size);
    }
  }
}

/// Vectors run along the rows of the matrix, which is given transposed.
void add_by_rows(const MatrixView& rows, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd>& out) {
  constexpr Index kDepth = 512;
  constexpr Index kTogether = 24;
  const Range all_entries{0, rows.rows};
  const Range all_rows{0, rows.cols};
  BlockBuffer buffer(std::min(rows.rows, kDepth), kTogether);
  BlockBuffer right_buffer(rows.rows, right.cols());
  const Block factors = right_buffer.block(rows.rows, right.cols());
  pack(right, {}, factors);

  const Index depths = all_entries.pieces(kDepth);
  const auto part = [&](Index k) {
    return slice(rows, all_entries.piece(k % depths, kDepth),
                 all_rows.piece(k / depths, kTogether));
  };
  const Index parts = depths * all_rows.pieces(kTogether);
  for (Index k = 0; k < parts; ++k) {
    Prefetcher ahead = k + 1 < parts ? Prefetcher(part(k + 1)) : Prefetcher();
    add_cross_products(block_of(part(k), buffer),
                       factors.rows(all_entries.piece(k % depths, kDepth)),
                       {&out(k / depths * kTogether, 0), out.outerStride()}, ahead);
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
  } else if (matrix.columns == nullptr && matrix.cols >= kMinDotLength &&
             std::abs(matrix.col_stride) < std::abs(matrix.row_stride)) {
    add_by_rows(transposed(matrix), right, out);
  } else {
    add_by_columns(matrix, right.transpose(), out);
  }
}

void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out, Team& team) {
  constexpr Index kSharedRows = 512;
  // Reading a value takes as long as a few multiply-adds.
  const auto work = static_cast<double>(matrix.rows * matrix.cols * (4 + right.cols()));
  const Range all{0, matrix.rows};
  team.parallel_for(all.pieces(kSharedRows), work, [&](Index task) {
    const Range rows = all.piece(task, kSharedRows);
    add_product(slice(matrix, rows), right, out.middleRows(rows.first, rows.size));
  });
}

MatrixXd product(const MatrixView& left, const Eigen::Ref<const MatrixXd>& right, Team& team) {
  constexpr Index kRowsTogether = 96;
  MatrixXd result(left.rows, right.cols());
  if (result.size() == 0 || left.cols == 0) return result.setZero();
  const Range all{0, left.rows};
  const auto work = static_cast<double>(result.size()) * static_cast<double>(left.cols);
  team.parallel_for(all.pieces(kRowsTogether), work, [&](Index task) {
    team.poll();
    const Range rows = all.piece(task, kRowsTogether);
    BlockBuffer buffer(rows.size, left.cols + right.cols());
    const Block in = buffer.block(rows.size, left.cols);
    const Block out = in.columns({left.cols, right.cols()});
    pack(slice(left, rows), {}, in);
    multiply_block(in, strided_const(right), false, out);
    result.middleRows(rows.first, rows.size) = out.matrix(rows.size);
  });
  return result;
}

}  // namespace snapline::internal
