// A lasso's penalty falls as alpha rises, along straight pieces. So the secant method ends exactly,
// once two of its points are on the piece that meets the bound.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "solvers/path.h"

namespace snapline::internal {
namespace {

constexpr double kMet = 1e-13;
constexpr double kLongestStride = 8;
constexpr int kMaxSecants = 100;

struct Trial {
  double alpha = 0;
  PathPoint point;
  /// The penalty less the bound.
  double excess = 0;
};

double secant(const Trial& a, double a_excess, const Trial& b, double b_excess) {
  return a.alpha + (b.alpha - a.alpha) * (a_excess / (a_excess - b_excess));
}

/// The point that is `share` of the way from a to b.
PathPoint blend(const PathPoint& a, const PathPoint& b, double share, Index cols) {
  VectorXd coef = VectorXd::Zero(cols);
  coef(at(a.support)) = (1 - share) * a.coef;
  coef(at(b.support)) += share * b.coef;
  Indices support = support_of(coef);
  VectorXd values = coef(at(support));
  return {std::move(support), std::move(values), (1 - share) * a.loss + share * b.loss,
          std::max(a.gap, b.gap)};
}

}  // namespace

std::pair<double, PathPoint> meet_bound(Path& path, const Penalty& penalty, double bound) {
  Index iterations = 0;
  const auto attempt = [&](double alpha) {
    Trial trial{alpha, std::move(path.follow(VectorXd::Constant(1, alpha))[0])};
    trial.point.iterations = iterations += trial.point.iterations;
    trial.excess = penalty.l1(at(trial.point.support)).dot(trial.point.coef.cwiseAbs()) - bound;
    return trial;
  };
  const auto is_met = [&](const Trial& trial) { return std::abs(trial.excess) <= kMet * bound; };

  Trial above = attempt(path.largest_alpha());
  if (above.excess >= 0 || above.alpha == 0) return {above.alpha, std::move(above.point)};
  Trial below = attempt(above.alpha / 2);
  while (below.excess < 0 && !is_met(below)) {
    const double expected = secant(above, above.excess, below, below.excess);
    // Only from the last piece does alpha = 0 give the least penalty of all the best fits.
    const bool at_end = below.alpha < std::numeric_limits<double>::min();
    if (at_end || (!(expected > 0) && above.point.support == below.point.support)) {
      Trial limit = attempt(0);
      if (at_end || limit.excess <= 0) return {0, std::move(limit.point)};
    }
    const double furthest = below.alpha / kLongestStride;
    const double alpha = expected > furthest && expected < below.alpha ? expected : furthest;
    above = std::exchange(below, attempt(alpha));
  }

  // The Illinois rule: an end that stays has its excess halved.
  double above_excess = above.excess;
  double below_excess = below.excess;
  int last_side = 0;
  for (int count = 0; count < kMaxSecants && !is_met(below); ++count) {
    const double alpha = secant(above, above_excess, below, below_excess);
    if (!(alpha > below.alpha && alpha < above.alpha)) break;
    Trial trial = attempt(alpha);
    const int side = trial.excess >= 0 || is_met(trial) ? 1 : -1;
    if (side == std::exchange(last_side, side)) (side > 0 ? above_excess : below_excess) /= 2;
    (side > 0 ? below_excess : above_excess) = trial.excess;
    (side > 0 ? below : above) = std::move(trial);
  }

  // What is left is below the resolution of alpha, or of the solver.
  const double share = is_met(below) ? 1 : above.excess / (above.excess - below.excess);
  PathPoint point = blend(above.point, below.point, share, penalty.l1.size());
  point.iterations = iterations;
  return {below.alpha + (1 - share) * (above.alpha - below.alpha), std::move(point)};
}

}  // namespace snapline::internal
