#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "kernels/block.h"
#include "kernels/pack.h"
#include "kernels/team.h"
#include "snapline/data.h"

namespace snapline::internal {

/// The columns [X y] of a fit, with their weights. Shapes and weights are checked at once; the
/// values are checked by the first pass over them, in which a NaN cannot hide.
class Table {
 public:
  Table(const Data& data, bool fit_intercept, Team& team);

  /// For X alone. Its one target is zero.
  static Table of_predictors(const Predictors& x, const std::optional<MatrixView>& weights,
                             Team& team, std::shared_ptr<const StandIn> stand_in = nullptr);

  /// The same columns with other weights, which must outlive the result.
  [[nodiscard]] Table reweighted(const VectorXd& weights, Team& team) const;
  [[nodiscard]] Table with_intercept() const;
  /// The same rows with other predictors, which must outlive the result.
  [[nodiscard]] Table with_predictors(const MatrixXd& x) const;
  /// The same rows with some of the predictors, which if dense are not copied.
  [[nodiscard]] Table with_columns(const Indices& columns) const;
  /// The position that a predictor has in the caller's X.
  [[nodiscard]] Index origin(Index j) const { return origins_.empty() ? j : origins_[j]; }

  /// For a table that was made from another: the noise in each column, relative to its norm.
  void inherit_rounding(VectorXd rounding) { inherited_rounding_ = std::move(rounding); }
  [[nodiscard]] const VectorXd& inherited_rounding() const { return inherited_rounding_; }
  /// Makes messages name each pair of predictors as one complex column.
  void mark_complex() { holds_complex_ = true; }
  [[nodiscard]] bool holds_complex() const { return holds_complex_; }

  /// Null unless the rows only stand for others. The counts and sums below are then of those.
  [[nodiscard]] const StandIn* stand_in() const { return stand_in_.get(); }

  /// For a sparse X, this has the shape and type but no memory.
  [[nodiscard]] const MatrixView& x() const { return x_; }
  /// Null unless X is sparse.
  [[nodiscard]] const SparseMatrix* sparse() const { return sparse_.get(); }
  [[nodiscard]] const MatrixView& y() const { return y_; }
  [[nodiscard]] MatrixView column(Index j) const;

  [[nodiscard]] Index rows() const { return x_.rows; }
  [[nodiscard]] Index predictors() const { return x_.cols; }
  [[nodiscard]] Index targets() const { return y_.cols; }
  [[nodiscard]] Index cols() const { return predictors() + targets(); }
  [[nodiscard]] bool has_intercept() const { return has_intercept_; }
  [[nodiscard]] const std::optional<MatrixView>& weight_view() const { return weights_; }
  [[nodiscard]] bool is_weighted() const { return weights_.has_value(); }

  /// The number of rows of positive weight.
  [[nodiscard]] Index samples() const { return samples_; }
  /// The highest rank that the centred columns can have.
  [[nodiscard]] Index max_rank() const { return samples_ - (has_intercept_ ? 1 : 0); }
  [[nodiscard]] Index heaviest_row() const { return heaviest_row_; }
  /// As the caller gave it.
  [[nodiscard]] double greatest_weight() const {
    return weights_ ? value_at(*weights_, heaviest_row_, 0) : 1;
  }
  /// The largest weight over the smallest that is positive.
  [[nodiscard]] double weight_spread() const { return weight_spread_; }
  /// Weights are read times 2 to this power, which keeps their products in range.
  [[nodiscard]] int weight_exponent() const { return weight_exponent_; }
  /// The sum of the weights as they are read.
  [[nodiscard]] double weight_sum() const { return weight_sum_; }
  /// The sum of the caller's weights, and of the logarithms of those that are positive.
  [[nodiscard]] double user_weight_sum() const {
    return std::ldexp(weight_sum_, -weight_exponent_);
  }
  [[nodiscard]] double log_weight_sum() const { return log_weight_sum_; }
  [[nodiscard]] bool is_wide() const { return rows() < predictors(); }

  /// All the weights as they are read, padded with zeros.
  [[nodiscard]] VectorXd weights() const;
  /// Write `padded(rows.size)` weights, or their square roots; ones if there are none.
  void read_weights(Range rows, double* weights) const;
  void read_root_weights(Range rows, double* roots) const;

  /// Packs part of [X y]. The transform's scale and shift are indexed by the table's columns.
  void pack(Range rows, Range cols, const Transform& transform, const Block& target) const;

  /// Calls visit(k, values) with a block of the raw column `columns[k]`, in which rows of zero
  /// weight are zero, until that returns false or the column ends; other zeros may be left out.
  /// Returns the columns that ended.
  Indices scan_columns(const Indices& columns, Team& team,
                       const std::function<bool(Index, const Eigen::Map<VectorXd>&)>& visit) const;

  /// A view of up to `count` evenly spread rows, for reading only, and not of a sparse X.
  [[nodiscard]] Table thinned(Index count) const;

  void require_finite(Team& team) const;
  [[noreturn]] void refuse_weight_spread() const;

 private:
  void survey_weights(const MatrixView& weights, Team& team);

  MatrixView x_;
  /// Owns the list of x_'s columns, if they lie apart.
  Predictors source_;
  Indices origins_;
  std::shared_ptr<const StandIn> stand_in_;
  std::shared_ptr<const SparseMatrix> sparse_;
  MatrixView y_;
  std::optional<MatrixView> weights_;
  bool has_intercept_;
  Index samples_;
  Index heaviest_row_ = 0;
  int weight_exponent_ = 0;
  double weight_sum_;
  double weight_spread_ = 1;
  double log_weight_sum_ = 0;
  VectorXd inherited_rounding_;
  bool holds_complex_ = false;
};

/// Whether a chunk has weights that are all zero, which a table may not. It must still be finite.
bool is_weightless(const Data& data, Team& team);

}  // namespace snapline::internal
