// The second derivatives H of a loss, in the forms that a Newton step can be made from.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/budget.h"
#include "solvers/penalty.h"

namespace snapline::internal {

/// How well a step that is found by iteration has to solve its equations.
struct Aim {
  /// The square root of the objective, and the imbalance that Newton's method will settle for.
  double unit = 1;
  double enough = 0;

  /// The share of an imbalance that may be left. Far from the minimum, more work would be wasted.
  [[nodiscard]] double share_of(double imbalance) const {
    constexpr double kFar = 0.3;
    constexpr double kLoosest = 0.9;
    return std::min(kLoosest,
                    std::max(std::min(kFar, std::sqrt(imbalance / unit) / 2), enough / imbalance));
  }
};

class Curvature {
 public:
  Curvature() = default;
  Curvature(const Curvature&) = delete;
  Curvature(Curvature&&) = delete;
  Curvature& operator=(const Curvature&) = delete;
  Curvature& operator=(Curvature&&) = delete;
  virtual ~Curvature() = default;

  /// The step s that minimises s' H s / 2 - gradient' s + penalty(coef + s).
  virtual VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                        Aim aim) = 0;
  /// (H + l2)^-1 right, over the coefficients that are not held at zero, or a quick guess at it.
  virtual VectorXd solve(const VectorXd& coef, const Penalty& penalty, const VectorXd& right) = 0;
};

/// Takes H as diagonal, which will do for a first guess without an L1 penalty.
class DiagonalCurvature : public Curvature {
 public:
  explicit DiagonalCurvature(const VectorXd& diagonal)
      : diagonal_(diagonal.cwiseMax(kLeastCurvature)) {}

  VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                Aim aim) override;
  VectorXd solve(const VectorXd& coef, const Penalty& penalty, const VectorXd& right) override;

  /// Keeps a step in range where the loss is a straight line.
  static constexpr double kLeastCurvature = 1e-280;

 protected:
  /// For one step that is found by iteration. The next goes on from wherever it ends.
  static constexpr Index kMaxPasses = 1000;

  [[nodiscard]] const VectorXd& diagonal() const { return diagonal_; }
  /// What `solve` multiplies each entry by.
  [[nodiscard]] VectorXd compliance(const VectorXd& coef, const Penalty& penalty) const;

 private:
  VectorXd diagonal_;
};

/// Holds both triangles of H, which may be singular. Its steps are exact.
class DenseCurvature : public Curvature {
 public:
  DenseCurvature(MatrixXd hessian, Team& team) : hessian_(std::move(hessian)), team_(&team) {}

  VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                Aim aim) override;
  VectorXd solve(const VectorXd& coef, const Penalty& penalty, const VectorXd& right) override;

  [[nodiscard]] const MatrixXd& hessian() const { return hessian_; }

 private:
  /// H + l2 on these coefficients, with each times its unit, and a little more on the diagonal.
  [[nodiscard]] MatrixXd damped(const Indices& some, const VectorXd& units) const;
  [[nodiscard]] MatrixXd factor_of(const Indices& some, const VectorXd& units);
  [[nodiscard]] VectorXd units_of(const Indices& some, const VectorXd& l2) const;
  [[nodiscard]] VectorXd step_by_active_set(const VectorXd& coef, const VectorXd& gradient,
                                            const Penalty& penalty);

  MatrixXd hessian_;
  Team* team_;
  double damping_ = 1e-14;

  /// What the last `solve` factored.
  Indices face_;
  VectorXd l2_;
  VectorXd units_;
  MatrixXd factor_;
};

/// How far each coefficient that is not held at zero is from its optimality condition.
inline VectorXd imbalance_of(const VectorXd& coef, const VectorXd& gradient,
                             const Penalty& penalty) {
  return gradient - penalty.l2.cwiseProduct(coef) - penalty.l1.cwiseProduct(coef.cwiseSign());
}

/// Whether a step takes no coefficient to, from or across a kink of the penalty.
inline bool keeps_signs(const VectorXd& coef, const VectorXd& step, const Penalty& penalty) {
  return (penalty.l1.array() == 0 || (coef + step).array().sign() == coef.array().sign()).all();
}

}  // namespace snapline::internal
