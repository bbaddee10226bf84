#pragma once

#include <memory>
#include <optional>

#include "data/moments.h"
#include "data/regression.h"
#include "models/unit_columns.h"
#include "snapline/elastic_net.h"
#include "solvers/path.h"

namespace snapline::internal {

/// A table as the lasso's solvers take it, with columns and targets of at most unit norm, and the
/// way between their units and the user's. A tall table is held as its Gram matrix.
///
/// The table and the options must outlive it, and it must outlive its regressions.
class UnitProblem : public UnitColumns {
 public:
  /// No more than `max_chosen` columns will be chosen; if that is not all, a tall table stays as it
  /// is.
  UnitProblem(const Table& table, const L1Options& options, const RidgePenalty& ridge,
              Index max_chosen, Team& team);
  UnitProblem(const Table& table, const L1Options& options, Team& team)
      : UnitProblem(table, options, {}, table.predictors(), team) {}
  /// For a table whose moments are known.
  UnitProblem(Scaling scaling, const TableMoments& moments, const L1Options& options, Team& team);
  UnitProblem(const UnitProblem&) = delete;
  UnitProblem(UnitProblem&&) = delete;
  UnitProblem& operator=(const UnitProblem&) = delete;
  UnitProblem& operator=(UnitProblem&&) = delete;
  ~UnitProblem() = default;

  [[nodiscard]] const L1Options& options() const { return *options_; }
  [[nodiscard]] bool is_reduced() const { return gram_.size() > 0; }

  [[nodiscard]] std::unique_ptr<Regression> regression(Index target);

  /// The solvers' penalty at their alpha of 1, for the user's l1_alpha |coef|_1 and this ridge.
  [[nodiscard]] Penalty penalty(Index target, double l1_alpha, const RidgePenalty& ridge) const;
  /// The logarithms of the solvers' weights on |coef|^q, for the user's alpha.
  [[nodiscard]] VectorXd log_power_weights(Index target, double alpha, double q) const;
  [[nodiscard]] double natural_alpha(Index target) const {
    return natural_alpha_for(size_of_target(target));
  }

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
  void keep_gram(const TableMoments& moments);
  [[nodiscard]] std::unique_ptr<RowRegression> row_regression(Index target, Team& team);
  /// The norm of a packed target, or 1 if that is zero.
  [[nodiscard]] double spread(Index target) const;
  [[nodiscard]] TargetSize size_of_target(Index target) const {
    return {spread(target), scaling_.exponent(factors_.size() + target)};
  }

  const L1Options* options_;
  Team* team_;
  Index max_chosen_;

  MatrixXd gram_;
  /// Of the unit columns with the packed targets; for a table that is not reduced, at most the
  /// first.
  MatrixXd products_;

  // The rows, or for a tall table its triangular factor, which is made only if it is needed.
  std::optional<TableMoments> triangle_;
  std::unique_ptr<Design> design_;
  std::optional<SparseDesign> sparse_design_;
  MatrixXd targets_;
};

void require_valid(const L1Options& options, const Table& table);

}  // namespace snapline::internal
