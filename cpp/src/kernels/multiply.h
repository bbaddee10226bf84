#pragma once

#include "kernels/team.h"
#include "snapline/data.h"

namespace snapline::internal {

/// out += matrix * right, for a matrix of any type and layout.
void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out);
/// The same, with the rows shared out.
void add_product(const MatrixView& matrix, const Eigen::Ref<const MatrixXd>& right,
                 Eigen::Ref<MatrixXd> out, Team& team);

/// left * right.
MatrixXd product(const MatrixView& left, const Eigen::Ref<const MatrixXd>& right, Team& team);

}  // namespace snapline::internal
