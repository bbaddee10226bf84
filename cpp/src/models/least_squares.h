#pragma once

#include <optional>

#include "snapline/elastic_net.h"
#include "snapline/ridge.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

/// `ols` and `ridge` on a table. The options' `fit_intercept` is not read.
OlsFit fit_ols(const Table& table, const OlsOptions& options, Team& team);
RidgeFit fit_ridge(const Table& table, const RidgeOptions& options, Team& team);

/// The warning that a table has this rank, given what depends on what.
Warning rank_warning(const Scaling& scaling, std::optional<Index> rank, const Indices& entangled);

/// An elastic net that has no L1 penalty, by the routes of `ols` and `ridge`. Fills in `fit`, and
/// returns a bound on each target's duality gap.
VectorXd fit_unpenalised(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                         const L1Options& options, Team& team);

}  // namespace snapline::internal
