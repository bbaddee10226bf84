#pragma once

#include "data/regression.h"
#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// A convex penalty on the chosen columns, to which curvature has been added.
class ProximalPenalty {
 public:
  ProximalPenalty() = default;
  ProximalPenalty(const ProximalPenalty&) = delete;
  ProximalPenalty(ProximalPenalty&&) = delete;
  ProximalPenalty& operator=(const ProximalPenalty&) = delete;
  ProximalPenalty& operator=(ProximalPenalty&&) = delete;
  virtual ~ProximalPenalty() = default;

  /// Gives each coefficient at least this curvature, and returns what that adds to its own.
  virtual VectorXd raise_to(double floor) = 0;
  /// The coefficients at which the penalty has these slopes, and how fast they follow the slopes.
  virtual VectorXd coef_at(VectorXd pull) = 0;
  virtual VectorXd compliance(const VectorXd& coef) = 0;
  /// Whether the last compliance foretold a move, to a small part of `size`, from its `change` in
  /// the pull.
  virtual bool is_linear(const VectorXd& from, const VectorXd& to, const VectorXd& change,
                         double size) = 0;
};

/// Solves a penalised regression whose support is larger than the number of rows, on the chosen
/// columns and with no matrix larger than rows x rows.
class DualNewton {
 public:
  explicit DualNewton(const RowRegression& rows) : rows_(&rows) {}

  /// Follows a rearrangement of the slots, before the regression makes it.
  void rearrange(const Indices& kept, Index added, Team& team);

  /// Brings `coef` to the minimum, unless the budget runs out. If it is the minimum for the penalty
  /// times `ratio`, that makes a good start; 0 stands for any other point.
  void solve(const Penalty& penalty, double ratio, VectorXd& coef, Budget& budget);
  void solve(ProximalPenalty& penalty, double ratio, VectorXd& coef, Budget& budget);

 private:
  class Round;

  /// Z diag(weights) Z', from the last one if few of the weights have changed their proportions.
  [[nodiscard]] MatrixXd row_gram(const VectorXd& weights, Team& team);
  void add_to_gram(const VectorXd& weights, Team& team);

  const RowRegression* rows_;
  MatrixXd gram_;
  VectorXd weights_;
};

}  // namespace snapline::internal
