#pragma once

#include "snapline/logistic.h"

namespace snapline::internal {

/// From one fit's scores to each class's log probability, less the largest in its row.
Eigen::ArrayXXd relative_odds(const Eigen::Ref<const MatrixXd>& scores, Multiclass multiclass);

}  // namespace snapline::internal
