#include "solvers/within_classes.h"

#include <algorithm>
#include <cmath>

#include "data/blocks.h"
#include "data/checks.h"
#include "data/design.h"
#include "solvers/column_basis.h"

namespace snapline::internal {

WithinClasses::WithinClasses(const Scaling& scaling, const Partition& classes,
                             const MatrixXd& means)
    : RowSource(scaling.table().rows(), scaling.table().predictors()),
      scaling_(&scaling),
      classes_(&classes),
      means_(&means),
      roots_(root_weights(scaling.table())),
      factors_(VectorXd::Ones(cols)) {}

void WithinClasses::pack(Range block_rows, Range block_cols, const Block& target) const {
  const double* roots = &roots_[block_rows.first];
  const std::int32_t* classes = &classes_->part_of_row[block_rows.first];
  scaling_->pack(block_rows, block_cols, roots, target);
  for (Index j = 0; j < block_cols.size; ++j) {
    const double* means = &(*means_)(0, block_cols.first + j);
    const double factor = factors_[block_cols.first + j];
    double* column = target.col(j);
    for (Index i = 0; i < block_rows.size; ++i)
      column[i] = (column[i] - roots[i] * means[classes[i]]) * factor;
  }
}

template <typename Body>
void WithinClasses::for_each_block(Team& team, const Body& body) const {
  constexpr Index kPanel = 256;
  const Range all{0, cols};
  const Pass pass(rows, kMaxBlockRows / 2, 2 * kPackWork * static_cast<double>(cols), 1);
  BlockBuffer buffer(pass.block_rows(), std::min(cols, kPanel));
  pass.for_each_block(0, team, [&](Range block_rows, Range /*next*/) {
    for (Index k = 0; k < all.pieces(kPanel); ++k) {
      const Range panel = all.piece(k, kPanel);
      const Block block = buffer.block(block_rows.size, panel.size);
      pack(block_rows, panel, block);
      body(block_rows, panel, block.matrix(block_rows.size));
    }
  });
}

VectorXd WithinClasses::norms(Team& team) const {
  VectorXd squares = VectorXd::Zero(cols);
  for_each_block(team, [&](Range /*rows*/, Range panel, const auto& block) {
    squares.segment(panel.first, panel.size) += block.colwise().squaredNorm();
  });
  const auto noise = decomposition_noise(*scaling_) * scaling_->norm().head(cols).array();
  return (squares.array() > noise.square()).select(squares.cwiseSqrt(), 0);
}

// It is the variance of the correlations' estimates over their squared distance from the identity.
double WithinClasses::best_shrinkage(const VectorXd& norms, Team& team) {
  const Table& table = scaling_->table();
  factors_ = reciprocals(norms);
  VectorXd lengths = VectorXd::Zero(rows);
  MatrixXd wide = allocate(table.is_wide() ? rows : 0, cols, "the rows less their means");
  for_each_block(team, [&](Range block_rows, Range panel, const auto& block) {
    for (const auto& column : block.colwise())
      lengths.segment(block_rows.first, block_rows.size) += column.cwiseAbs2();
    if (table.is_wide())
      wide.block(block_rows.first, panel.first, block_rows.size, panel.size) = block;
  });
  // The Gram matrices of the rows and of the columns have the same norm.
  const MatrixXd gram = table.is_wide() ? reduce(wide.transpose(), Form::kGram, team)
                                        : reduce(*this, Form::kGram, team);
  factors_.setOnes();

  const double squares = 2 * gram.squaredNorm() - gram.diagonal().squaredNorm();
  const double distance = squares - static_cast<double>((norms.array() > 0).count());
  const double fourth_moment =
      lengths.cwiseProduct(reciprocals(roots_.head(rows))).squaredNorm() * table.weight_sum();
  const double variance = (fourth_moment - squares) / table.user_weight_sum();
  // Uncorrelated columns are at the target already, and their distance from it is only rounding.
  constexpr double kLeastDistance = 1e-12;
  return distance > kLeastDistance * squares ? std::clamp(variance / distance, 0.0, 1.0) : 0;
}

}  // namespace snapline::internal
