#pragma once

#include "snapline/data.h"

namespace snapline::internal {

/// out += matrix * right, for a matrix of any type and layout.
void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out);

}  // namespace snapline::internal
