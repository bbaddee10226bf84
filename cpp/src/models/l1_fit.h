// Single fits by the lasso's solvers.
#pragma once

#include <vector>

#include "models/unit_problem.h"

namespace snapline::internal {

/// Minimises RSS / 2n + l1_alpha |coef|_1 and the ridge, for each target. Fills in `fit`, and
/// returns the duality gaps.
VectorXd fit_l1(LinearFit& fit, const Table& table, const L1Options& options, double l1_alpha,
                const RidgePenalty& ridge, const std::optional<MatrixXd>& init, Team& team);

/// Fills in a fit from a point for each target, and returns the duality gaps.
VectorXd fill_l1_fit(LinearFit& fit, const UnitProblem& problem,
                     const std::vector<PathPoint>& points, Team& team);

/// The smallest share of the terms that cancel in it at which a point's RSS keeps about 9 digits.
double least_accurate_rss(const UnitProblem& problem);

/// `subject` is such as "The fit".
Warning gap_warning(const std::string& subject, double gap, Index iterations,
                    const L1Options& options);

}  // namespace snapline::internal
