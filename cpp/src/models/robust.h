#pragma once

#include "data/table.h"
#include "snapline/ols.h"

namespace snapline::internal {

void require_valid_covariance(const Table& table, const OlsOptions& options);

/// Adds the covariance that the options ask for to what a fit of this table has retained.
void add_robust_covariance(OlsFit& fit, const Table& table, const OlsOptions& options, Team& team);

}  // namespace snapline::internal
