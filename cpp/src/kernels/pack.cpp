#include "kernels/pack.h"

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/simd.h"

namespace snapline::internal {
namespace {

template <typename Visitor>
auto visit_type(ScalarType type, const Visitor& visit) {
  switch (type) {  // NOLINTBEGIN(bugprone-branch-clone)
    case ScalarType::kFloat16:
      return visit(Eigen::half{});
    case ScalarType::kFloat32:
      return visit(float{});
    case ScalarType::kInt8:
      return visit(std::int8_t{});
    case ScalarType::kInt16:
      return visit(std::int16_t{});
    case ScalarType::kInt32:
      return visit(std::int32_t{});
    case ScalarType::kInt64:
      return visit(std::int64_t{});
    case ScalarType::kUInt8:
      return visit(std::uint8_t{});
    case ScalarType::kUInt16:
      return visit(std::uint16_t{});
    case ScalarType::kUInt32:
      return visit(std::uint32_t{});
    case ScalarType::kUInt64:
      return visit(std::uint64_t{});
    case ScalarType::kFloat64:
      break;
  }  // NOLINTEND(bugprone-branch-clone)
  return visit(double{});
}

template <typename Scalar>
SNAPLINE_INLINE double read(const std::byte* source) {
  Scalar value;
  std::memcpy(static_cast<void*>(&value), source, sizeof value);
  return static_cast<double>(value);
}

template <typename Scalar, std::size_t... Lane>
SNAPLINE_INLINE Lanes read_apart(const std::byte* source, Index stride,
                                 std::index_sequence<Lane...> /*lanes*/) {
  return Lanes{read<Scalar>(source + static_cast<Index>(Lane) * stride)...};
}

// Processors convert whole vectors only from 32 bits.
template <typename Scalar, std::size_t... Lane>
SNAPLINE_INLINE Lanes read_widened(const std::byte* source,
                                   std::index_sequence<Lane...> /*lanes*/) {
  using Wide [[gnu::vector_size(kLanes * sizeof(std::int32_t))]] = std::int32_t;
  std::array<Scalar, kLanes> values;
  std::memcpy(values.data(), source, sizeof values);
  return __builtin_convertvector((Wide{values[Lane]...}), Lanes);
}

template <typename Scalar>
SNAPLINE_INLINE Lanes read_adjacent(const std::byte* source) {
  if constexpr (std::is_same_v<Scalar, double>) {
    Lanes lanes;
    std::memcpy(&lanes, source, sizeof lanes);
    return lanes;
  } else if constexpr (std::is_integral_v<Scalar> && sizeof(Scalar) < sizeof(std::int32_t)) {
    return read_widened<Scalar>(source, LaneIndices{});
  } else {
    return read_apart<Scalar>(source, sizeof(Scalar), LaneIndices{});
  }
}

double entry_or(const double* values, Index index, double otherwise) {
  return values != nullptr ? values[index] : otherwise;
}

/// Packs the first `rows` rows, a multiple of kLanes, of one column.
template <typename Read>
SNAPLINE_INLINE void pack_column(const Read& read_lanes, Index rows, Transform transform, Index j,
                                 double* target) {
  const Lanes scale = broadcast(entry_or(transform.scale, j, 1));
  const Lanes shift = broadcast(-entry_or(transform.shift, j, 0));
  for (Index i = 0; i < rows; i += kLanes) {
    Lanes values = multiply_add(read_lanes(i), scale, shift);
    if (transform.factor != nullptr) values *= load(transform.factor + i);
    store(target + i, values);
  }
}

/// The same for the kLanes columns from `first` on, which are adjacent in memory.
template <typename Scalar>
void pack_squares(MatrixView source, Index rows, Transform transform, Index first, Block target) {
  const Lanes scale = transform.scale != nullptr ? load(transform.scale + first) : broadcast(1);
  const Lanes shift = transform.shift != nullptr ? -load(transform.shift + first) : Lanes{};
  const std::byte* row = source.data + first * source.col_stride;
  for (Index i = 0; i < rows; i += kLanes) {
    std::array<Lanes, kLanes> square;
    SNAPLINE_UNROLL
    for (int k = 0; k < kLanes; ++k) {
      const Lanes values = read_adjacent<Scalar>(row + (i + k) * source.row_stride);
      square[k] = multiply_add(values, scale, shift);
    }
    transpose(square.data());
    if (transform.factor != nullptr) {
      SNAPLINE_UNROLL
      for (Lanes& column : square) column *= load(transform.factor + i);
    }
    SNAPLINE_UNROLL
    for (int k = 0; k < kLanes; ++k) store(target.col(first + k) + i, square[k]);
  }
}

// By value: the compiler then knows that the stores change none of the arguments.
template <typename Scalar>
void pack_as(MatrixView source, Transform transform, Block target) {
  constexpr Index kSize = sizeof(Scalar);
  const Index rows = source.rows / kLanes * kLanes;

  Index done = 0;
  if (source.col_stride == kSize && source.cols >= kLanes) {
    // The last square overlaps its neighbour, unless so little is left that gathering is cheaper.
    for (; source.cols - done > kLanes / 4; done += kLanes) {
      pack_squares<Scalar>(source, rows, transform, std::min(done, source.cols - kLanes), target);
    }
  }
  for (Index j = done; j < source.cols; ++j) {
    const MatrixView own = column_of(source, j);
    const std::byte* column = own.data;
    const Index stride = own.row_stride;
    if (stride == kSize) {
      const auto adjacent = [=](Index i) { return read_adjacent<Scalar>(column + i * kSize); };
      pack_column(adjacent, rows, transform, j, target.col(j));
    } else {
      const auto apart = [=](Index i) {
        return read_apart<Scalar>(column + i * stride, stride, LaneIndices{});
      };
      pack_column(apart, rows, transform, j, target.col(j));
    }
  }

  if (rows == target.depth) return;
  for (Index j = 0; j < source.cols; ++j) {
    for (Index i = rows; i < target.depth; i += kLanes) store(target.col(j) + i, Lanes{});
    const double scale = entry_or(transform.scale, j, 1);
    const double shift = entry_or(transform.shift, j, 0);
    const MatrixView column = column_of(source, j);
    for (Index i = rows; i < source.rows; ++i) {
      const double value = read<Scalar>(column.data + i * column.row_stride);
      target.col(j)[i] = (value * scale - shift) * entry_or(transform.factor, i, 1);
    }
  }
}

void pack_alike(ScalarType type, const MatrixView& source, const Transform& transform,
                const Block& target) {
  visit_type(type, [&](auto zero) { pack_as<decltype(zero)>(source, transform, target); });
}

}  // namespace

void pack(const MatrixView& source, const Transform& transform, const Block& target) {
  if (source.columns == nullptr) {
    pack_alike(source.type, source, transform, target);
    return;
  }
  for (Range run{0, 0}; run.end() < source.cols;) {
    run = {run.end(), 1};
    const ScalarType type = source.columns[run.first].type;
    while (run.end() < source.cols && source.columns[run.end()].type == type) ++run.size;
    pack_alike(type, slice(source, {0, source.rows}, run), transform.from_column(run.first),
               target.columns(run));
  }
}

void gather(const MatrixView& source, const Indices& rows, const Indices& cols, MatrixXd& target) {
  target.resize(size_of(rows), size_of(cols));
  for (Index j = 0; j < target.cols(); ++j) {
    const MatrixView column = column_of(source, cols[j]);
    visit_type(column.type, [&](auto zero) {
      for (Index i = 0; i < target.rows(); ++i) {
        target(i, j) = read<decltype(zero)>(column.data + rows[i] * column.row_stride);
      }
    });
  }
}

double value_at(const MatrixView& source, Index row, Index col) {
  const MatrixView entry = slice(source, {row, 1}, {col, 1});
  return visit_type(entry.type, [&](auto zero) { return read<decltype(zero)>(entry.data); });
}

void clear_unweighted(const double* weights, const Block& block) {
  for (Index j = 0; j < block.cols; ++j) {
    double* column = block.col(j);
    for (Index i = 0; i < block.depth; i += kLanes) {
      store(column + i, load(weights + i) > 0 ? load(column + i) : Lanes{});
    }
  }
}

}  // namespace snapline::internal
