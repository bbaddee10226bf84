#pragma once

#include "solvers/subsets.h"

namespace snapline::internal {

struct SubsetSearch {
  enum class End : std::uint8_t { kProven, kOutOfTime, kOutOfReach };

  /// They end at the rank, unless `was_cut_short`: then time ran out before the larger sizes.
  Records records;
  bool was_cut_short = false;
  End end = End::kProven;
};

/// A local search, and then branch and bound as far as that is within reach. Whatever the deadline,
/// it finds subsets up to the size `needed`, if the rank allows.
SubsetSearch search_subsets(const SubsetProblem& problem, Index largest, Index needed,
                            const Deadline& deadline, Team& team);

/// The logarithm of the number of ways to choose `size` of `count` things.
double log_choices(Index count, Index size);

}  // namespace snapline::internal
