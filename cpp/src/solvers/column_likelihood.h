#pragma once

#include "data/column_view.h"
#include "data/scored_rows.h"
#include "solvers/newton.h"

namespace snapline::internal {

/// The mean log-loss on a few unit columns, each of which adds to the score of one output. A step
/// comes from their Hessian while that is cheap, and otherwise from passes over them.
class ColumnLikelihood : public Objective {
 public:
  /// What lasts from one set of columns to the next.
  struct Experience {
    /// How many passes a step is expected to take. It grows if they turn out to take more.
    double passes = 40;
    /// Of two classes, the last Hessian, the names of its columns, the roots of its rows'
    /// curvatures, and the expansions that have been spent for want of a newer one.
    MatrixXd hessian;
    Indices names;
    MatrixXd roots;
    double overspent = 0;
  };

  /// A column has the same name in every set.
  ColumnLikelihood(const ScoredRows& rows, ColumnRuns columns, Indices names,
                   Experience& experience, Team& team);

  Expansion expand(const VectorXd& coef, bool with_curvature) override;
  [[nodiscard]] double curvature_cost() const override { return is_exact() ? hessian_cost_ : 0; }

  /// From what `ScoredRows::apply` gave.
  [[nodiscard]] std::unique_ptr<Curvature> curvature_from(const MatrixXd& of_rows);
  /// The last Hessian, extended to these columns; or null if a new one is worth its cost.
  [[nodiscard]] std::unique_ptr<Curvature> recall();

 private:
  [[nodiscard]] bool is_exact() const {
    return hessian_cost_ <= experience_->passes * (is_kept() ? 4 : 1);
  }
  /// Whether a Hessian takes so much longer to make than to factor that it is worth keeping.
  [[nodiscard]] bool is_kept() const {
    constexpr Index kLeastSize = 100;
    const Index size = size_of(names_);
    return columns_.runs.size() == 1 && !is_sparse_ && size >= kLeastSize &&
           3 * size <= 2 * columns_.depth;
  }

  const ScoredRows* rows_;
  ColumnRuns columns_;
  Indices names_;
  Experience* experience_;
  Team* team_;
  bool is_sparse_;
  /// In passes.
  double hessian_cost_ = 0;
  MatrixXd scores_;
  MatrixXd of_rows_;
};

}  // namespace snapline::internal
