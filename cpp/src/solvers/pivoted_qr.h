#pragma once

#include "kernels/block.h"
#include "kernels/team.h"

namespace snapline::internal {

/// What is known of the columns of a matrix that has been scaled to unit norms.
struct ColumnFacts {
  /// Each column's norm in the user's units.
  VectorXd size;
  /// The norm of the error that each unit column may hold.
  VectorXd noise;
  /// A bound on the rank.
  Index max_rank = 0;

  /// The remainder that noise alone could leave, when column j is `coef` times the `basic` ones.
  /// The errors are added up, since they may be related, as those of shares of one total are.
  [[nodiscard]] double tolerance(Index j, const Index* basic,
                                 const Eigen::Ref<const VectorXd>& coef) const;
};

/// Householder QR of those columns that are independent by more than their noise. The next pivot
/// is the column with the largest remainder in the user's units, so the columns that are left out
/// are modest combinations of the chosen ones in those units.
class PivotedQr {
 public:
  /// `columns` has unit norms; `labels` are their indices in `facts`.
  PivotedQr(MatrixXd columns, Indices labels, const ColumnFacts& facts, Team& team);

  /// The labels of the chosen columns, in the order of the factors.
  [[nodiscard]] const Indices& basic() const { return labels_; }
  [[nodiscard]] MatrixXd upper() const;
  [[nodiscard]] MatrixXd orthonormal(Team& team) const;
  /// Q' times each of these columns.
  [[nodiscard]] MatrixXd project(MatrixXd columns, Team& team) const;

 private:
  /// Applies reflection k to one column.
  void reflect(Index k, Eigen::Ref<VectorXd> column) const;

  MatrixXd packed_;
  VectorXd weights_;
  Indices labels_;
};

}  // namespace snapline::internal
