// The spread of the columns within classes, from rows that have had their class's mean taken out.
// Unlike the total less the part between the classes, that keeps its digits however far apart they
// lie.
#pragma once

#include "data/reduce.h"
#include "data/scaling.h"

namespace snapline::internal {

/// The packed predictors less their classes' means, weighted, with each column times a factor.
class WithinClasses : public RowSource {
 public:
  /// `means` is classes x p, in packed units and without the shifts. All must outlive this.
  WithinClasses(const Scaling& scaling, const Partition& classes, const MatrixXd& means);

  void pack(Range block_rows, Range block_cols, const Block& target) const override;

  /// The norms of the columns; exactly zero for one that is constant in each class.
  [[nodiscard]] VectorXd norms(Team& team) const;

  /// How far to draw the covariance towards its diagonal, by Ledoit and Wolf (2004), given those.
  [[nodiscard]] double best_shrinkage(const VectorXd& norms, Team& team);

 private:
  /// Calls body(rows, first column, block) on all of it, with each column's blocks in order.
  template <typename Body>
  void for_each_block(Team& team, const Body& body) const;

  const Scaling* scaling_;
  const Partition* classes_;
  const MatrixXd* means_;
  VectorXd roots_;
  VectorXd factors_;
};

}  // namespace snapline::internal
