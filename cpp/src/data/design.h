#pragma once

#include "data/scaling.h"
#include "kernels/block.h"
#include "kernels/team.h"

namespace snapline::internal {

/// A matrix Z that solvers reach a few columns at a time, and that is never formed whole: either
/// a table's centred and weighted predictors, or a plain matrix, with each column times a factor.
/// Its columns, and the vectors that go with them, have `depth()` rows, the last few being zero.
class Design {
 public:
  Design(const Scaling& scaling, VectorXd factors);
  Design(const MatrixView& matrix, VectorXd factors);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index depth() const { return padded(rows_); }
  [[nodiscard]] Index cols() const { return factors_.size(); }
  [[nodiscard]] const VectorXd& factors() const { return factors_; }

  /// Some rows of the columns indices[0] to indices[target.cols - 1].
  void pack(Range rows, const Index* indices, const Block& target) const;
  [[nodiscard]] MatrixXd columns(const Indices& indices) const;

  /// The memory that these columns are packed from.
  [[nodiscard]] MatrixView memory(Range cols) const { return slice(matrix_, {0, rows_}, cols); }

  /// Z coef and Z' vectors.
  [[nodiscard]] MatrixXd times(const MatrixXd& coef, Team& team) const;
  [[nodiscard]] MatrixXd transpose_times(const MatrixXd& vectors, Team& team) const;
  /// Z' vectors from X as it lies in memory, which is faster. Unless its columns' means are modest,
  /// that would cancel more than three digits, and this is `transpose_times`.
  void quick_transpose_times(const MatrixXd& vectors, Eigen::Ref<MatrixXd> result,
                             Team& team) const;
  /// The upper triangle of Z Z', `rows()` square, over the chosen columns.
  [[nodiscard]] MatrixXd row_gram(const Indices& indices, Team& team) const;

 private:
  void pack_adjacent(Range rows, Range cols, const Block& target) const;

  const Scaling* scaling_ = nullptr;
  MatrixView matrix_;
  Index rows_;
  VectorXd roots_;
  VectorXd factors_;
  bool readable_in_place_ = true;
};

/// The square roots of the weights, and the centred and weighted targets, padded like a design's.
VectorXd root_weights(const Table& table);
MatrixXd centred_targets(const Scaling& scaling);

/// The vectors that go with a design of a plain matrix.
MatrixXd with_padding(const MatrixXd& vectors);

/// 1 / value, and 0 for 0: the factors that give columns of these norms a norm of 1.
VectorXd reciprocals(const VectorXd& values);

}  // namespace snapline::internal
