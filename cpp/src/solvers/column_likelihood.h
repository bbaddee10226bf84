#pragma once

#include "data/column_view.h"
#include "data/scored_rows.h"
#include "solvers/newton.h"

namespace snapline::internal {

/// The mean log-loss on a few unit columns, each of which adds to the score of one output. A step
/// comes from their Hessian while that is cheap, and otherwise from passes over them.
class ColumnLikelihood : public Objective {
 public:
  /// `passes` is how many a step is expected to take. It grows if they turn out to take more.
  ColumnLikelihood(const ScoredRows& rows, ColumnRuns columns, double& passes, Team& team);

  Expansion expand(const VectorXd& coef, bool with_curvature) override;
  [[nodiscard]] double curvature_cost() const override { return is_exact() ? hessian_cost_ : 0; }

  /// From what `ScoredRows::apply` gave.
  [[nodiscard]] std::unique_ptr<Curvature> curvature_from(const MatrixXd& of_rows) const;

 private:
  [[nodiscard]] bool is_exact() const { return hessian_cost_ <= *passes_; }

  const ScoredRows* rows_;
  ColumnRuns columns_;
  double* passes_;
  Team* team_;
  /// In passes.
  double hessian_cost_;
  MatrixXd scores_;
  MatrixXd of_rows_;
};

}  // namespace snapline::internal
