// The only code that knows the instruction set. Kernels are written once, on `Lanes`.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "snapline/eigen.h"

#if defined(__FMA__) && defined(__AVX__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// Accumulators stay in registers only if the loops over them are unrolled and their users inlined.
#define SNAPLINE_UNROLL _Pragma("GCC unroll 64")
#define SNAPLINE_INLINE [[gnu::always_inline]] inline

namespace snapline::internal {

#if defined(__AVX512F__)
constexpr int kLanes = 8;
#elif defined(__AVX__)
constexpr int kLanes = 4;
#else
constexpr int kLanes = 2;
#endif

// A tile of kTileRows x kTileCols accumulators, with its operands, fills the vector registers.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kTileRows = 4;
constexpr int kTileCols = 6;
#else
constexpr int kTileRows = 3;
constexpr int kTileCols = 4;
#endif

using Lanes [[gnu::vector_size(kLanes * sizeof(double))]] = double;
using LaneIndices = std::make_index_sequence<kLanes>;

// The library is compiled with -ffp-contract=off, so this is the only place where a * b + c fuses.
#if defined(__FMA__) && defined(__AVX512F__)
constexpr bool kHasFma = true;
SNAPLINE_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return _mm512_fmadd_pd(a, b, c); }
#elif defined(__FMA__) && defined(__AVX__)
constexpr bool kHasFma = true;
SNAPLINE_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return _mm256_fmadd_pd(a, b, c); }
#elif defined(__aarch64__)
constexpr bool kHasFma = true;
SNAPLINE_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return vfmaq_f64(c, a, b); }
#else
constexpr bool kHasFma = false;
SNAPLINE_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return a * b + c; }
#endif

SNAPLINE_INLINE Lanes broadcast(double value) { return value - Lanes{}; }

SNAPLINE_INLINE Lanes load(const double* source) {
  Lanes lanes;
  std::memcpy(&lanes, source, sizeof lanes);
  return lanes;
}

SNAPLINE_INLINE void store(double* target, Lanes lanes) {
  std::memcpy(target, &lanes, sizeof lanes);
}

SNAPLINE_INLINE Lanes square_root(Lanes lanes) {
  SNAPLINE_UNROLL
  for (int k = 0; k < kLanes; ++k) lanes[k] = __builtin_sqrt(lanes[k]);
  return lanes;
}

/// With both operands cut into runs of Width lanes: the even runs of a and b in turn, or the odd.
template <std::size_t Width, bool Odd, std::size_t... Lane>
SNAPLINE_INLINE Lanes interleave(Lanes a, Lanes b, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t kSkip = Odd ? Width : 0;
#if defined(__clang__)
  return __builtin_shufflevector(a, b, (Lane + kSkip + ((Lane & Width) ? kLanes - Width : 0))...);
#else
  using Mask = decltype(a < b);
  return __builtin_shuffle(a, b, Mask{(Lane + kSkip + ((Lane & Width) ? kLanes - Width : 0))...});
#endif
}

/// Transposes a square of kLanes vectors in place.
template <int Width = 1>
SNAPLINE_INLINE void transpose(Lanes* square) {
  if constexpr (Width < kLanes) {
    SNAPLINE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if ((i & Width) != 0) continue;
      const Lanes a = square[i];
      const Lanes b = square[i + Width];
      square[i] = interleave<Width, false>(a, b, LaneIndices{});
      square[i + Width] = interleave<Width, true>(a, b, LaneIndices{});
    }
    transpose<2 * Width>(square);
  }
}

/// Lane i of the result is the sum of the lanes of square[i]. Overwrites the square.
template <int Width = 1>
SNAPLINE_INLINE Lanes sum_each(Lanes* square) {
  if constexpr (Width < kLanes) {
    SNAPLINE_UNROLL
    for (int i = 0; i < kLanes; i += 2 * Width) {
      square[i] = interleave<Width, false>(square[i], square[i + Width], LaneIndices{}) +
                  interleave<Width, true>(square[i], square[i + Width], LaneIndices{});
    }
    return sum_each<2 * Width>(square);
  } else {
    return square[0];
  }
}

}  // namespace snapline::internal
