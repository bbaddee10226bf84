// Routes to the minimiser of RSS + alpha |coef|^2, of least norm if there are many.
#pragma once

#include <optional>

#include "solvers/ridge_penalty.h"
#include "solvers/solution.h"

namespace snapline::internal {

struct LeastSquares {
  Solution solution;
  /// Of the centred predictors; meaningful only without a penalty. If unknown, it is not full.
  std::optional<Index> rank;
  /// The columns that take part in a dependence, ascending.
  Indices entangled;
  bool converged = true;
  Index iterations = 0;
};

/// Cholesky of the Gram matrix of the columns, or for wide data of the rows. Each returns nothing
/// if that would be inaccurate, or if the rank is in doubt.
std::optional<LeastSquares> by_column_gram(Scaling& scaling, const RidgePenalty& penalty,
                                           Team& team);
std::optional<LeastSquares> by_row_gram(const Scaling& scaling, const RidgePenalty& penalty,
                                        Team& team);

/// Whether a few rows of a long table already show that its Gram matrix would be a wasted pass.
bool is_plainly_ill_conditioned(const Scaling& scaling, Team& team);

/// QR, for any rank and condition; the triangle is then solved by substitution or by its SVD.
LeastSquares by_tall_qr(Scaling& scaling, const RidgePenalty& penalty, bool with_svd, Team& team);
LeastSquares by_wide_qr(const Scaling& scaling, const RidgePenalty& penalty, bool with_svd,
                        Team& team);

/// For a sparse table whose columns have been measured, with no matrix but a copy of it.
LeastSquares by_conjugate_gradients(const Scaling& scaling, const RidgePenalty& penalty, double tol,
                                    Index max_iter, Team& team);

}  // namespace snapline::internal
