#pragma once

#include <memory>

#include "data/column_view.h"
#include "solvers/curvature.h"

namespace snapline::internal {

/// The Hessian of the log-loss on some columns, never formed. Sweeps of coordinate descent choose a
/// step's signs, and where they crawl, conjugate gradients go towards the minimum for those.
/// `passes` is raised if a step takes more. It and the columns must outlive the
/// result.
std::unique_ptr<Curvature> swept_curvature(const ColumnRuns& columns, const MatrixXd& of_rows,
                                           double& passes, Team& team);

}  // namespace snapline::internal
