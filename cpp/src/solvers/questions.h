// The two passes of a logistic fit, for rows that are held elsewhere. The table is a stand-in.
#pragma once

#include "data/logistic_moments.h"
#include "solvers/separation.h"

namespace snapline::internal {

LogisticMoments ask_moments(const Response& response, const RowMap& map, const MatrixXd& coef,
                            bool with_grams);
Margins ask_margins(const Response& response, const RowMap& map, const MatrixXd& direction);

}  // namespace snapline::internal
