#include "solvers/working_set.h"

namespace snapline::internal {
namespace {

// On correlated columns the sweeps crawl, and exact steps get there sooner.
constexpr int kMaxSweeps = 100;

int sign_of(double value) { return static_cast<int>(value > 0) - static_cast<int>(value < 0); }

}  // namespace

void find_support_by_coordinate_descent(WorkingSet& set, Budget& budget) {
  VectorXd coef = set.coef;
  VectorXd gradient = set.gradient;
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMaxSweeps && budget.spend(); ++sweep) {
    changed = false;
    for (Index j = 0; j < coef.size(); ++j) {
      const double curvature = set.gram(j, j);
      const double best = soft_threshold(gradient[j] + curvature * coef[j], set.l1[j]) / curvature;
      if (best == coef[j]) continue;
      changed = changed || sign_of(best) != sign_of(coef[j]);
      gradient -= (best - coef[j]) * set.gram.col(j);
      coef[j] = best;
    }
  }
  set.move(coef - set.coef);
}

}  // namespace snapline::internal
