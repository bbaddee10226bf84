// What code needs, beyond the operators, to be written once for a double and for `Lanes`.
#pragma once

#include <type_traits>

#include "kernels/simd.h"

namespace snapline::internal {

template <typename Mask>
SNAPLINE_INLINE bool any(Mask mask) {
  if constexpr (std::is_arithmetic_v<Mask>) {
    return static_cast<bool>(mask);
  } else {
    auto merged = mask[0];
    SNAPLINE_UNROLL
    for (int k = 1; k < kLanes; ++k) merged |= mask[k];
    return merged != 0;
  }
}

SNAPLINE_INLINE double lane(double value, int /*index*/) { return value; }
SNAPLINE_INLINE double lane(Lanes value, int index) { return value[index]; }

/// Lane k of the result is entry(k).
template <typename Value, typename Entry>
SNAPLINE_INLINE Value by_lane(const Entry& entry) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return entry(0);
  } else {
    Value result{};
    for (int k = 0; k < kLanes; ++k) result[k] = entry(k);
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
