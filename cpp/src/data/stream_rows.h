#pragma once

#include "data/table.h"

namespace snapline::internal {

/// A table's rows as z = [1, (x - means) / spreads], a few at a time. The 1 is 0 if there is no
/// intercept, and so is a column without spread. Vectors of rows are padded.
class StreamRows {
 public:
  /// A sparse table's rows stay so if `keeps_sparse`.
  StreamRows(const Table& table, bool keeps_sparse);

  /// Must come before `load`.
  void standardize(const VectorXd& means, const VectorXd& spreads);

  /// The most rows that may be loaded, and the fewest that outweigh the work on each column.
  [[nodiscard]] Index most() const { return most_; }
  [[nodiscard]] Index least() const { return least_; }

  /// Rows without weight become zero if they are dense.
  void load(Range rows, const double* weights);

  /// Z coef, Z' vectors, and the weighted sum of the squares of each column.
  void times(const MatrixXd& coef, const Block& result) const;
  [[nodiscard]] MatrixXd transpose_times(const Block& vectors) const;
  [[nodiscard]] VectorXd squares(const double* weights) const;
  /// Of dense rows, which it uses up: adds the upper triangle of their weighted Gram matrix, before
  /// each column is multiplied by its factor.
  void add_gram(const double* weights, MatrixXd& gram, Team& team);
  [[nodiscard]] const VectorXd& factors() const { return factors_; }

 private:
  using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

  /// Calls visit(row among those loaded, column, scaled value).
  template <typename Visit>
  void for_each_entry(const Visit& visit) const;

  const Table* table_;
  /// A column of z is (x * scale - shift) * factor, with the intercept's first among the factors.
  VectorXd scale_;
  VectorXd shift_;
  VectorXd factors_;
  bool is_sparse_;
  ByRows sparse_;
  Index least_;
  Index most_;
  BlockBuffer buffer_;
  Range rows_;
  Block block_;
};

}  // namespace snapline::internal
