#include "kernels/compensated.h"

#include <cmath>

#include "kernels/simd.h"

#ifdef __FAST_MATH__
#error "-ffast-math destroys compensated arithmetic"
#endif

namespace snapline::internal {
namespace {

/// Knuth's sum without error.
template <typename Number>
SNAPLINE_INLINE Extended<Number> exact_sum(Number a, Number b) {
  const Number sum = a + b;
  const Number from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Two halves of 26 bits, whose products are exact.
template <typename Number>
SNAPLINE_INLINE Extended<Number> split(Number value) {
  const Number magnified = value * (0x1p27 + 1);
  const Number high = magnified - (magnified - value);
  return {high, value - high};
}

SNAPLINE_INLINE double fused(double a, double b, double c) { return std::fma(a, b, c); }
SNAPLINE_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) { return multiply_add(a, b, c); }

/// a * (high + low), exact in the first product.
template <typename Number>
SNAPLINE_INLINE Extended<Number> extended_product(Number a, Number high, Number low) {
  const Number product = a * high;
  if constexpr (kHasFma) {
    return {product, fused(a, low, fused(a, high, -product))};
  } else {
    const auto [a_high, a_low] = split(a);
    const auto [b_high, b_low] = split(high);
    const Number error =
        ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
    return {product, error + a * low};
  }
}

/// The sum, not normalised.
template <typename Number>
SNAPLINE_INLINE Extended<Number> accumulate(Extended<Number> sum, Extended<Number> term) {
  const auto [high, error] = exact_sum(sum.high, term.high);
  return {high, sum.low + (error + term.low)};
}

/// sum + a * factor. A fused operation takes the product's error along with that of the sum, which
/// saves two of eight additions.
SNAPLINE_INLINE Extended<Lanes> accumulate_product(Extended<Lanes> sum, Lanes a,
                                                   Extended<Lanes> factor) {
  if constexpr (kHasFma) {
    const Lanes high = sum.high + a * factor.high;
    const Lanes added = high - sum.high;
    const Lanes product_left = fused(a, factor.low, fused(a, factor.high, -added));
    return {high, sum.low + ((sum.high - (high - added)) + product_left)};
  } else {
    return accumulate(sum, extended_product(a, factor.high, factor.low));
  }
}

template <std::size_t Width = 1>
SNAPLINE_INLINE DoubleDouble sum_lanes(Extended<Lanes> sum) {
  if constexpr (Width < kLanes) {
    const Extended<Lanes> neighbours{interleave<Width, true>(sum.high, sum.high, LaneIndices{}),
                                     interleave<Width, true>(sum.low, sum.low, LaneIndices{})};
    return sum_lanes<2 * Width>(accumulate(sum, neighbours));
  } else {
    return {sum.high[0], sum.low[0]};
  }
}

}  // namespace

DoubleDouble operator+(const DoubleDouble& a, const DoubleDouble& b) {
  const auto [high, low] = accumulate(a, b);
  return exact_sum(high, low);
}

DoubleDouble operator*(const DoubleDouble& a, double b) {
  return extended_product(b, a.high, a.low);
}

void subtract_extended(const Block& block, const DoubleDouble* coef, ExtendedColumn column) {
  for (Index i = 0; i < block.depth; i += kLanes) {
    Extended<Lanes> sum{-load(column.high + i), -load(column.low + i)};
    for (Index j = 0; j < block.cols; ++j) {
      sum = accumulate_product(sum, load(block.col(j) + i),
                               {broadcast(coef[j].high), broadcast(coef[j].low)});
    }
    store(column.high + i, -sum.high);
    store(column.low + i, -sum.low);
  }
}

double weigh_extended(ExtendedColumn column, const double* weights, Index depth) {
  Lanes squares{};
  for (Index i = 0; i < depth; i += kLanes) {
    const auto [high, low] = exact_sum(load(column.high + i), load(column.low + i));
    const Extended<Lanes> product = extended_product(load(weights + i), high, low);
    store(column.high + i, product.high);
    store(column.low + i, product.low);
    squares = multiply_add(product.high, high, squares);
  }
  return rounded(sum_lanes({squares, Lanes{}}));
}

void add_extended_products(const Block& block, ExtendedColumn column, DoubleDouble* sums) {
  for (Index j = 0; j < block.cols; ++j) {
    Extended<Lanes> sum;
    for (Index i = 0; i < block.depth; i += kLanes) {
      sum = accumulate_product(sum, load(block.col(j) + i),
                               {load(column.high + i), load(column.low + i)});
    }
    sums[j] = sums[j] + sum_lanes(sum);
  }
}

}  // namespace snapline::internal
