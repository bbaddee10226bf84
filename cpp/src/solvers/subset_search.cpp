#include "solvers/subset_search.h"

#include <algorithm>
#include <cmath>

#include "solvers/subset_swaps.h"
#include "solvers/subset_walk.h"

namespace snapline::internal {
namespace {

// With more columns a proof may be slow or fail, so a thorough local search is worth its time.
constexpr Index kQuicklyProven = 45;
constexpr double kMaxTreeBytes = 256e6;
constexpr Index kMaxWalks = 32;
// Of one walk in one round. Rounds start short, so that the work soon spreads.
constexpr double kFirstRoundWork = 1e5;
constexpr double kMaxRoundWork = 4e6;
// Multiply-adds. A proof that would need more of them each second is not started.
constexpr double kHopelessRate = 1e11;
// Small sizes are then still searched in full, for this much, if the time limit allows.
constexpr double kConsolationWork = 1e9;

/// The memory of a walk that is as deep as it gets. The last two columns need no nodes.
double walk_bytes(const SubsetProblem& problem, Index largest) {
  const Index count = size_of(problem.free);
  double bytes = 0;
  for (Index depth = 1; depth <= largest - 2; ++depth) {
    bytes +=
        static_cast<double>(sizeof(double) * (count - depth) * (problem.design.rows() - depth));
  }
  return bytes;
}

/// The work for the subsets that no bound can rule out: while the candidates span the target, as
/// they do in a wide problem, all bounds are zero.
double unavoidable_work(const SubsetProblem& problem, Index largest) {
  const Index count = size_of(problem.free);
  const Index spanning = problem.max_rank - size_of(problem.forced);
  if (count <= spanning || problem.design.rows() > problem.design.cols()) return 0;
  const Index size = std::min(largest, count / 2);
  const double spared =
      std::exp(log_choices(spanning, std::min(size, spanning)) - log_choices(count, size));
  return std::exp(log_choices(count, size)) * (1 - spared) *
         static_cast<double>(problem.design.rows());
}

/// Hands work from busy walks to idle ones, and returns those that have some.
std::vector<SubsetWalk*> share_out(std::vector<SubsetWalk>& walks) {
  std::vector<SubsetWalk*> busy;
  for (SubsetWalk& walk : walks) {
    if (!walk.is_done()) busy.push_back(&walk);
  }
  const std::size_t donors = busy.size();
  std::size_t donor = 0;
  for (SubsetWalk& walk : walks) {
    while (walk.is_done() && donor < donors) {
      if (walk.relieve(*busy[donor++])) busy.push_back(&walk);
    }
  }
  return busy;
}

/// The walks exchange records and work only between rounds, which are measured in arithmetic. So
/// neither the threads nor their timing can change what is found. Returns whether it finished.
bool branch_and_bound(const SubsetProblem& problem, Index largest, Records& records,
                      const Deadline& deadline, Team& team) {
  const double affordable = kMaxTreeBytes / std::max(walk_bytes(problem, largest), 1.0);
  std::vector<SubsetWalk> walks(static_cast<Index>(std::clamp<double>(affordable, 1, kMaxWalks)),
                                SubsetWalk(problem, team));
  walks[0].start();
  std::vector<double> bars(largest + 1);
  for (double work = kFirstRoundWork;; work = std::min(1.5 * work, kMaxRoundWork)) {
    const std::vector<SubsetWalk*> busy = share_out(walks);
    if (busy.empty()) return true;
    if (deadline.has_passed()) return false;
    for (Index size = 0; size <= largest; ++size) bars[size] = records[size].bar;
    std::vector<std::vector<Subset>> found(busy.size());
    team.parallel_for(size_of(busy), work * static_cast<double>(busy.size()), [&](Index k) {
      team.poll();
      found[k] = busy[k]->advance(bars, work);
    });
    for (const std::vector<Subset>& some : found) {
      for (const Subset& subset : some) enter(records, subset);
    }
  }
}

/// The largest size whose subsets can all be tried at little cost.
Index cheaply_searched(const SubsetProblem& problem, Index largest, const Deadline& deadline) {
  const double work = kConsolationWork * std::min(deadline.seconds(), 1.0);
  const double subsets = work / static_cast<double>(problem.design.rows());
  Index size = 1;
  while (size < largest && log_choices(size_of(problem.free), size + 1) <= std::log(subsets) &&
         walk_bytes(problem, size + 1) <= kMaxTreeBytes) {
    ++size;
  }
  return size;
}

SubsetSearch::End seek_proof(const SubsetProblem& problem, SwapSearch& swaps, Records& records,
                             const Deadline& deadline, Team& team) {
  using End = SubsetSearch::End;
  // Nothing can beat an exact fit.
  Index open = size_of(records) - 1;
  while (open > 0 && records[open].bar == 0) --open;
  if (open == 0) return End::kProven;
  if (walk_bytes(problem, open) <= kMaxTreeBytes &&
      unavoidable_work(problem, open) <= kHopelessRate * std::max(deadline.seconds(), 1.0)) {
    const bool has_ended =
        !deadline.has_passed() && branch_and_bound(problem, open, records, deadline, team);
    return has_ended ? End::kProven : End::kOutOfTime;
  }
  if (const Index small = cheaply_searched(problem, open, deadline);
      small > 1 && !deadline.has_passed()) {
    branch_and_bound(problem, small, records, deadline, team);
    swaps.improve(records, true);
  }
  return End::kOutOfReach;
}

}  // namespace

double log_choices(Index count, Index size) {
  double sum = 0;
  for (Index k = 0; k < std::min(size, count - size); ++k) {
    sum += std::log(static_cast<double>(count - k) / static_cast<double>(k + 1));
  }
  return sum;
}

SubsetSearch search_subsets(const SubsetProblem& problem, Index largest, Index needed,
                            const Deadline& deadline, Team& team) {
  SwapSearch swaps(problem, deadline, team);
  SubsetSearch search{swaps.grow(largest, needed), swaps.was_cut_short(),
                      SubsetSearch::End::kOutOfTime};
  if (search.was_cut_short) return search;
  swaps.improve(search.records, false);
  if (size_of(problem.free) > kQuicklyProven) swaps.improve(search.records, true);
  search.end = seek_proof(problem, swaps, search.records, deadline, team);
  swaps.mend(search.records);
  return search;
}

}  // namespace snapline::internal
