#pragma once

#include <vector>

#include "kernels/sparse_columns.h"
#include "kernels/team.h"

namespace snapline::internal {

/// One column, dense or sparse. Its rows ascend.
struct ColumnView {
  const double* values = nullptr;
  /// Null if it is dense.
  const int* rows = nullptr;
  Index size = 0;

  [[nodiscard]] Eigen::Map<const VectorXd> entries() const { return {values, size}; }

  [[nodiscard]] double dot(const double* vector) const {
    if (rows == nullptr) return entries().dot(VectorXd::Map(vector, size));
    return sparse_dot(rows, values, size, vector);
  }

  /// vector += factor * column.
  void add_to(double factor, double* vector) const {
    if (rows == nullptr) {
      VectorXd::Map(vector, size) += factor * entries();
    } else {
      for (Index k = 0; k < size; ++k) vector[rows[k]] += factor * values[k];
    }
  }

  /// The same with each entry times the weight of its row.
  void add_to(double factor, const double* weights, double* vector) const {
    if (rows == nullptr) {
      VectorXd::Map(vector, size) += factor * entries().cwiseProduct(VectorXd::Map(weights, size));
    } else {
      for (Index k = 0; k < size; ++k) vector[rows[k]] += factor * values[k] * weights[rows[k]];
    }
  }

  [[nodiscard]] double squares(const double* weights) const {
    if (rows == nullptr) return entries().cwiseAbs2().dot(VectorXd::Map(weights, size));
    double sum = 0;
    for (Index k = 0; k < size; ++k) sum += values[k] * values[k] * weights[rows[k]];
    return sum;
  }
};

/// Columns in runs, one for each output of a model.
struct ColumnRuns {
  std::vector<ColumnView> columns;
  std::vector<Range> runs;
  Index entries = 0;
  /// The length of the vectors that go with them.
  Index depth = 0;
  /// Whether each run starts with an intercept's column, against which the rest are not centred.
  bool needs_centring = false;

  /// Each run times its coefficients.
  void times(const VectorXd& coef, MatrixXd& result, Team& team) const;
  /// Each column times its run's vector, and zero where `wanted` is.
  [[nodiscard]] VectorXd transpose_times(const MatrixXd& vectors, Team& team,
                                         const VectorXd* wanted = nullptr) const;
  /// The sum of each column's squares, with its run's weights.
  [[nodiscard]] VectorXd squares(const MatrixXd& weights, Team& team) const;
};

}  // namespace snapline::internal
