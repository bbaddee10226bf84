// The pass that everything after a fit goes through: leverages, robust errors, leave-one-out,
// the errors of predictions, and principal components.
#pragma once

#include "data/blocks.h"
#include "data/scaling.h"
#include "data/table.h"
#include "kernels/prefetcher.h"
#include "kernels/products.h"

namespace snapline::internal {

/// Makes a matrix that acts on [1, row] act on [1, row - offset], which is how a mean keeps all its
/// digits.
void centre_on(const Eigen::Ref<const VectorXd>& offset, MatrixXd& matrix);

/// Reads each row of a table as [1, X * scale - shift], without its weight, and multiplies that by
/// a matrix. If `scale` and `shift` go on beyond X, the targets are read too.
struct RowMap {
  VectorXd scale;
  VectorXd shift;
  /// (1 + p) x outputs.
  MatrixXd matrix;
  /// Whether the matrix is square, with zeros below its diagonal.
  bool triangular = false;

  /// To the scores along some directions, p x outputs, of X less a centre.
  static RowMap along(const MatrixXd& directions, const VectorXd& centre);
  /// The same for the packed, centred predictors. The targets are read too.
  static RowMap along(const MatrixXd& directions, const Scaling& scaling);

  /// `more_work` is what the caller does with each row, in multiply-adds.
  [[nodiscard]] Pass pass(Index rows, double more_work = 0,
                          Index max_segments = kMaxSegments) const;
};

/// One thread's buffers for a map. Rows that fill up a block are zero.
class RowMapper {
 public:
  RowMapper(const Table& table, const RowMap& map, const Pass& pass);

  /// Packs [1 X y]. The caller may change it.
  Block read(Range rows);
  /// Maps what was read last, which a triangular map overwrites, and prefetches the next rows.
  Block map(Range next = {});
  [[nodiscard]] Prefetcher prefetcher(Range next) const {
    return next.size > 0 ? Prefetcher(slice(table_->x(), next)) : Prefetcher();
  }

 private:
  const Table* table_;
  const RowMap* map_;
  BlockBuffer buffer_;
  Block read_;
};

/// Calls body(rows, mapped) for each block of a table, in parallel.
template <typename Body>
void for_each_mapped(const Table& table, const RowMap& map, Team& team, const Body& body) {
  const Pass pass = map.pass(table.rows());
  pass.for_each_segment(team, [&](Index segment) {
    RowMapper mapper(table, map, pass);
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      mapper.read(rows);
      body(rows, mapper.map(next));
    });
  });
}

/// The sum of squares of each of the first `rows` rows.
VectorXd row_squares(const Block& block, Index rows);

/// Throws unless X has as many columns as a fit.
void require_columns(const Predictors& x, Index columns);
/// If a result is not finite, throws what is wrong with the table, or else that it overflowed.
void require_finite_result(const Eigen::Ref<const MatrixXd>& result, const Table& table,
                           Team& team);

}  // namespace snapline::internal
