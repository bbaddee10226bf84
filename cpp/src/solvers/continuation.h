#pragma once

#include <cmath>
#include <deque>
#include <utility>

#include "solvers/penalty.h"

namespace snapline::internal {

/// The last few solutions along a path, from which the next is guessed.
class Continuation {
 public:
  /// The start is the solution for an infinite alpha.
  explicit Continuation(VectorXd start) { known_.push_back({kInfinite, std::move(start)}); }

  /// `kept` is how many later solutions the path may yet go back over.
  void add(double alpha, VectorXd solution, Index kept = 0) {
    while (known_.size() > 1 && known_.back().alpha <= alpha) known_.pop_back();
    known_.push_back({alpha, std::move(solution)});
    while (static_cast<Index>(known_.size()) > kept + 3) known_.pop_front();
  }

  /// The solution at this alpha if there is one, and otherwise the line in log(alpha) through the
  /// two before it. A coefficient that has a kink at zero stops there.
  [[nodiscard]] VectorXd guess(double alpha, const Penalty& penalty) const {
    constexpr double kMaxReach = 1.5;
    std::size_t count = known_.size();
    while (count > 1 && known_[count - 1].alpha < alpha) --count;
    const Point& last = known_[count - 1];
    if (count < 2) return last.solution;
    const Point& before = known_[count - 2];
    const double reach = std::log(last.alpha / alpha) / std::log(before.alpha / last.alpha);
    if (!(reach > 0)) return last.solution;
    const auto newest = last.solution.array();
    const auto ahead = newest + std::min(reach, kMaxReach) * (newest - before.solution.array());
    return (penalty.l1.array() == 0 || ahead * newest > 0).select(ahead, 0);
  }

  /// As `rearrange_rows`.
  void rearrange(const Indices& kept, Index added) {
    for (Point& point : known_) rearrange_rows(point.solution, kept, added);
  }

 private:
  static constexpr double kInfinite = std::numeric_limits<double>::infinity();

  struct Point {
    double alpha;
    VectorXd solution;
  };

  std::deque<Point> known_;
};

}  // namespace snapline::internal
