// Products with one column of a compressed matrix. The time goes into reaching the rows, not into
// arithmetic, so a `Value` may hold a row of several vectors, which then cost hardly more than one.
#pragma once

#include <array>

#include "kernels/block.h"
#include "kernels/simd.h"

namespace snapline::internal {

/// One cache line of doubles.
struct alignas(kLine * sizeof(double)) Line {
  std::array<Lanes, kLine / kLanes> parts;

  [[nodiscard]] double operator[](Index k) const { return parts[k / kLanes][k % kLanes]; }
  void set(Index k, double value) { parts[k / kLanes][k % kLanes] = value; }

  SNAPLINE_INLINE Line& operator+=(const Line& other) {
    SNAPLINE_UNROLL
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] += other.parts[k];
    return *this;
  }
  SNAPLINE_INLINE friend Line operator*(double factor, Line line) {
    SNAPLINE_UNROLL
    for (Lanes& part : line.parts) part *= factor;
    return line;
  }
};

/// The first `end` entries of these arrays, times a vector.
template <typename Scalar, typename Value>
SNAPLINE_INLINE Value sparse_dot(const int* rows, const Scalar* values, Index end,
                                 const Value* vector) {
  Value even{};
  Value odd{};
  Index k = 0;
  for (; k + 1 < end; k += 2) {
    even += values[k] * vector[rows[k]];
    odd += values[k + 1] * vector[rows[k + 1]];
  }
  if (k < end) even += values[k] * vector[rows[k]];
  return even += odd;
}

/// Column j times a vector.
template <typename Scalar, typename Value>
SNAPLINE_INLINE Value column_dot(const Eigen::SparseMatrix<Scalar>& matrix, Index j,
                                 const Value* vector) {
  const int* starts = matrix.outerIndexPtr() + j;
  return sparse_dot(matrix.innerIndexPtr() + starts[0], matrix.valuePtr() + starts[0],
                    starts[1] - starts[0], vector);
}

/// vector += factor * column j.
template <typename Scalar, typename Value>
SNAPLINE_INLINE void add_column(const Eigen::SparseMatrix<Scalar>& matrix, Index j, Value factor,
                                Value* vector) {
  const int* rows = matrix.innerIndexPtr();
  const Scalar* values = matrix.valuePtr();
  const Index end = matrix.outerIndexPtr()[j + 1];
  for (Index k = matrix.outerIndexPtr()[j]; k < end; ++k) vector[rows[k]] += values[k] * factor;
}

}  // namespace snapline::internal
