// The weighted mean squared error of a path's fits on rows that they have not seen, with the target
// times `unit`, a power of two that keeps its squares in range.
#pragma once

#include <functional>
#include <optional>

#include "data/scaling.h"
#include "models/folds.h"

namespace snapline::internal {

/// Takes some rows and their predictions to their losses, with a column for each fit.
using RowLosses = std::function<MatrixXd(const Indices&, MatrixXd)>;

/// The weighted mean of each fit's losses over a fold's test rows.
VectorXd mean_test_losses(const Table& table, const Fold& fold, const SparseMatrix& coefs,
                          const VectorXd& intercepts, Team& team, const RowLosses& losses_of);

VectorXd test_errors(const Table& table, const Fold& fold, Index target, const SparseMatrix& coefs,
                     const VectorXd& intercepts, double unit, Team& team);

/// The same from the `sums_by_part` of those rows, for fits that pass through the means in
/// `training`, and in its units. Returns nothing if that would lose digits.
std::optional<VectorXd> test_errors(const MatrixXd& sums, double weight, const Scaling& training,
                                    Index target, const SparseMatrix& coefs);

}  // namespace snapline::internal
