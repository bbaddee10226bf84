#include "data/column_view.h"

#include <algorithm>

namespace snapline::internal {
namespace {

// Reaching an entry, in multiply-adds of a matrix product.
constexpr double kReachWork = 16;
// And reaching a column, in entries.
constexpr Index kColumnCost = 12;

/// Calls body(share, run, column), in parallel between shares of about as many entries.
template <typename Body>
void for_each_share(const ColumnRuns& all, Index shares, Team& team, const Body& body) {
  Indices cuts(shares + 1, size_of(all.columns));
  cuts[0] = 0;
  for (Index j = 0, share = 1, entries = 0; share < shares && j < cuts.back(); ++j) {
    entries += all.columns[j].size + kColumnCost;
    if (entries * shares >= (all.entries + kColumnCost * cuts.back()) * share)
      cuts[share++] = j + 1;
  }
  team.parallel_for(shares, kReachWork * static_cast<double>(all.entries), [&](Index share) {
    for (Index k = 0; k < size_of(all.runs); ++k) {
      const Index end = std::min(all.runs[k].end(), cuts[share + 1]);
      for (Index j = std::max(all.runs[k].first, cuts[share]); j < end; ++j) body(share, k, j);
    }
  });
}

/// Each share of a product has vectors of its own to add up.
Index shares_of(const ColumnRuns& all) {
  constexpr Index kLeastEntries = 30'000;
  constexpr Index kMostPairs = 4;
  const Index least = std::max(kLeastEntries, 6 * all.depth * size_of(all.runs));
  if (all.entries < 2 * kLeastEntries) return 1;
  return 2 * std::clamp<Index>(all.entries / least / 2, 1, kMostPairs);
}

}  // namespace

void ColumnRuns::times(const VectorXd& coef, MatrixXd& result, Team& team) const {
  const Index outputs = size_of(runs);
  const Index shares = shares_of(*this);
  result.setZero(depth, outputs);
  MatrixXd others = MatrixXd::Zero(depth, outputs * (shares - 1));
  for_each_share(*this, shares, team, [&](Index share, Index k, Index j) {
    if (coef[j] != 0)
      columns[j].add_to(coef[j],
                        share == 0 ? &result(0, k) : &others(0, (share - 1) * outputs + k));
  });
  for (Index first = 0; first < others.cols(); first += outputs)
    result += others.middleCols(first, outputs);
}

VectorXd ColumnRuns::transpose_times(const MatrixXd& vectors, Team& team,
                                     const VectorXd* wanted) const {
  VectorXd result(size_of(columns));
  for_each_share(*this, shares_of(*this), team, [&](Index /*share*/, Index k, Index j) {
    result[j] = wanted == nullptr || (*wanted)[j] != 0 ? columns[j].dot(&vectors(0, k)) : 0;
  });
  return result;
}

VectorXd ColumnRuns::squares(const MatrixXd& weights, Team& team) const {
  VectorXd result(size_of(columns));
  for_each_share(*this, shares_of(*this), team, [&](Index /*share*/, Index k, Index j) {
    result[j] = columns[j].squares(&weights(0, k));
  });
  return result;
}

}  // namespace snapline::internal
