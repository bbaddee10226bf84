// The scores of new rows along a fit's directions.
#pragma once

#include <algorithm>
#include <cmath>

#include "data/checks.h"
#include "data/row_map.h"
#include "models/common.h"

namespace snapline::internal {

/// Calls body(rows, (x - centre) directions) for each block of rows, in parallel.
template <typename Body>
void for_each_projected(const Predictors& x, const VectorXd& centre, const MatrixXd& directions,
                        Team& team, const Body& body) {
  const Index p = centre.size();
  require_intact(directions.rows() == p && directions.cols() > 0);
  require_columns(x, p);
  if (x.rows() == 0) return;
  const Table table = Table::of_predictors(x, {}, team);
  const RowMap map = RowMap::along(directions, centre);
  for_each_mapped(table, map, team, [&](Range rows, const Block& block) {
    require_finite_result(block.matrix(rows.size), table, team);
    body(rows, block);
  });
}

inline MatrixXd project(const Predictors& x, const VectorXd& centre, const MatrixXd& directions,
                        const Execution& execution) {
  Team team(execution);
  MatrixXd scores = allocate(x.rows(), directions.cols(), "the scores");
  for_each_projected(x, centre, directions, team, [&](Range rows, const Block& block) {
    scores.middleRows(rows.first, rows.size) = block.matrix(rows.size);
  });
  return scores;
}

/// Makes the largest entry positive. Entries that tie, as they do for two standardised columns,
/// must not leave the sign to rounding.
inline void fix_sign(Eigen::Ref<VectorXd> direction) {
  const double nearly_largest = (1 - 1e-9) * direction.cwiseAbs().maxCoeff();
  const auto is_large = [&](double entry) { return std::abs(entry) >= nearly_largest; };
  if (*std::find_if(direction.begin(), direction.end(), is_large) < 0)
    direction = 0 - direction.array();
}

}  // namespace snapline::internal
