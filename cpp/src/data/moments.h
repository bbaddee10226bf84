#pragma once

#include "data/reduce.h"
#include "data/scaling.h"

namespace snapline::internal {

/// All that a squared-loss model needs of a table: the means and norms of its columns, which are
/// left in `scaling`, and the cross products of the centred, weighted [X y], in packed units.
class TableMoments {
 public:
  /// One pass over the table, unless the scaling has to be improved. The products of one target
  /// with another are left out, unless `with_all_targets`.
  TableMoments(Scaling& scaling, Form form, Team& team, bool with_all_targets = false);

  /// From the `sums_by_part` of some parts, added up, and the scaling of those rows.
  TableMoments(const Scaling& scaling, MatrixXd sums);

  /// Parts of the upper triangle of the Gram matrix or of its factor, as was asked for: X with X,
  /// X with y, and the whole, which is there only for a single target.
  [[nodiscard]] auto xx() const { return sums_.block(ones_, ones_, predictors_, predictors_); }
  [[nodiscard]] auto xy() const {
    return sums_.block(ones_, ones_ + predictors_, predictors_, targets_);
  }
  [[nodiscard]] auto whole() const {
    return sums_.block(ones_, ones_, predictors_ + 1, predictors_ + 1);
  }
  /// All of it, and y with y, if all targets were asked for.
  [[nodiscard]] auto all() const {
    return sums_.bottomRightCorner(predictors_ + targets_, predictors_ + targets_);
  }
  [[nodiscard]] auto yy() const { return sums_.bottomRightCorner(targets_, targets_); }

 private:
  explicit TableMoments(const Table& table);
  void centre(const Scaling& scaling);

  /// With an intercept, the first row and column are those of a column of ones.
  Index ones_;
  Index predictors_;
  Index targets_;
  MatrixXd sums_;
};

/// For each part of the rows, the upper triangle of the Gram matrix of the packed [1 X y], which is
/// not centred and has the ones only if there is an intercept. This settles the scaling.
std::vector<MatrixXd> sums_by_part(Scaling& scaling, const Partition& partition, Team& team);
/// What such a Gram matrix says of each column of [X y].
ColumnSums column_sums_of(const Table& table, const MatrixXd& gram);

/// The triangular factor of the centred predictors over a few evenly spread rows, unchecked.
MatrixXd factor_of_sample(const Scaling& scaling, Index rows, Team& team);

}  // namespace snapline::internal
