// A lasso's penalty falls as alpha rises, along straight pieces. So the secant method ends exactly,
// once two of its points are on the piece that meets the bound.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "solvers/path.h"

namespace snapline::internal {
namespace {

constexpr double kMet = 1e-13;
constexpr double kLongestStride = 8;
// From above this share of the largest alpha, the leap to 0 can be dear and is often in vain.
constexpr double kSlightAlpha = 1e-7;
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

class BoundSearch {
 public:
  BoundSearch(Path& path, const Penalty& penalty, double bound, double tol)
      : path_(&path), penalty_(&penalty), bound_(bound), tol_(tol) {}

  Trial run() {
    above_ = attempt(path_->largest_alpha());
    if (above_.excess >= 0 || above_.alpha == 0) return above_;
    if (!descend()) return below_;
    close_in();

    // What is left is below the resolution of alpha, or of the solver.
    const double share = is_met(below_) ? 1 : above_.excess / (above_.excess - below_.excess);
    PathPoint point = blend(above_.point, below_.point, share, penalty_->l1.size());
    point.iterations = iterations_;
    return {below_.alpha + (1 - share) * (above_.alpha - below_.alpha), std::move(point)};
  }

 private:
  Trial attempt(double alpha) {
    Trial trial{alpha, std::move(path_->follow(VectorXd::Constant(1, alpha))[0])};
    trial.point.iterations = iterations_ += trial.point.iterations;
    trial.excess = penalty_->l1(at(trial.point.support)).dot(trial.point.coef.cwiseAbs()) - bound_;
    return trial;
  }

  [[nodiscard]] bool is_met(const Trial& trial) const {
    return std::abs(trial.excess) <= kMet * bound_;
  }

  /// Lowers alpha until the bound is passed. Returns false if it ends within the bound instead.
  bool descend() {
    const double slight = kSlightAlpha * above_.alpha;
    below_ = attempt(above_.alpha / 2);
    while (below_.excess < 0 && !is_met(below_)) {
      if (below_.point.gap > tol_) return false;
      const double expected = secant(above_, above_.excess, below_, below_.excess);
      // Only from the last piece does alpha = 0 give the least penalty of all the best fits.
      const bool at_end = below_.alpha < std::numeric_limits<double>::min();
      const bool looks_slack = below_.alpha < slight && !(expected > 0);
      if (at_end || (looks_slack && above_.point.support == below_.point.support)) {
        Trial limit = attempt(0);
        if (limit.excess <= 0) below_ = std::move(limit);
        if (at_end || below_.alpha == 0) return false;
      }
      const double furthest = below_.alpha / kLongestStride;
      const double alpha = expected > furthest && expected < below_.alpha ? expected : furthest;
      above_ = std::exchange(below_, attempt(alpha));
    }
    return true;
  }

  /// By the Illinois rule: an end that stays has its excess halved.
  void close_in() {
    double above_excess = above_.excess;
    double below_excess = below_.excess;
    std::optional<bool> moved_below;
    for (int count = 0; count < kMaxSecants && !is_met(below_); ++count) {
      const double alpha = secant(above_, above_excess, below_, below_excess);
      const bool is_between = alpha > below_.alpha && alpha < above_.alpha;
      if (!is_between) return;
      Trial trial = attempt(alpha);
      const bool is_below = trial.excess >= 0 || is_met(trial);
      if (is_below == std::exchange(moved_below, is_below))
        (is_below ? above_excess : below_excess) /= 2;
      (is_below ? below_excess : above_excess) = trial.excess;
      (is_below ? below_ : above_) = std::move(trial);
    }
  }

  Path* path_;
  const Penalty* penalty_;
  double bound_;
  double tol_;
  Index iterations_ = 0;
  /// The ends of the range of alphas.
  Trial above_;
  Trial below_;
};

}  // namespace

std::pair<double, PathPoint> meet_bound(Path& path, const Penalty& penalty, double bound,
                                        double tol) {
  Trial found = BoundSearch(path, penalty, bound, tol).run();
  return {found.alpha, std::move(found.point)};
}

}  // namespace snapline::internal
