#pragma once

#include <set>

#include "solvers/tableau.h"

namespace snapline::internal {

/// A local search for good subsets of every size, which proves nothing.
class SwapSearch {
 public:
  SwapSearch(const SubsetProblem& problem, const Deadline& deadline, Team& team)
      : problem_(&problem),
        deadline_(&deadline),
        team_(&team),
        tableau_(problem, team),
        factor_(problem) {}

  /// Forward selection up to `largest`, with swaps at each size while there is time. It ends early
  /// at the rank, or past the deadline once it has reached the size `needed`.
  Records grow(Index largest, Index needed);
  /// Whether that ended for lack of time.
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }

  /// Searches from each record and from those of the sizes beside it, until none improves. A
  /// `thorough` search goes on past a local minimum, barring the way back (a tabu search).
  void improve(Records& records, bool thorough);

  /// Sees to it that no record is worse than the one before, as it may be if time ran out.
  void mend(Records& records);

 private:
  bool extend(Index size, Records& records);
  bool search_from(Index source, Index size, bool thorough, Records& records);
  /// From where the tableau is. Returns whether it set a record.
  bool descend(bool thorough, Records& records);

  const SubsetProblem* problem_;
  const Deadline* deadline_;
  Team* team_;
  Tableau tableau_;
  SubsetFactor factor_;
  /// Each start that has been tried: a record's columns, then the size that they were taken to.
  std::set<Indices> tried_;
  bool was_cut_short_ = false;
};

}  // namespace snapline::internal
