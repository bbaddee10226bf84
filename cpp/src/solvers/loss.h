#pragma once

#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// A smooth loss, with the means to minimise it plus a penalty on a few chosen columns. This is all
/// that a `Path` knows of a model. Coefficients have a row for each slot of the chosen columns.
class Loss {
 public:
  /// How many columns to choose beside the support, and how many alphas to solve between checks.
  struct Appetite {
    Index least = 0;
    Index most = 0;
    Index alphas = 0;
  };

  /// One point of the last evaluation.
  struct Candidate {
    Index position;
    double alpha;
    double loss;
    Eigen::Ref<const VectorXd> coef;
    /// On all columns.
    Eigen::Ref<const VectorXd> gradient;
    /// The alpha below which a column that is not chosen would join.
    double outside;
  };

  struct Standing {
    /// How far a point is from the minimum on all columns, in the terms of the path's tolerance.
    double gap = 0;
    double objective = 0;
  };

  Loss() = default;
  Loss(const Loss&) = delete;
  Loss(Loss&&) = delete;
  Loss& operator=(const Loss&) = delete;
  Loss& operator=(Loss&&) = delete;
  virtual ~Loss() = default;

  [[nodiscard]] virtual const Penalty& penalty() const = 0;
  /// The loss at zero.
  [[nodiscard]] virtual double null_value() const = 0;
  [[nodiscard]] virtual Appetite appetite(Index support) const = 0;

  /// The chosen column in each slot.
  [[nodiscard]] virtual const Indices& chosen() const = 0;
  /// Slot i takes the column from slot kept[i], which is i or no longer a slot. `added` follow.
  virtual void rearrange(const Indices& kept, const Indices& added) = 0;

  /// The minimiser at each alpha, to a duality gap of `gap` on the chosen columns, or as near as
  /// that alpha's budget allows.
  virtual MatrixXd minimise(const VectorXd& start, const VectorXd& alphas, double gap,
                            Budget* budgets) = 0;
  /// Makes `minimise` slower and more accurate from here on, or returns false if it cannot.
  virtual bool try_harder() = 0;

  /// For each column of `coef`: the gradient on all columns, and the loss.
  virtual void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& values) = 0;
  /// Large coefficients bring rounding errors into those gradients, but no more than this.
  [[nodiscard]] virtual double gradient_error_limit() const = 0;
  [[nodiscard]] virtual Standing assess(const Candidate& point) const = 0;
  /// Those of the last evaluation's point k, unless centring has taken care of them.
  [[nodiscard]] virtual VectorXd intercepts(Index /*k*/) const { return {}; }
};

}  // namespace snapline::internal
