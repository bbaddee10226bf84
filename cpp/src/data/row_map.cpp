#include "data/row_map.h"

#include <algorithm>

#include "data/checks.h"

namespace snapline::internal {
namespace {

MatrixXd under_zeros(const MatrixXd& directions) {
  MatrixXd matrix = MatrixXd::Zero(1 + directions.rows(), directions.cols());
  matrix.bottomRows(directions.rows()) = directions;
  return matrix;
}

}  // namespace

void centre_on(const Eigen::Ref<const VectorXd>& offset, MatrixXd& matrix) {
  for (Index j = 0; j < matrix.cols(); ++j) {
    matrix(0, j) -= offset.dot(matrix.col(j).tail(offset.size()));
  }
}

RowMap RowMap::along(const MatrixXd& directions, const VectorXd& centre) {
  return {VectorXd::Ones(centre.size()), centre, under_zeros(directions)};
}

RowMap RowMap::along(const MatrixXd& directions, const Scaling& scaling) {
  RowMap map{scaling.scale(), scaling.shift(), under_zeros(directions)};
  centre_on(scaling.offset().head(directions.rows()), map.matrix);
  return map;
}

Pass RowMap::pass(Index rows, double more_work, Index max_segments) const {
  // Both are whole tiles at every instruction level.
  const Index block_rows = scale.size() + matrix.cols() <= 4096 ? 192 : 96;
  const double work = static_cast<double>(matrix.size()) / (triangular ? 2 : 1) +
                      kPackWork * static_cast<double>(scale.size() + matrix.cols());
  return {rows, block_rows, work + more_work, max_segments};
}

RowMapper::RowMapper(const Table& table, const RowMap& map, const Pass& pass)
    : table_(&table),
      map_(&map),
      buffer_(pass.block_rows(), 1 + map.scale.size() + (map.triangular ? 0 : map.matrix.cols())) {}

Block RowMapper::read(Range rows) {
  const Index columns = map_->scale.size();
  read_ = buffer_.block(rows.size, 1 + columns);
  std::fill(std::fill_n(read_.data, rows.size, 1.0), read_.data + read_.depth, 0.0);
  table_->pack(rows, {0, columns}, {map_->scale.data(), map_->shift.data()},
               read_.columns({1, columns}));
  return read_;
}

Block RowMapper::map(Range next) {
  const MatrixXd& matrix = map_->matrix;
  const Block out = read_.columns({map_->triangular ? 0 : read_.cols, matrix.cols()});
  multiply_block(read_.columns({0, matrix.rows()}), strided_const(matrix), map_->triangular, out,
                 prefetcher(next));
  return out;
}

VectorXd row_squares(const Block& block, Index rows) {
  VectorXd squares = VectorXd::Zero(rows);
  for (Index j = 0; j < block.cols; ++j) squares += block.vector(j, rows).cwiseAbs2();
  return squares;
}

void require_columns(const Predictors& x, Index columns) {
  if (x.cols() == columns) return;
  throw InvalidInput(
      "X", text("has ", count_of(x.cols(), "column"), ", but the fit has ", columns, "."));
}

void require_finite_result(const Eigen::Ref<const MatrixXd>& result, const Table& table,
                           Team& team) {
  if (is_finite(result)) return;
  table.require_finite(team);
  throw InvalidInput("X", "is so large that the result is beyond the range of float64.");
}

}  // namespace snapline::internal
