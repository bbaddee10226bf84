// The elastic net as its solvers see it:
//
//     minimise |target - Z b|^2 / 2 + sum_j (l1_j |b_j| + l2_j b_j^2 / 2)
//
// scaled so that the target has unit norm and |z_j|^2 + l2_j = 1.
#pragma once

#include <algorithm>
#include <cmath>

#include "data/design.h"

namespace snapline::internal {

/// The value nearest to zero within `threshold` of `value`.
inline double soft_threshold(double value, double threshold) {
  return value - std::clamp(value, -threshold, threshold);
}

inline Indices support_of(const VectorXd& coef) {
  Indices support;
  for (Index j = 0; j < coef.size(); ++j) {
    if (coef[j] != 0) support.push_back(j);
  }
  return support;
}

struct SparseProblem {
  const Design* design = nullptr;
  VectorXd target;
  /// The part of the target's squared norm that is outside `target`, and that no fit can reach.
  double unreachable = 0;
  VectorXd l1;
  VectorXd l2;
};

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

  [[nodiscard]] bool is_spent() const { return spent_ >= limit_; }
  [[nodiscard]] Index spent() const { return spent_; }
  [[nodiscard]] Team& team() const { return *team_; }

 private:
  Index limit_;
  Index spent_ = 0;
  Team* team_;
};

/// A point on the way to the minimum.
struct Iterate {
  VectorXd coef;
  /// target - Z coef. It is updated along with `coef`, not recomputed: large coefficients that
  /// cancel would bury the gradient along weak directions in rounding errors.
  VectorXd residual;
};

/// The rounding error of a gradient that comes from terms of this size.
inline double gradient_rounding(double size) { return 16 * kEpsilon * size; }

/// A bound on how far the objective at `point` is above its minimum, given the gradient
/// Z' residual - l2 coef. Optimality conditions that are met to rounding count as met.
double duality_gap(const SparseProblem& problem, const Iterate& point, const VectorXd& gradient);

}  // namespace snapline::internal
