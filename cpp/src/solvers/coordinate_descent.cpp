#include "solvers/coordinate_descent.h"

namespace snapline::internal {
namespace {

// On correlated columns the sweeps crawl, and exact steps get there sooner.
constexpr int kMaxSweeps = 30;
// The signs have settled once no more than one in this many changes in a sweep.
constexpr Index kSettled = 100;

int sign_of(double value) { return static_cast<int>(value > 0) - static_cast<int>(value < 0); }

}  // namespace

void find_support_by_coordinate_descent(WorkingSet& set, Budget& budget) {
  CoordinateDescent descent(set);
  Index support = 0;
  for (int sweep = 0; sweep < kMaxSweeps && budget.spend(); ++sweep) {
    Index changes = 0;
    support = 0;
    descent.sweep([&](Index j, double pull, double coef) {
      const double shrunk = set.penalty.shrink(j, pull);
      const double best = shrunk == 0 ? 0 : shrunk / set.curvature(j);
      support += best != 0 ? 1 : 0;
      changes += sign_of(best) != sign_of(coef) ? 1 : 0;
      return best;
    });
    if (changes <= support / kSettled) break;
  }
  // A support beyond the rank would have to be taken apart one column at a time.
  if (support <= set.regression().max_rank() || set.penalty.has_l2()) set.move(descent.step());
}

}  // namespace snapline::internal
