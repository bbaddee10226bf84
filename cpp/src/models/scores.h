// Every robust covariance is the Gram matrix of some sums of the rows' scores, where a score is a
// whitened row times its weighted residual: of single rows, of clusters, or of runs of rows.
#pragma once

#include <atomic>

#include "data/reduce.h"
#include "data/row_map.h"

namespace snapline::internal {

/// What the scores of one target are made from.
struct ScoreRecipe {
  const Table* table;
  const RowMap* map;
  /// Takes a block to its residuals, over their root mean square.
  VectorXd residuals;
  /// The power of 1 - leverage that squared residuals are divided by.
  int leverage_power;
  /// If not, the caller whitens the sums, which is cheaper but less accurate.
  bool whitens;
  double residual_df;
  /// The number of rows that fit themselves.
  std::atomic<Index>* self_fitted;

  [[nodiscard]] Index width() const { return whitens ? map->matrix.cols() : map->matrix.rows(); }
};

/// Each returns an upper triangle.
MatrixXd gram_of_rows(const ScoreRecipe& recipe, Team& team);
MatrixXd gram_of_runs(const ScoreRecipe& recipe, Index lags, Team& team);
MatrixXd gram_of_clusters(const ScoreRecipe& recipe, const Partition& clusters, Team& team);

}  // namespace snapline::internal
