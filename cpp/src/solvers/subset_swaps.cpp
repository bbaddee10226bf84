#include "solvers/subset_swaps.h"

#include <algorithm>
#include <limits>

namespace snapline::internal {
namespace {

// The tableau cannot tell a smaller gain from its rounding errors.
constexpr double kLeastSwapGain = 1e-13;
// A thorough search ends after this many swaps without a new low.
constexpr Index kIdleSwaps = 30;

}  // namespace

bool SwapSearch::descend(bool thorough, Records& records) {
  Indices best = tableau_.columns();
  const Index size = size_of(best);
  double lowest = tableau_.rss();
  const double least_gain = thorough ? -std::numeric_limits<double>::infinity() : kLeastSwapGain;
  const Index tenure =
      thorough ? std::min(Tableau::kMaxTenure, (size_of(problem_->free) - size) / 2) : 0;
  // On nearly dependent columns, rounding errors could feign gains without end.
  const Index most = 8 * (size + kIdleSwaps);
  for (Index swaps = 0, idle = 0; swaps < most && idle < kIdleSwaps; ++swaps, ++idle) {
    if (deadline_->has_passed() || !tableau_.swap_best(least_gain, tenure)) break;
    if (!(tableau_.rss() < lowest - kLeastSwapGain)) continue;
    lowest = tableau_.rss();
    best = tableau_.columns();
    idle = 0;
  }
  if (size >= size_of(records)) return false;
  const bool is_promising =
      lowest < records[size].bar + kLeastSwapGain && best != records[size].columns;
  return is_promising && factor_.move_to(best) && enter(records, factor_.subset());
}

/// Tries for a record by adding a column to the one before it, however little that brings.
bool SwapSearch::extend(Index size, Records& records) {
  const Indices& before = records[size - 1].columns;
  if (!factor_.move_to(before)) return false;
  for (const Index column : problem_->free) {
    team_->poll();
    if (std::binary_search(before.begin(), before.end(), column)) continue;
    if (factor_.add(column)) return enter(records, factor_.subset());
  }
  return false;
}

Records SwapSearch::grow(Index largest, Index needed) {
  Records records{factor_.subset()};
  while (size_of(records) <= largest) {
    was_cut_short_ = size_of(records) > needed && deadline_->has_passed();
    if (was_cut_short_) break;
    const bool has_grown = tableau_.move_to(records.back().columns) && tableau_.add_best();
    records.emplace_back();
    if ((has_grown && descend(false, records)) || extend(size_of(records) - 1, records)) continue;
    records.pop_back();
    break;
  }
  return records;
}

void SwapSearch::mend(Records& records) {
  for (Index size = 1; size < size_of(records); ++size) {
    if (records[size - 1].rss < records[size].bar) extend(size, records);
  }
}

bool SwapSearch::search_from(Index source, Index size, bool thorough, Records& records) {
  if (source >= size_of(records) || records[size].bar == 0 || deadline_->has_passed()) return false;
  Indices start = records[source].columns;
  start.push_back(thorough ? size : -size);
  if (!tried_.insert(std::move(start)).second) return false;
  if (!tableau_.move_to(records[source].columns)) return false;
  if (source < size && !tableau_.add_best()) return false;
  if (source > size && !tableau_.drop_best()) return false;
  return descend(thorough, records);
}

void SwapSearch::improve(Records& records, bool thorough) {
  const Index largest = size_of(records) - 1;
  for (bool has_improved = true; has_improved && !deadline_->has_passed();) {
    tableau_.reset();
    has_improved = false;
    for (Index size = largest; size > 0; --size) {
      has_improved |= search_from(size + 1, size, thorough, records);
      has_improved |= search_from(size, size, thorough, records);
    }
    for (Index size = 2; size <= largest; ++size) {
      has_improved |= search_from(size - 1, size, thorough, records);
    }
  }
}

}  // namespace snapline::internal
