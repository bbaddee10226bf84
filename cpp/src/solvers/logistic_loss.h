#pragma once

#include <vector>

#include "data/design.h"
#include "data/sparse_design.h"
#include "solvers/column_likelihood.h"
#include "solvers/continuation.h"
#include "solvers/loss.h"
#include "solvers/row_likelihood.h"

namespace snapline::internal {

/// The mean log-loss for a `Path`, whose columns are a design's, once for each output. Intercepts
/// are kept here. Each alpha is solved by Newton's method on the chosen columns that are near to
/// joining. A sparse design's columns are used as they are stored, without their centring.
class LogisticLoss : public Loss {
 public:
  /// The fit without penalised columns decides where a path starts, so it gets this share of `tol`.
  static constexpr double kFirstPointShare = 1e-5;

  /// One design is null. The other must outlive the loss. `penalty` is for one output.
  LogisticLoss(const Response& response, const Design* dense, const SparseDesign* sparse,
               const NullModel& null_model, const Penalty& penalty, double tol, Team& team);

  [[nodiscard]] const Penalty& penalty() const override { return penalty_; }
  [[nodiscard]] double null_value() const override { return null_loss_; }
  [[nodiscard]] Appetite appetite(Index support) const override;

  [[nodiscard]] const Indices& chosen() const override { return chosen_; }
  void rearrange(const Indices& kept, const Indices& added) override;

  MatrixXd minimise(const VectorXd& start, const VectorXd& alphas, double gap,
                    Budget* budgets) override;
  bool try_harder() override { return false; }

  /// Only of what `minimise` has just returned, or at first of the null model.
  void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& values) override;
  [[nodiscard]] double gradient_error_limit() const override { return 1; }
  /// The gap is zero if Newton's method converged, and otherwise the size of its last step.
  [[nodiscard]] Standing assess(const Candidate& point) const override {
    return standings_[point.position];
  }
  [[nodiscard]] VectorXd intercepts(Index k) const override { return intercepts_.col(k); }

 private:
  // A point is the intercepts, if there are any, and then a coefficient for each slot.
  [[nodiscard]] Index ones() const { return intercepts_.rows(); }
  [[nodiscard]] Index output_of(Index entry) const;
  [[nodiscard]] ColumnView column_of(Index entry) const;
  [[nodiscard]] ColumnRuns runs_of(const Indices& positions) const;
  [[nodiscard]] Ties ties_among(const Indices& positions, const Penalty& penalty) const;
  void keep_copies();
  void lay_out_runs();

  /// These take a point in the order of the runs. `solve` starts from the one that was measured
  /// last, and returns its gap.
  double solve(VectorXd& point, const Penalty& penalty, double tol, Budget& budget);
  Newton::Outcome solve_on(const Indices& active, VectorXd& point, const Penalty& penalty,
                           double tol, Budget& budget);
  void measure(const VectorXd& point);

  const Design* dense_;
  const SparseDesign* sparse_;
  Index predictors_;
  Index outputs_;
  ScoredRows rows_;
  Penalty penalty_;
  double null_loss_;
  double tol_;
  Team* team_;

  Indices chosen_;
  /// A point's entries in the order of their outputs, and their columns in that order.
  Indices order_;
  ColumnRuns runs_;
  /// Of a dense design's columns, those that are chosen.
  std::vector<VectorXd> copies_;
  Continuation known_;
  ColumnLikelihood::Experience experience_;

  /// At the point that was measured last.
  Expansion here_;
  MatrixXd residual_;
  MatrixXd of_rows_;

  /// For each point of the last batch. The residuals have a column for each output too.
  MatrixXd intercepts_;
  MatrixXd residuals_;
  VectorXd losses_;
  std::vector<Standing> standings_;
};

}  // namespace snapline::internal
