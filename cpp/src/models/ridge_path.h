#pragma once

#include "snapline/ridge_path.h"
#include "solvers/decomposition.h"

namespace snapline::internal {

/// The grid's alphas, descending, in the user's units.
VectorXd ridge_alphas(const Decomposition& decomposition, const AlphaGrid& grid);

/// The fits at alphas in common units, which the result has too, and with nothing retained.
RidgePath bare_ridge_path(const Decomposition& decomposition, const VectorXd& alphas, Team& team);
/// The whole result, at the user's alphas.
RidgePath trace_ridge(const Decomposition& decomposition, const VectorXd& alphas, Team& team);

RidgeFit ridge_with_df(const Table& table, const RidgeOptions& options, double df, Team& team);

}  // namespace snapline::internal
