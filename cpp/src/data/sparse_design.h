#pragma once

#include "data/scaling.h"
#include "kernels/block.h"
#include "kernels/team.h"

namespace snapline::internal {

/// The centred and weighted predictors of a sparse table, with each column times a factor. They are
/// held as Z = S - roots offsets', where S is as sparse as X, or nearly.
class SparseDesign {
 public:
  SparseDesign(const Scaling& scaling, const VectorXd& factors, Team& team);

  [[nodiscard]] Index rows() const { return stored_.rows(); }
  [[nodiscard]] Index cols() const { return stored_.cols(); }
  [[nodiscard]] const SparseMatrix& stored() const { return stored_; }
  /// The square roots of the weights, padded with zeros, and the sum of their squares.
  [[nodiscard]] const VectorXd& roots() const { return roots_; }
  [[nodiscard]] double weight_sum() const { return weight_sum_; }
  [[nodiscard]] const VectorXd& offsets() const { return offsets_; }
  [[nodiscard]] const VectorXd& squared_norms() const { return squared_norms_; }
  [[nodiscard]] Index entries(Index j) const {
    return stored_.outerIndexPtr()[j + 1] - stored_.outerIndexPtr()[j];
  }

  /// Z coef, where `coef` has a row for each of the chosen columns. The result is padded.
  [[nodiscard]] MatrixXd times(const Indices& chosen, const MatrixXd& coef, Team& team) const;
  /// Z' vectors, for the chosen columns.
  void transpose_times(const Indices& chosen, const MatrixXd& vectors, Eigen::Ref<MatrixXd> result,
                       Team& team) const;

  /// About what a pass over these columns costs, in the multiply-adds of a dense kernel.
  [[nodiscard]] double work(const Indices& chosen) const;

 private:
  SparseMatrix stored_;
  VectorXd roots_;
  double weight_sum_;
  VectorXd offsets_;
  VectorXd squared_norms_;
};

/// Adds the sums of a sparse table's packed predictors.
void add_sparse_sums(const Scaling& scaling, ColumnSums& sums, Team& team);

/// The upper triangle of the Gram matrix of a sparse table's packed [1 X y], without the ones if
/// there is no intercept.
MatrixXd sparse_gram(const Scaling& scaling, Team& team);

}  // namespace snapline::internal
