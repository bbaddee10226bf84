// What code needs, beyond the operators, to be written once for a double and for `Floats`.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/simd.h"

namespace snapline::internal {

constexpr int kFloats = std::min(2 * kLanes, 8);
using Floats [[gnu::vector_size(kFloats * sizeof(float))]] = float;

template <typename Value>
using ScalarOf = std::conditional_t<std::is_arithmetic_v<Value>, Value, float>;

template <typename Mask>
SNAPLINE_INLINE bool any(Mask mask) {
  if constexpr (std::is_arithmetic_v<Mask>) {
    return static_cast<bool>(mask);
  } else {
    std::array<std::uint64_t, sizeof mask / sizeof(std::uint64_t)> words;
    std::memcpy(words.data(), &mask, sizeof mask);
    std::uint64_t merged = 0;
    SNAPLINE_UNROLL
    for (const std::uint64_t word : words) merged |= word;
    return merged != 0;
  }
}

SNAPLINE_INLINE double lane(double value, int /*index*/) { return value; }
SNAPLINE_INLINE double lane(Floats value, int index) { return value[index]; }

/// The value, or as near as leaves room to square it.
template <typename Scalar>
SNAPLINE_INLINE Scalar narrowed(double value) {
  constexpr double kLargest = std::is_same_v<Scalar, float> ? 1e15 : 1e150;
  return static_cast<Scalar>(std::max(-kLargest, std::min(value, kLargest)));
}

/// Lane k of the result is entry(k), narrowed.
template <typename Value, typename Entry>
SNAPLINE_INLINE Value by_lane(const Entry& entry) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return narrowed<Value>(entry(0));
  } else {
    std::array<float, kFloats> entries;
    for (int k = 0; k < kFloats; ++k) entries[k] = narrowed<float>(entry(k));
    Value result;
    std::memcpy(&result, entries.data(), sizeof result);
    return result;
  }
}

template <typename Value>
SNAPLINE_INLINE Value larger(Value a, Value b) {
  return a > b ? a : b;
}

template <typename Value>
SNAPLINE_INLINE Value smaller(Value a, Value b) {
  return a < b ? a : b;
}

template <typename Value>
SNAPLINE_INLINE Value magnitude(Value value) {
  return larger(value, -value);
}

}  // namespace snapline::internal
