#pragma once

#include "data/design.h"
#include "solvers/pivoted_qr.h"
#include "solvers/triangle.h"

namespace snapline::internal {

/// Splits a table's predictors into independent, basic columns and the rest, which are the basic
/// ones times a matrix T. Any fit is then a fit z on the basic columns alone, and the coefficients
/// of least norm that give it are [I T]' M^-1 z, with M = I + T T' in the user's units.
///
/// Rank is judged on unit columns, so units do not change it. T is as large as a wide X, so it is
/// recomputed rather than kept.
class ColumnBasis {
 public:
  /// `design` holds the predictors, or their triangular factor, with unit columns. `noise` is the
  /// norm of the error in each.
  ColumnBasis(Design design, const Scaling& scaling, VectorXd noise, Team& team);

  [[nodiscard]] Index rank() const { return static_cast<Index>(basic_.size()); }
  [[nodiscard]] const Indices& basic() const { return basic_; }
  [[nodiscard]] const VectorXd& noise() const { return facts_.noise; }
  /// Of a matrix with a row for each predictor, the rows of the basic ones.
  [[nodiscard]] MatrixXd basic_rows(const MatrixXd& matrix) const;
  /// The columns that take part in a dependence, ascending.
  [[nodiscard]] const Indices& entangled() const { return entangled_; }

  /// The basic columns, in packed units, are Q R. These give R and Q' vectors.
  [[nodiscard]] const Triangle& triangle() const { return triangle_; }
  [[nodiscard]] MatrixXd project(const MatrixXd& vectors) const;

  [[nodiscard]] const MatrixXd& orthonormal() const { return orthonormal_; }
  /// Q' times all the packed columns, without their noise. To make room, this uses up Q.
  [[nodiscard]] MatrixXd release_factor(Team& team);
  /// The lower triangle C of M = C C', and R C in the user's units over `unit`. The latter has the
  /// singular values of all the columns, and their left vectors in the basis Q.
  [[nodiscard]] MatrixXd metric_root() const;
  [[nodiscard]] MatrixXd square_factor(double unit, Team& team) const;

  /// The coefficients of least norm for a fit z; both are in packed units.
  [[nodiscard]] MatrixXd spread(const MatrixXd& fit, Team& team) const;
  /// The matrix P with |P z| = factor times the norm of those coefficients in the user's units.
  [[nodiscard]] MatrixXd norm_operator(double factor) const;

 private:
  void choose_basis(Team& team);
  void build_metric(Team& team);
  /// Some columns of T, in the user's units. Marks the basic columns that they clearly involve.
  [[nodiscard]] MatrixXd express(Range others, Eigen::ArrayXi* involved = nullptr) const;

  Design design_;
  const Scaling* scaling_;
  ColumnFacts facts_;
  Indices basic_;
  Indices others_;
  Indices entangled_;
  MatrixXd orthonormal_;
  Triangle triangle_{MatrixXd()};
  /// How much a unit of noise can change each basic column's packed coefficient.
  VectorXd sensitivity_;
  /// The Cholesky factor of M.
  MatrixXd metric_;
};

/// For columns that differ only in their last bits, in units that are vastly apart.
[[noreturn]] void refuse_unresolved_dependence();

/// The noise in each unit column of [X y] after a QR decomposition. It includes the rounding
/// that the data carried, wherever that comes near the singular value `smallest`.
VectorXd column_noise(const Scaling& scaling, double smallest, Team& team);
/// The part of it that is due to the decomposition.
double decomposition_noise(const Scaling& scaling);
/// Whether an estimate of the smallest singular value leaves no doubt that the rank is full.
bool is_clear_of(double smallest, const Eigen::Ref<const VectorXd>& noise);

}  // namespace snapline::internal
