#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "snapline/method.h"
#include "solvers/axes.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

/// The units in which a penalty or a norm applies, with one factor taken out of all columns, so
/// that the longest has a norm of 1.
struct CommonUnits {
  explicit CommonUnits(const Scaling& scaling);

  /// The weight of a penalty in these units, and back in the user's.
  [[nodiscard]] VectorXd from_user(const VectorXd& alphas) const {
    return alphas / user_unit / user_unit;
  }
  [[nodiscard]] double to_user(double alpha) const { return alpha * user_unit * user_unit; }

  /// The norm of the longest column, with the weights as they are read, and with the user's.
  double unit;
  double user_unit;
  /// What each packed column is multiplied by; 0 for a constant.
  VectorXd factors;
  /// Whether the squares of all columns stay in range.
  bool fits;
};

/// A table's least squares problem in few rows: RSS = |projections - factor coef|^2 + remainder, in
/// packed units. If the table is wide, they are its own rows.
struct FactoredTable {
  MatrixXd factor;
  MatrixXd projections;
  VectorXd remainder;
  /// The relative noise in each column of [X y], wherever it could hide a dependence.
  VectorXd noise;
  Method method = Method::kQr;
};

/// By Cholesky if that is accurate and `may_square`, and otherwise by QR.
FactoredTable factor_table(Scaling& scaling, bool may_square, Team& team);

/// The singular value decomposition U diag(values) V' of a table's centred, weighted predictors in
/// common units, without the directions in which `ols` would find them dependent. The whole ridge
/// family and the principal components are made from it.
class Decomposition {
 public:
  static constexpr Index kAll = std::numeric_limits<Index>::max();

  /// Only the `leading` directions need be there. The scaling must outlive the result.
  static Decomposition of(Scaling& scaling, Team& team, Index leading = kAll);
  /// The same from a Gram matrix, unless that would lose digits.
  static std::optional<Decomposition> of(const Scaling& scaling, const TableMoments& moments,
                                         Team& team, Index leading = kAll);
  /// For a tall table whose Gram matrix would.
  static Decomposition by_qr(Scaling& scaling, Team& team);

  [[nodiscard]] const Scaling& scaling() const { return *scaling_; }
  [[nodiscard]] const Table& table() const { return scaling_->table(); }
  [[nodiscard]] const CommonUnits& units() const { return units_; }
  [[nodiscard]] Index rank() const { return axes_.values.size(); }
  [[nodiscard]] const VectorXd& values() const { return axes_.values; }
  /// U' times the packed targets, and the sum of squares that this leaves of each.
  [[nodiscard]] const MatrixXd& projections() const { return axes_.projections; }
  [[nodiscard]] const VectorXd& remainder() const { return remainder_; }
  /// Whether every row can be fitted exactly, in which case the remainder is exactly zero.
  [[nodiscard]] bool is_saturated() const { return rank() == table().max_rank(); }
  [[nodiscard]] Method method() const {
    return axes_.by_eigensolver ? Method::kEigen : Method::kSvd;
  }
  /// The columns that take part in a dependence; of a wide table, maybe more.
  [[nodiscard]] const Indices& entangled() const { return entangled_; }
  /// How far from orthonormal the U that comes from V is to be expected.
  [[nodiscard]] double error() const { return error_; }

  /// U, which only a wide table has.
  [[nodiscard]] const MatrixXd& left() const { return left_; }
  /// V weights, and the first columns of V. For a wide table, each takes a pass.
  [[nodiscard]] MatrixXd combine(const MatrixXd& weights, Team& team) const;
  [[nodiscard]] MatrixXd right(Index count, Team& team) const;

 private:
  explicit Decomposition(const Scaling& scaling);
  void take(LeastSquares fit, Team& team);
  bool take_row_gram(Index leading, Team& team);
  void take_column_basis(Team& team);

  const Scaling* scaling_;
  CommonUnits units_;
  Axes axes_;
  VectorXd remainder_;
  double error_ = 0;
  Indices entangled_;
  MatrixXd left_;
  std::function<MatrixXd(const MatrixXd&, Team&)> combine_;
};

}  // namespace snapline::internal
