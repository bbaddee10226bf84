#include "solvers/working_set.h"

namespace snapline::internal {
namespace {

// On correlated columns the sweeps crawl, and exact steps get there sooner.
constexpr int kMaxSweeps = 30;
// The signs have settled once no more than one in this many changes in a sweep.
constexpr Index kSettled = 100;

int sign_of(double value) { return static_cast<int>(value > 0) - static_cast<int>(value < 0); }

}  // namespace

void find_support_by_coordinate_descent(WorkingSet& set, Budget& budget) {
  VectorXd coef = set.coef;
  VectorXd gradient = set.gradient + set.penalty.l2.cwiseProduct(coef);
  Index support = 0;
  for (int sweep = 0; sweep < kMaxSweeps && budget.spend(); ++sweep) {
    Index changes = 0;
    support = 0;
    for (Index j = 0; j < coef.size(); ++j) {
      const double pull = set.penalty.shrink(j, gradient[j] + set.gram(j)[j] * coef[j]);
      const double best = pull == 0 ? 0 : pull / set.curvature(j);
      support += best != 0 ? 1 : 0;
      if (best == coef[j]) continue;
      changes += sign_of(best) != sign_of(coef[j]) ? 1 : 0;
      gradient -= (best - coef[j]) * set.gram(j);
      coef[j] = best;
    }
    if (changes <= support / kSettled) break;
  }
  // A support beyond the rank would have to be taken apart one column at a time.
  if (support <= set.regression().max_rank() || set.penalty.has_l2()) set.move(coef - set.coef);
}

}  // namespace snapline::internal
