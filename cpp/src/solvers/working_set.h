#pragma once

#include "data/regression.h"
#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// A penalised regression on its chosen columns, with their Gram matrix, and a point on the way to
/// its minimum. Everything has an entry for each slot.
class WorkingSet {
 public:
  /// Only the part of the capacity that gets used takes up memory.
  WorkingSet(Regression& regression, Index capacity, Team& team);

  /// Follows the regression, which has just been rearranged. `restart` must come next.
  void rearrange(const Indices& kept);
  void restart(const VectorXd& start, Penalty own_penalty);
  void change_penalty(Penalty own_penalty);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index capacity() const { return gram_.cols(); }
  /// Without the L2 penalty.
  [[nodiscard]] auto gram(Index j) const { return gram_.col(j).head(size_); }
  [[nodiscard]] double curvature(Index j) const { return gram_(j, j) + penalty.l2[j]; }
  [[nodiscard]] Regression& regression() const { return *regression_; }

  /// Adds `step` to the coefficients, and brings the whole gradient up to date.
  void move(const VectorXd& step);
  /// Brings the gradient up to date after a change to `coef`: all of it, or in some slots.
  void refresh();
  void refresh(const Indices& slots);
  /// The error to expect in the gradient.
  [[nodiscard]] double rounding() const;

  /// A precise set takes its gradient from the residual, and changes only through `move`. The
  /// residual is updated, not recomputed: large coefficients that cancel would bury the gradient
  /// along weak directions in rounding errors.
  void make_precise();
  [[nodiscard]] bool is_precise() const { return rows_ != nullptr; }
  [[nodiscard]] VectorXd residual() const { return is_precise() ? residual_ : fresh_residual(); }
  /// Recomputes the residual if the updates have left it further off than that would, and says so.
  bool correct_drift();

  Penalty penalty;
  VectorXd coef;
  /// Z' residual - l2 coef.
  VectorXd gradient;

 private:
  void extend();
  [[nodiscard]] VectorXd fresh_residual() const;

  Regression* regression_;
  Team* team_;
  Index size_ = 0;
  /// Both triangles.
  MatrixXd gram_;
  VectorXd products_;
  RowRegression* rows_ = nullptr;
  VectorXd residual_;
};

}  // namespace snapline::internal
