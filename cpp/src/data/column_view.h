#pragma once

#include <vector>

#include "kernels/sparse_columns.h"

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

  /// Writes each entry times the factor of its row, and returns that column.
  ColumnView times(const double* factors, double* target) const {
    if (rows == nullptr) {
      VectorXd::Map(target, size) = entries().cwiseProduct(VectorXd::Map(factors, size));
    } else {
      for (Index k = 0; k < size; ++k) target[k] = values[k] * factors[rows[k]];
    }
    return {target, rows, size};
  }
};

/// Columns in runs, one for each output of a model.
struct ColumnRuns {
  std::vector<ColumnView> columns;
  std::vector<Range> runs;
  Index entries = 0;
  /// The length of the vectors that go with them.
  Index depth = 0;

  /// Each run times its coefficients.
  void times(const VectorXd& coef, MatrixXd& result) const {
    result.setZero(depth, size_of(runs));
    for (Index k = 0; k < size_of(runs); ++k) {
      for (Index j = runs[k].first; j < runs[k].end(); ++j) {
        if (coef[j] != 0) columns[j].add_to(coef[j], &result(0, k));
      }
    }
  }

  /// Each column times its run's vector, and zero where `wanted` is.
  [[nodiscard]] VectorXd transpose_times(const MatrixXd& vectors,
                                         const VectorXd* wanted = nullptr) const {
    VectorXd result(size_of(columns));
    for (Index k = 0; k < size_of(runs); ++k) {
      for (Index j = runs[k].first; j < runs[k].end(); ++j) {
        result[j] = wanted == nullptr || (*wanted)[j] != 0 ? columns[j].dot(&vectors(0, k)) : 0;
      }
    }
    return result;
  }
};

}  // namespace snapline::internal
