#include "models/principal_scores.h"

#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "data/row_map.h"
#include "models/classification.h"

namespace snapline::internal {
namespace {

/// What each packed column is multiplied by to be in the units of the penalty.
VectorXd to_penalty_units(const Decomposition& parts) {
  return parts.units().factors * parts.units().unit;
}

/// Rows without weight get zeros, and a table of constants one column of them.
MatrixXd scores_of(const Decomposition& parts, Team& team) {
  const Table& table = parts.table();
  if (parts.rank() == 0) return MatrixXd::Zero(table.rows(), 1);
  const VectorXd roots = root_weights(table);
  if (table.is_wide()) {
    return reciprocals(roots.head(table.rows())).asDiagonal() * parts.left() *
           (parts.values() * parts.units().unit).asDiagonal();
  }
  MatrixXd scores = allocate(table.rows(), parts.rank(), "the principal components");
  const RowMap map = RowMap::along(
      to_penalty_units(parts).asDiagonal() * parts.right(parts.rank(), team), parts.scaling());
  for_each_mapped(table, map, team, [&](Range rows, const Block& block) {
    clear_unweighted(&roots[rows.first], block);
    scores.middleRows(rows.first, rows.size) = block.matrix(rows.size);
  });
  return scores;
}

}  // namespace

PrincipalScores::PrincipalScores(Scaling scaling, Team& team)
    : scaling_(std::move(scaling)),
      decomposition_(Decomposition::of(scaling_, team)),
      scores_(scores_of(decomposition_, team)),
      table_(scaling_.table().with_predictors(scores_)) {}

void PrincipalScores::restore(std::vector<PathPoint>& points, Index outputs, Team& team) const {
  const Index p = scaling_.table().predictors();
  MatrixXd weights(scores_.cols(), outputs * size_of(points));
  for (Index k = 0; k < size_of(points); ++k)
    weights.middleCols(k * outputs, outputs) = coef_of(points[k], scores_.cols(), outputs);
  MatrixXd packed = MatrixXd::Zero(p, weights.cols());
  if (decomposition_.rank() > 0)
    packed = to_penalty_units(decomposition_).asDiagonal() * decomposition_.combine(weights, team);

  const VectorXd centre = (scaling_.shift() + scaling_.offset()).head(p);
  for (Index k = 0; k < size_of(points); ++k) {
    set_coefficients(points[k], packed.middleCols(k * outputs, outputs), points[k].intercepts);
    to_user_units(points[k], scaling_.scale(), centre, outputs);
  }
}

}  // namespace snapline::internal
