#pragma once

#include <optional>
#include <utility>

#include "kernels/team.h"
#include "snapline/eigen.h"
#include "solvers/spectrum.h"

namespace snapline::internal {

/// Standard errors, TLS and DLS cannot be refined, so a Gram matrix is used only if what is
/// computed from it keeps this relative accuracy.
constexpr double kMaxGramError = 1e-9;

using ConstMatrixRef = Eigen::Ref<const MatrixXd>;

/// Overwrite `right` with upper^-1 right and upper^-T right, reading only the upper triangle.
void solve_upper(const ConstMatrixRef& upper, Eigen::Ref<MatrixXd> right);
void solve_upper_transposed(const ConstMatrixRef& upper, Eigen::Ref<MatrixXd> right);

/// Entries within 0.5 of zero that follow no pattern, and are the same at each call.
VectorXd fixed_probe(Index size);

/// The upper-triangular factor R of a matrix A, with R'R = A'A, and its conditioning.
class Triangle {
 public:
  /// Takes R, with zeros below the diagonal.
  explicit Triangle(MatrixXd upper);

  /// By Cholesky, from the upper triangle of A'A, or nothing if that is not positive definite.
  /// A column of zeros is taken as a unit vector orthogonal to the rest.
  static std::optional<Triangle> of_gram(MatrixXd gram, Team& team);

  /// From here on, solves go through the SVD of R with unit columns, not by substitution.
  void use_svd();

  /// R^-1 right and R^-T right.
  [[nodiscard]] MatrixXd solve(MatrixXd right) const;
  [[nodiscard]] MatrixXd solve_transposed(MatrixXd right) const;
  [[nodiscard]] MatrixXd inverse(Team& team) const;

  [[nodiscard]] const MatrixXd& upper() const { return upper_; }
  [[nodiscard]] MatrixXd release() && { return std::move(upper_); }
  [[nodiscard]] Index size() const { return upper_.cols(); }
  /// The norms of the columns.
  [[nodiscard]] const VectorXd& norms() const { return norms_; }
  /// The smallest singular value with the columns scaled to unit norm, which their units do not
  /// change; an estimate, from above. It is zero if R is singular.
  [[nodiscard]] double smallest() const { return smallest_; }
  /// The relative error of a solve, if R came from a Gram matrix with this error in its entries.
  [[nodiscard]] double gram_error(double entry_error) const {
    return entry_error / (smallest_ * smallest_);
  }

 private:
  Triangle(MatrixXd upper, VectorXd norms);
  [[nodiscard]] double estimate_smallest() const;

  MatrixXd upper_;
  VectorXd norms_;
  std::optional<Spectrum> svd_;
  double smallest_;
};

}  // namespace snapline::internal
