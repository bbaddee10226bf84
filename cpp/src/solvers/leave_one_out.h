#pragma once

#include "solvers/decomposition.h"

namespace snapline::internal {

/// Sums over rows, for each alpha, of a row's weight times its squared error.
struct RowErrors {
  explicit RowErrors(Index alphas);

  /// `weighted` has a row for each weight, and a column for each alpha.
  void add(const Eigen::Ref<const MatrixXd>& weighted, const Eigen::Ref<const VectorXd>& weights);
  void operator+=(const RowErrors& other);

  /// The weighted mean over a table's rows, and its standard error.
  [[nodiscard]] VectorXd mean(const Table& table) const;
  [[nodiscard]] VectorXd standard_error(const Table& table) const;

  VectorXd totals;
  VectorXd squares;
  VectorXd times_weights;
  /// The rows that were left out, because their leverage is too near 1 for the closed form.
  Indices unresolved;
};

/// The errors of predicting each row by ridge on the others, summed over the packed targets, each
/// times its entry of `target_units`. The alphas are in common units, and descend.
RowErrors leave_one_out(const Decomposition& decomposition, const VectorXd& alphas,
                        const VectorXd& target_units, Team& team);

}  // namespace snapline::internal
