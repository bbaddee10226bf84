#pragma once

#include "data/table.h"

namespace snapline::internal {

/// What a few evenly spread rows of positive weight say of each predictor times its scale. Unlike a
/// mean and a deviation, these ignore a far row.
struct TypicalValues {
  TypicalValues(const Table& table, const VectorXd& scale, Index rows);

  VectorXd medians;
  /// Between the quartiles.
  VectorXd ranges;
};

/// No median of all rows is over 1 deviation from the mean. A sample's that is beyond this is off.
constexpr double kMaxMedianDeviations = 1.5;

}  // namespace snapline::internal
