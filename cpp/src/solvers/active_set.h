// With the signs of the non-zero coefficients fixed, the objective is a quadratic. Each step goes
// to its minimum, or part of the way, dropping the coefficients that reach zero; at a minimum, the
// columns that violate their optimality conditions join. The objective falls at every step.
#pragma once

#include <vector>

#include "solvers/updated_factor.h"
#include "solvers/working_set.h"

namespace snapline::internal {

/// The members are the slots whose coefficients may be non-zero. Their columns are independent, and
/// their factor is kept from one solve to the next.
class ActiveSet {
 public:
  explicit ActiveSet(WorkingSet& set) : set_(&set), factor_(set.capacity()) {}

  /// Follows a rearrangement of the slots.
  void rearrange(const Indices& kept);
  /// Must be called when the L2 penalty has changed.
  void forget_factor();

  /// Reaches the exact minimum on the set, unless the budget runs out. Returns whether it gave up
  /// early: on columns that had come and gone too often, or on a factor that has grown inaccurate.
  bool solve(Budget& budget);

 private:
  /// A column in terms of the members.
  struct Projection {
    /// Its column of the factor, down to the diagonal entry, which is zero if it depends on them.
    VectorXd above;
    double remainder = 0;
    /// If it nearly depends on them: the step, over the whole set, that trades them for it, and
    /// the little that this step adds to the fitted values.
    VectorXd trade;
    VectorXd left_over;
  };

  // Who is a member: active_set.cpp.
  void adopt_support();
  [[nodiscard]] Indices find_violators();
  [[nodiscard]] Indices violators_among(const Indices& slots);
  void let_in(Indices violators);
  Indices enrol(const Indices& slots);
  void dismiss(const Indices& positions);

  // Steps among the members: active_set_steps.cpp.
  bool descend();
  bool step_and_clip(const VectorXd& direction, const VectorXd& remaining, double gain);
  void take_step(const VectorXd& direction, const VectorXd& remaining, double length,
                 const Indices& clipped);
  bool advance(const VectorXd& direction, double limit, bool smooth_ones_block);

  // Columns that nearly depend on the members: active_set_dependence.cpp.
  void admit(Index j);
  [[nodiscard]] Projection project(Index j);
  bool trade_reaches_zero(Index j, const Projection& projection);

  [[nodiscard]] VectorXd over_set(const VectorXd& member_values) const;
  /// How far the members are from their optimality conditions.
  [[nodiscard]] VectorXd imbalance() const;
  [[nodiscard]] Team& team() const { return budget_->team(); }

  WorkingSet* set_;
  Indices members_;
  UpdatedFactor factor_;

  // These last for one solve.
  Budget* budget_ = nullptr;
  /// Zero for a column that is held at zero.
  VectorXd signs_;
  /// The others that are near to joining. Only their gradients are kept up with between checks.
  Indices watched_;
  std::vector<int> entries_;
  bool held_back_ = false;
  bool stalled_ = false;
};

}  // namespace snapline::internal
