#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "data/table.h"

namespace snapline::internal {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// The weighted sums, and sums of squares, of a table's packed columns.
struct ColumnSums {
  VectorXd totals;
  VectorXd squares;
};

/// How the columns of a table are brought into range and near zero as they are packed:
///
///     packed = (value * scale - shift) * sqrt(weight)
///
/// Scales are powers of two, so they are exact, and they are 1 unless squares would leave the range
/// of a double. Shifts are guessed from a few rows. A pass over the table then shows whether both
/// were good enough; see `settle`. A sparse column is shifted only if it is mostly non-zero.
///
/// Solvers work in these packed units, and in those of the table's scaled weights.
class Scaling {
 public:
  /// `root_penalty` is the square root of the weight of a ridge penalty. Predictors are never
  /// scaled so that it overflows. If `standardized`, the `units` are standard deviations. Those are
  /// about the mean even if there is no intercept, which then takes a pass of its own.
  Scaling(const Table& table, double root_penalty, bool standardized = false);

  /// Calls `pass`, which reads the table and returns its `ColumnSums`. If they lost digits,
  /// improves the scaling and calls it again. Throws `InvalidInput` if the table is not finite.
  template <typename TablePass>
  void settle(Team& team, const TablePass& pass) {
    ColumnSums sums = pass();
    if (!std::exchange(in_range_, true) && bring_into_range(sums.squares, team)) sums = pass();
    for (int shifts = 0; measure(sums) && shifts < kMaxShifts; ++shifts) {
      shift_to_means();
      sums = pass();
    }
    if (standardized_) find_deviations(team);
  }

  /// From here on, the `units` stand for these sizes of the user's predictors.
  void standardize_by(VectorXd sizes);

  /// Centres a column at this value, which is near its mean, until the scaling is settled again.
  void centre_at(Index j, double scaled_value) {
    shift_[j] = scaled_value;
    offset_[j] = 0;
  }

  /// This scaling for a reweighting of its table that has these sums, unless they lost digits.
  [[nodiscard]] std::optional<Scaling> of_part(const Table& part, const ColumnSums& sums,
                                               Team& team) const;

  /// Packs part of the table, given the square roots of the weights of those rows.
  void pack(Range rows, Range cols, const double* roots, const Block& target) const {
    pack(*table_, rows, cols, roots, target);
  }
  /// The same for a sample of the table's rows.
  void pack(const Table& sample, Range rows, Range cols, const double* roots,
            const Block& target) const;

  [[nodiscard]] const Table& table() const { return *table_; }
  [[nodiscard]] const VectorXd& scale() const { return scale_; }
  [[nodiscard]] int exponent(Index j) const { return scale_[j] == 1 ? 0 : std::ilogb(scale_[j]); }
  /// The mean of a scaled column is shift + offset. Both are zero if there is no intercept.
  [[nodiscard]] const VectorXd& shift() const { return shift_; }
  [[nodiscard]] const VectorXd& offset() const { return offset_; }
  /// The norm of each packed column, once centred; exactly zero for a constant.
  [[nodiscard]] const VectorXd& norm() const { return norm_; }
  /// How far a column's mean is from zero, in standard deviations; zero for a constant.
  [[nodiscard]] double level(Index j) const {
    return norm_[j] > 0
               ? std::abs(shift_[j] + offset_[j]) * std::sqrt(table_->weight_sum()) / norm_[j]
               : 0;
  }
  /// A packed coefficient times its entry here is the one that a penalty or a norm applies to.
  [[nodiscard]] const VectorXd& units() const { return standardized_ ? deviations_ : scale_; }
  [[nodiscard]] bool is_standardized() const { return standardized_; }
  /// The norms of the predictors in those units.
  [[nodiscard]] VectorXd unscaled_norms() const;
  /// The relative error to expect in a sum over the packed rows.
  [[nodiscard]] double arithmetic_error() const { return arithmetic_error_; }

 private:
  static constexpr int kMaxShifts = 2;

  void guess_shifts();
  void shift_full_columns(const SparseMatrix& x);
  void shift_to_means();
  void find_deviations(Team& team);
  /// Sets the offsets and norms. Returns whether the shifts were so poor that digits cancelled.
  bool measure(const ColumnSums& column_sums);
  /// Returns whether the table must be read again.
  bool bring_into_range(const VectorXd& squares, Team& team);
  [[nodiscard]] double capped_scale(Index j, int exponent) const;

  const Table* table_;
  bool standardized_;
  VectorXd given_deviations_;
  int max_exponent_;
  VectorXd scale_;
  VectorXd shift_;
  VectorXd offset_;
  VectorXd norm_;
  VectorXd deviations_;
  double arithmetic_error_ = 0;
  /// Once the table is known to be finite, rows of zero weight are cleared: they could overflow.
  bool known_finite_ = false;
  bool in_range_ = false;
};

/// Settles a scaling without the cross products, which for wide data would be too large. Of a dense
/// table, it returns the products of the centred predictors with the first target.
VectorXd measure_columns(Scaling& scaling, Team& team);

}  // namespace snapline::internal
