#pragma once

#include <cmath>

namespace snapline::internal {

/// The positive number from `low` to `high` at which `value` is least. There may be several local
/// minima. `slope` need only have the sign of its derivative.
template <typename Value, typename Slope>
double minimise_over(double low, double high, const Value& value, const Slope& slope) {
  constexpr double kStep = 1.5;
  constexpr int kBisections = 48;
  double best = value(low) < value(high) ? low : high;
  bool was_falling = slope(low) < 0;
  double reached = low;
  while (reached < high) {
    const double left = reached;
    double right = reached = std::fmin(left * kStep, high);
    const bool is_falling = slope(right) < 0;
    if (was_falling && !is_falling) {
      double falling = left;
      for (int count = 0; count < kBisections; ++count) {
        const double middle = (falling + right) / 2;
        (slope(middle) < 0 ? falling : right) = middle;
      }
      if (value(right) <= value(best)) best = right;
    }
    was_falling = is_falling;
  }
  return best;
}

}  // namespace snapline::internal
