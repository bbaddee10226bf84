#pragma once

#include "data/sparse_design.h"

namespace snapline::internal {

/// A sparse design's stored columns, after the unit column of an intercept if there is one, for
/// many products. It is held by rows and by columns, so that threads only read what they share; and
/// both are sorted by length, so that the processor foresees where each ends.
class SortedDesign {
 public:
  SortedDesign(const SparseDesign& design, bool has_intercept, Team& team);

  /// Where each row comes from, and each column, counting the intercept's, which stays first.
  [[nodiscard]] const Indices& row_order() const { return row_order_; }
  [[nodiscard]] const Indices& column_order() const { return column_order_; }
  [[nodiscard]] Index cols() const { return size_of(column_order_); }
  /// The intercept's column, padded; empty if there is none.
  [[nodiscard]] const VectorXd& ones() const { return ones_; }

  /// Z coef, which is padded; Z' vectors; and the same with each entry of Z squared. Coefficients
  /// have a run for each vector.
  void times(const VectorXd& coef, MatrixXd& result, Team& team) const;
  void transpose_times(const MatrixXd& vectors, VectorXd& result, Team& team) const;
  [[nodiscard]] VectorXd squares_times(const MatrixXd& vectors, Team& team) const;

 private:
  /// Rows or columns, with cuts between shares of about equal work.
  struct Lines {
    Eigen::VectorXi starts;
    Eigen::VectorXi indices;
    VectorXd values;
    Indices cuts;

    void allot(const Indices& lengths, const Indices& order);
    void multiply(const VectorXd& entries, const Eigen::Ref<const MatrixXd>& vectors,
                  Eigen::Ref<MatrixXd> result, Team& team) const;
  };

  Indices row_order_;
  Indices column_order_;
  Lines rows_;
  Lines columns_;
  VectorXd squares_;
  VectorXd ones_;
};

}  // namespace snapline::internal
