#pragma once

#include "data/scored_rows.h"
#include "data/sorted_design.h"
#include "solvers/newton.h"

namespace snapline::internal {

/// The mean log-loss on all columns of a sparse design, with a run of coefficients for each output.
/// Its steps are found by conjugate gradients, and take no L1 penalty.
class SparseLikelihood : public Objective {
 public:
  /// The design must outlive it.
  SparseLikelihood(const Response& response, const SortedDesign& design, Team& team)
      : design_(&design), rows_(response, design.row_order()), team_(&team) {}

  Expansion expand(const VectorXd& coef, bool with_curvature) override;
  [[nodiscard]] double curvature_cost() const override { return 0; }

 private:
  const SortedDesign* design_;
  ScoredRows rows_;
  Team* team_;
  MatrixXd scores_;
};

}  // namespace snapline::internal
