#include "solvers/sparse_problem.h"

namespace snapline::internal {

// The L2 penalty is taken as extra rows of a lasso, whose dual point is the residual, shrunk until
// it is feasible. Written this way, the gap is a sum of terms that are each at least zero.
double duality_gap(const SparseProblem& problem, const Iterate& point, const VectorXd& gradient) {
  const VectorXd& coef = point.coef;
  const double rounding = gradient_rounding(1 + coef.lpNorm<1>());

  double shrink = 1;
  double aligned = 0;
  double slack = 0;
  for (Index j = 0; j < coef.size(); ++j) {
    const double bound = problem.l1[j];
    if (std::abs(gradient[j]) > bound + rounding) {
      shrink = std::min(shrink, bound / std::abs(gradient[j]));
    }
    if (coef[j] == 0) continue;
    const double shortfall = bound - (coef[j] > 0 ? gradient[j] : -gradient[j]);
    const double counted = std::abs(shortfall) > rounding ? shortfall : 0;
    slack += counted * std::abs(coef[j]);
    aligned += (bound - counted) * std::abs(coef[j]);
  }
  const double squares =
      point.residual.squaredNorm() + problem.unreachable + problem.l2.dot(coef.cwiseAbs2());
  return std::max(0.0, slack + (1 - shrink) * (aligned + (1 - shrink) * squares / 2));
}

}  // namespace snapline::internal
