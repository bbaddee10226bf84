#pragma once

#include <optional>

#include "data/scaling.h"

namespace snapline::internal {

/// What a QR decomposition would make of a table: Q' times its packed predictors and its targets.
struct ProjectedTable {
  MatrixXd predictors;
  MatrixXd targets;
};

/// QR gains nothing from sparsity. But sparse columns, such as one-hot ones, mostly fail a Gram
/// matrix by being exactly dependent, and that can be checked against their entries. Returns
/// nothing unless some are, and the rest are well conditioned.
std::optional<ProjectedTable> project_by_sparse_gram(Scaling& scaling, Team& team);

}  // namespace snapline::internal
