#pragma once

#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "solvers/penalty.h"

namespace snapline::internal {

/// The last few solutions along a path, from which the next is guessed.
class Continuation {
 public:
  /// The start stands for the solution at an infinite alpha.
  explicit Continuation(VectorXd start) { known_.push_back({kInfinite, std::move(start), 0}); }

  /// `kept` is how many later solutions the path may yet go back over.
  void add(double alpha, VectorXd solution, double loss, Index kept = 0) {
    while (known_.size() > 1 && known_.back().alpha <= alpha) known_.pop_back();
    known_.push_back({alpha, std::move(solution), loss});
    while (static_cast<Index>(known_.size()) > kept + 3) known_.pop_front();
  }

  /// The nearest solution at this alpha or above, or if that is worse, the line in log(alpha)
  /// through it and the one before. `penalty` is that at this alpha. `loss_at` is called last on
  /// the result.
  template <typename Loss>
  [[nodiscard]] VectorXd guess(double alpha, const Penalty& penalty, const Loss& loss_at) const {
    constexpr double kMaxReach = 1.5;
    std::size_t count = known_.size();
    while (count > 1 && known_[count - 1].alpha < alpha) --count;
    const Point& last = known_[count - 1];
    const Point& before = known_[count > 1 ? count - 2 : 0];
    const double reach = std::log(last.alpha / alpha) / std::log(before.alpha / last.alpha);
    if (count > 1 && reach > 0) {
      const auto newest = last.solution.array();
      const auto ahead = newest + std::min(reach, kMaxReach) * (newest - before.solution.array());
      // A coefficient that has a kink at zero stops there.
      VectorXd result = (penalty.l1.array() == 0 || ahead * newest > 0).select(ahead, 0);
      if (loss_at(result) + penalty.value(result) <= last.loss + penalty.value(last.solution))
        return result;
    }
    loss_at(last.solution);
    return last.solution;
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
    double loss;
  };

  std::deque<Point> known_;
};

}  // namespace snapline::internal
