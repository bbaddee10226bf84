#pragma once

#include <limits>

#include "snapline/eigen.h"

namespace snapline::internal {

/// What one pass learns of some weights. A NaN or an infinity shows in the sum.
struct WeightSurvey {
  /// `depth` is a multiple of kLine, and under 1000. Zeros that fill it up change nothing.
  void add(const double* weights, Index depth);

  double sum = 0;
  /// Neither is on the wrong side of zero.
  double least = 0;
  double largest = 0;
  /// Of the positive weights: their number, the smallest, and the sum of their logarithms.
  Index positives = 0;
  double smallest = std::numeric_limits<double>::max();
  double log_sum = 0;
};

}  // namespace snapline::internal
