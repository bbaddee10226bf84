// Logistic fits without a penalty.
#pragma once

#include <optional>
#include <vector>

#include "models/classification.h"
#include "solvers/row_likelihood.h"

namespace snapline::internal {

struct LikeliestFits {
  /// One for each response, in the user's units.
  std::vector<PathPoint> points;
  std::optional<Index> rank;
  std::optional<RetainedMoments> retained;
  /// About the rank.
  std::vector<Warning> warnings;
};

/// The responses are of one table. Throws `NoSolution` if one is separated. `names` has the numbers
/// that the user knows the columns by, if those are not their own.
LikeliestFits maximise_likelihood(const std::vector<Response>& responses,
                                  const std::vector<NullModel>& null_models,
                                  const LogisticSettings& settings, Team& team,
                                  const Indices& names = {});

/// Throws `NoSolution` if the columns whose penalty factors are zero separate a response.
void require_overlap(const std::vector<Response>& responses,
                     const std::vector<NullModel>& null_models, const LogisticSettings& settings,
                     Team& team);

/// The columns may be unknown. Unless it is proven, float64 just cannot tell it from separation.
[[noreturn]] void refuse_separation(const Indices& columns, bool is_proven);

}  // namespace snapline::internal
