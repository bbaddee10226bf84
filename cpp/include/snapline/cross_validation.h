#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "snapline/eigen.h"

namespace snapline {

/// The rows of one fold, counted from 0. A row that is listed twice counts twice.
struct Split {
  std::vector<Index> train;
  std::vector<Index> test;
};

struct CrossValidation {
  enum class Rule : std::uint8_t {
    /// The alpha of least mean error.
    kMin,
    /// The largest alpha whose mean error is within one standard error of the least.
    kOneStandardError,
  };

  /// The rows are shuffled by `seed` and cut into this many folds, as scikit-learn's KFold does it.
  Index folds = 5;
  std::uint32_t seed = 0;
  /// If set, these are used instead.
  std::optional<std::vector<Split>> splits = std::nullopt;
  Rule rule = Rule::kMin;
};

/// The test error along one grid of alphas.
struct ErrorCurve {
  VectorXd alphas;
  /// The mean over the folds, and its standard error, which is 0 if there is only one fold.
  VectorXd mean;
  VectorXd standard_error;
  /// The positions that the two rules choose.
  Index at_min = 0;
  Index at_one_standard_error = 0;
};

}  // namespace snapline
