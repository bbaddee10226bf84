// All that a Newton step of a logistic model needs of its rows, from one pass over them.
#pragma once

#include <vector>

#include "data/response.h"
#include "data/row_map.h"

namespace snapline::internal {

/// Weighted sums over rows z, at some coefficients. Those of different rows add up.
struct LogisticMoments {
  double weight = 0;
  double loss = 0;
  /// Of z times each residual.
  MatrixXd gradient;
  /// The upper triangles of those of z z' times the chances of two classes, for (0, 1), (0, 2),
  /// (1, 2), (0, 3) and so on.
  std::vector<MatrixXd> grams;

  LogisticMoments& operator+=(const LogisticMoments& other);
};

inline Index count_pairs(Index outputs) { return outputs == 1 ? 1 : outputs * (outputs - 1) / 2; }

/// A row z is what `map` makes of it, or what it reads if it has no matrix; without the first entry
/// if there is no intercept. `coef` has a column for each output. Of the blocks of rows, only one
/// in `stride` is read.
LogisticMoments logistic_moments(const Response& response, const RowMap& map, const MatrixXd& coef,
                                 bool with_grams, Index stride, Team& team);

/// The multiply-adds for each row, without the Gram matrices and of those alone.
double gradient_work(const RowMap& map, Index width, Index outputs);
double gram_work(Index width, Index outputs);

}  // namespace snapline::internal
