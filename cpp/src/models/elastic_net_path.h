#pragma once

#include "models/unit_problem.h"
#include "snapline/elastic_net_path.h"

namespace snapline::internal {

/// The least alpha at which the lasso leaves out every penalised column.
double largest_lasso_alpha(UnitProblem& problem, Team& team);

/// The alphas of an elastic net's grid, given that.
VectorXd elastic_net_alphas(const AlphaGrid& grid, double largest_for_lasso, double l1_ratio);

ElasticNetPath trace_path(UnitProblem& problem, const AlphaGrid& grid, double l1_ratio, Team& team);

}  // namespace snapline::internal
