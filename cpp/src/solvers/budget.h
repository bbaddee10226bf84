#pragma once

#include "kernels/team.h"

namespace snapline::internal {

/// The iterations that the solvers of one problem may spend between them.
class Budget {
 public:
  Budget(Index limit, Team& team) : limit_(limit), team_(&team) {}

  /// Counts one iteration, or returns false if none is left.
  [[nodiscard]] bool spend() {
    team_->poll();
    if (is_spent()) return false;
    ++spent_;
    return true;
  }
  /// Counts iterations that were made on another budget.
  void charge(Index iterations) { spent_ += std::min(iterations, left()); }

  [[nodiscard]] bool is_spent() const { return spent_ >= limit_; }
  [[nodiscard]] Index spent() const { return spent_; }
  [[nodiscard]] Index left() const { return limit_ - spent_; }
  [[nodiscard]] Team& team() const { return *team_; }

 private:
  Index limit_;
  Index spent_ = 0;
  Team* team_;
};

}  // namespace snapline::internal
