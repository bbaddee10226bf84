#pragma once

#include <memory>
#include <optional>

#include "data/regression.h"
#include "solvers/dual_newton.h"
#include "solvers/exact_solver.h"
#include "solvers/loss.h"

namespace snapline::internal {

/// Half the RSS of a regression. It is minimised exactly, on the Gram matrix of the chosen columns,
/// while they are few enough; and beyond that by sweeps if they are sparse, or else on the dual.
class SquaredLoss : public Loss {
 public:
  SquaredLoss(std::unique_ptr<Regression> regression, Penalty penalty, Team& team);

  [[nodiscard]] const Penalty& penalty() const override { return penalty_; }
  [[nodiscard]] double null_value() const override { return 0.5; }
  [[nodiscard]] Appetite appetite(Index support) const override;

  [[nodiscard]] const Indices& chosen() const override { return regression_->chosen(); }
  void rearrange(const Indices& kept, const Indices& added) override;

  MatrixXd minimise(const VectorXd& start, const VectorXd& alphas, double gap,
                    Budget* budgets) override;
  bool try_harder() override;

  void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& values) override;
  [[nodiscard]] double gradient_error_limit() const override { return error_limit_; }
  /// The gap is the duality gap, as a share of the loss at zero.
  [[nodiscard]] Standing assess(const Candidate& point) const override;

 private:
  MatrixXd minimise_on_dual(VectorXd coef, const VectorXd& alphas, Budget* budgets);
  MatrixXd minimise_by_sweeps(const VectorXd& start, const VectorXd& alphas, double gap,
                              Budget* budgets);
  [[nodiscard]] MatrixXd guesses(const VectorXd& start, const VectorXd& alphas) const;
  [[nodiscard]] bool uses_sweeps() const;

  std::unique_ptr<Regression> regression_;
  Penalty penalty_;
  Team* team_;
  Index capacity_;
  /// Those that the last `minimise` kept, if any, until they are evaluated.
  MatrixXd residuals_;
  double error_limit_ = 1;

  std::unique_ptr<ExactSolver> exact_;
  std::optional<DualNewton> dual_;
  /// What the last call of `minimise` was asked for and returned.
  VectorXd last_alphas_;
  MatrixXd last_coef_;
  /// Sweeps aim at this share of the gap.
  double strictness_ = 0.7;
  bool stalled_ = false;
};

}  // namespace snapline::internal
