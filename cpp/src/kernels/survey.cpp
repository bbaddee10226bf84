#include "kernels/survey.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/lanewise.h"

namespace snapline::internal {

// A logarithm of each weight would show in the time of a fit. So their exponents are added, and
// their fractions, which are from 1 to 2, multiplied.
void WeightSurvey::add(const double* weights, Index depth) {
  using Bits [[gnu::vector_size(sizeof(Lanes))]] = std::uint64_t;
  constexpr int kFractionBits = std::numeric_limits<double>::digits - 1;
  constexpr std::uint64_t kFraction = (std::uint64_t{1} << kFractionBits) - 1;
  constexpr Index kBias = std::numeric_limits<double>::max_exponent - 1;
  const Lanes one = broadcast(1);
  const Lanes huge = broadcast(std::numeric_limits<double>::max());

  Lanes sums{};
  Lanes leasts{};
  Lanes largests{};
  Lanes smallests = huge;
  Lanes fractions = one;
  Bits exponents{};
  decltype(one > 0) counts{};
  for (Index i = 0; i < depth; i += kLanes) {
    const Lanes values = load(weights + i);
    const auto is_positive = values > 0;
    sums += values;
    leasts = smaller(leasts, values);
    largests = larger(largests, values);
    smallests = smaller(smallests, is_positive ? values : huge);
    counts -= is_positive;
    const auto bits = reinterpret_cast<Bits>(is_positive ? values : one);
    exponents += bits >> kFractionBits;
    fractions *= reinterpret_cast<Lanes>((bits & kFraction) | reinterpret_cast<Bits>(one));
  }

  double fraction = 1;
  Index exponent = -kBias * depth;
  for (int k = 0; k < kLanes; ++k) {
    sum += sums[k];
    least = std::min(least, leasts[k]);
    largest = std::max(largest, largests[k]);
    smallest = std::min(smallest, smallests[k]);
    positives += counts[k];
    fraction *= fractions[k];
    exponent += static_cast<Index>(exponents[k]);
  }
  if (std::isnormal(smallest)) {
    log_sum += std::log(fraction) + static_cast<double>(exponent) * std::log(2.0);
  } else {
    for (Index i = 0; i < depth; ++i) log_sum += weights[i] > 0 ? std::log(weights[i]) : 0;
  }
}

}  // namespace snapline::internal
