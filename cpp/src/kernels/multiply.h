#pragma once

#include <utility>

#include "snapline/data.h"

namespace snapline::internal {

/// out += matrix * right, for a matrix of any type and layout.
void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out);

inline MatrixView transposed(const MatrixView& view) {
  MatrixView result = view;
  std::swap(result.rows, result.cols);
  std::swap(result.row_stride, result.col_stride);
  return result;
}

}  // namespace snapline::internal
