#pragma once

#include <optional>

#include "snapline/eigen.h"

namespace snapline {

/// The alphas of a path.
struct AlphaGrid {
  /// This many are spaced evenly in their logarithms, for the lasso from the least alpha that
  /// leaves out every penalised column down to `eps` times that.
  Index count = 100;
  double eps = 1e-3;
  /// If set, these are used instead, in descending order.
  std::optional<VectorXd> values = std::nullopt;
};

}  // namespace snapline
