#pragma once

#include <memory>
#include <optional>

#include "data/moments.h"
#include "data/regression.h"
#include "snapline/elastic_net.h"
#include "solvers/path.h"
#include "solvers/ridge_penalty.h"

namespace snapline::internal {

/// A table as the lasso's solvers take it, with columns and targets of at most unit norm, and the
/// way between their units and the user's. A tall table is held as its Gram matrix.
///
/// The table and the options must outlive it, and it must outlive its regressions.
class UnitProblem {
 public:
  /// A column is made shorter than 1 only to keep the curvature that `ridge` gives it in range.
  /// No more than `max_chosen` columns will be chosen; if that is not all, a tall table stays as it
  /// is.
  UnitProblem(const Table& table, const L1Options& options, const RidgePenalty& ridge,
              Index max_chosen, Team& team);
  UnitProblem(const Table& table, const L1Options& options, Team& team)
      : UnitProblem(table, options, {}, table.predictors(), team) {}
  /// For a table whose moments are known.
  UnitProblem(Scaling scaling, const Moments& moments, const L1Options& options, Team& team);
  UnitProblem(const UnitProblem&) = delete;
  UnitProblem(UnitProblem&&) = delete;
  UnitProblem& operator=(const UnitProblem&) = delete;
  UnitProblem& operator=(UnitProblem&&) = delete;
  ~UnitProblem() = default;

  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] const Table& table() const { return scaling_.table(); }
  [[nodiscard]] const L1Options& options() const { return *options_; }
  [[nodiscard]] bool is_reduced() const { return gram_.size() > 0; }

  [[nodiscard]] std::unique_ptr<Regression> regression(Index target);

  /// The solvers' penalty at their alpha of 1, for the user's l1_alpha |coef|_1 and this ridge.
  [[nodiscard]] Penalty penalty(Index target, double l1_alpha, const RidgePenalty& ridge) const;
  /// An alpha of the user's that leaves out every penalised column, but only just if one of them is
  /// the target. With it as their 1, the solvers' alphas are of a moderate size.
  [[nodiscard]] double natural_alpha(Index target) const;

  /// The solvers' coefficients for the user's.
  [[nodiscard]] VectorXd to_unit(Index target, const Eigen::Ref<const VectorXd>& coef) const;
  /// A point's coefficients and RSS in packed units.
  [[nodiscard]] VectorXd packed_coef(Index target, const PathPoint& point) const;
  [[nodiscard]] double packed_rss(Index target, const PathPoint& point) const;
  /// The user's objective at zero.
  [[nodiscard]] double null_objective(Index target) const;
  /// The solvers' L1 penalty that stands for the user's, if their alpha of 1 is the user's `alpha`.
  [[nodiscard]] double unit_bound(Index target, double bound, double alpha) const;

 private:
  void choose_factors(const RidgePenalty& ridge);
  void keep_gram(const Moments& moments);
  [[nodiscard]] std::unique_ptr<RowRegression> row_regression(Index target, Team& team);
  /// The norm of a packed target, or 1 if that is zero.
  [[nodiscard]] double spread(Index target) const;
  [[nodiscard]] double penalty_factor(Index j) const {
    return options_->penalty_factor ? (*options_->penalty_factor)[j] : 1;
  }

  Scaling scaling_;
  const L1Options* options_;
  Team* team_;
  Index max_chosen_;
  /// A unit column is the packed one times its factor.
  VectorXd factors_;

  MatrixXd gram_;
  /// Of the unit columns with the packed targets; for a table that is not reduced, at most the
  /// first.
  MatrixXd products_;

  // The rows, or for a tall table its triangular factor, which is made only if it is needed.
  std::optional<Moments> triangle_;
  std::unique_ptr<Design> design_;
  std::optional<SparseDesign> sparse_design_;
  MatrixXd targets_;
};

/// Whether a table is best reduced to its Gram matrix.
bool is_tall(const Table& table);

void require_valid(const L1Options& options, const Table& table);
void require_l1_ratio(double l1_ratio);

}  // namespace snapline::internal
