// Routes to the minimiser of RSS + alpha |coef|^2, of least norm if there are many.
#pragma once

#include <cstdint>
#include <optional>

#include "data/moments.h"
#include "solvers/ridge_penalty.h"
#include "solvers/solution.h"

namespace snapline::internal {

/// What a route learnt of the centred, weighted predictors Z, apart from any penalty.
struct Remnant {
  enum class Kind : std::uint8_t {
    kNothing,
    /// Q'Z in packed units, with a row for each independent column.
    kFactor,
    /// The upper triangle of Z'Z, in packed units.
    kGram,
    /// For wide data, in the user's units over `unit`: a square matrix with Z's singular values,
    /// or the upper triangle of Z Z'.
    kSquareFactor,
    kRowGram,
  };

  Kind kind = Kind::kNothing;
  MatrixXd matrix;
  double unit = 1;
  /// The rest goes with a kFactor. Q' times the targets.
  MatrixXd projections{};
  /// The columns that make a triangle, in its order; empty if that is all of them, as they are.
  Indices basic{};
  /// The noise in each unit column, if any is dependent.
  VectorXd noise{};
  /// The relative error to expect in a solve.
  double error = 0;
};

struct LeastSquares {
  Solution solution;
  /// Of the centred predictors; meaningful only without a penalty. If unknown, it is not full.
  std::optional<Index> rank;
  /// The columns that take part in a dependence, ascending.
  Indices entangled;
  bool converged = true;
  Index iterations = 0;
  Remnant remnant{};
};

/// What has to be accurate. The RSS needs refinement far more rarely.
enum class Need : std::uint8_t { kCoefficients, kRss };

/// Cholesky of the Gram matrix of the columns, or for wide data of the rows. Each returns nothing
/// if that would be inaccurate, or if the rank is in doubt.
std::optional<LeastSquares> by_column_gram(const Scaling& scaling, const TableMoments& moments,
                                           const RidgePenalty& penalty, Need need, Team& team);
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
