#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "solvers/curvature.h"

namespace snapline::internal {

/// A loss at one point. The gradient is the direction of descent.
struct Expansion {
  double loss = 0;
  VectorXd gradient;
  std::unique_ptr<Curvature> curvature = nullptr;
};

/// All that Newton's method knows of a smooth, convex loss, wherever its rows may be.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective(Objective&&) = delete;
  Objective& operator=(const Objective&) = delete;
  Objective& operator=(Objective&&) = delete;
  virtual ~Objective() = default;

  virtual Expansion expand(const VectorXd& coef, bool with_curvature) = 0;
  /// What the curvature adds to the cost of an expansion, in expansions without it.
  [[nodiscard]] virtual double curvature_cost() const = 0;
};

/// Each column lists coefficients that can all grow alike without changing the loss, as those of
/// one predictor can in a multinomial model. Their sums are held at zero.
using Ties = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic>;

/// The ties of `outputs` equal runs of coefficients, of those that have no L1 penalty.
Ties ties_between(Index outputs, const Penalty& penalty);

/// Minimises a loss plus an elastic-net penalty, over coefficients of standardised columns. It
/// keeps a curvature, corrected as in L-BFGS, for as long as that is cheaper than taking a new one.
class Newton {
 public:
  struct Outcome {
    double loss = 0;
    /// The size of the last step: the most that it changed a coefficient, as a share of that or of
    /// 1, or else the square root of the share of the objective that it gained.
    double last_step = 0;
    /// Whether that is within the tolerance, or the rest is lost in rounding errors.
    bool converged = false;
  };

  Newton(Objective& objective, Ties ties, std::unique_ptr<Curvature> guess = nullptr)
      : objective_(&objective), ties_(std::move(ties)), curvature_(std::move(guess)) {}

  /// `first` is the expansion at `coef`, if the caller has it. A later call keeps the curvature.
  Outcome minimise(VectorXd& coef, const Penalty& penalty, double tol, Budget& budget,
                   Expansion first = {});

  /// With a curvature if `minimise` could not start without one.
  [[nodiscard]] Expansion expand(const VectorXd& coef) {
    return objective_->expand(coef, needs_curvature());
  }

  /// Null until there is one.
  [[nodiscard]] const Curvature* curvature() const { return curvature_.get(); }
  [[nodiscard]] std::unique_ptr<Curvature> release_curvature() { return std::move(curvature_); }

  /// Whether the curvature must be that of the point where it ends.
  bool ends_with_curvature = false;
  /// Is shown the point and the step whenever exact steps fail to shrink, as they do for ever if
  /// there is no minimum. It may throw.
  std::function<void(const VectorXd&, const VectorXd&)> on_creeping;

 private:
  struct Secant {
    VectorXd step;
    /// Of the gradient, with that of the L2 penalty.
    VectorXd fall;
    double product;
  };

  [[nodiscard]] bool needs_curvature() const {
    return !curvature_ || objective_->curvature_cost() == 0;
  }
  void adopt(Expansion expansion);
  [[nodiscard]] VectorXd propose(const VectorXd& coef, const Penalty& penalty, Aim aim);
  [[nodiscard]] VectorXd restrained(const VectorXd& coef, const Penalty& penalty, Aim aim);
  [[nodiscard]] VectorXd untied(const VectorXd& coef, VectorXd step) const;
  [[nodiscard]] VectorXd by_secants(const VectorXd& coef, const Penalty& penalty);
  [[nodiscard]] bool wants_curvature(double size, double rate, double tol) const;
  [[nodiscard]] bool search(VectorXd& coef, const VectorXd& step, const Penalty& penalty,
                            double gain, bool with_curvature);

  Objective* objective_;
  Ties ties_;
  std::unique_ptr<Curvature> curvature_;
  Expansion here_;
  /// Whether the curvature was taken here, and the expansions since it was.
  bool is_fresh_ = false;
  Index age_ = 0;
  std::deque<Secant> secants_;
  static constexpr double kMinReach = 0.01;
  static constexpr double kMaxReach = 8;
  /// The longest step that is trusted, in terms of the largest coefficient.
  double reach_ = kMaxReach;
};

}  // namespace snapline::internal
