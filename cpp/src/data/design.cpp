#include "data/design.h"

#include <cmath>
#include <utility>
#include <vector>

#include "data/blocks.h"
#include "data/reduce.h"
#include "kernels/multiply.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

constexpr Index kPanel = 32;
// Z coef keeps a partial sum for each segment.
constexpr Index kMaxSumSegments = 16;
constexpr Index kWidestStripe = 1024;
// In standard deviations from zero.
constexpr double kModestLevel = 1000;

Pass column_pass(Index rows, Index cols, Index vectors, Index max_segments = kMaxSegments) {
  const double work = static_cast<double>(rows) * (2 * kPackWork + static_cast<double>(vectors));
  return {cols, kPanel, work, max_segments};
}

/// Calls body(segment, columns, block) with an empty block for each panel of columns.
template <typename Body>
void for_each_panel(const Pass& pass, Index rows, Team& team, const Body& body) {
  pass.for_each_segment(team, [&](Index segment) {
    BlockBuffer buffer(rows, kPanel);
    pass.for_each_block(segment, team, [&](Range cols, Range /*next*/) {
      body(segment, cols, buffer.block(rows, cols.size));
    });
  });
}

/// The chosen columns of a design, as rows.
class TransposedRows : public RowSource {
 public:
  TransposedRows(const Design& design, const Indices& indices)
      : RowSource(static_cast<Index>(indices.size()), design.rows()),
        design_(&design),
        indices_(indices.data()) {}

  void pack(Range block_rows, Range block_cols, const Block& target) const override {
    BlockBuffer buffer(block_cols.size, kPanel);
    for (Index k = 0; k < block_rows.pieces(kPanel); ++k) {
      const Range part = block_rows.piece(k, kPanel);
      const Block upright = buffer.block(block_cols.size, part.size);
      design_->pack(block_cols, indices_ + part.first, upright);
      const Eigen::Map<const MatrixXd> stored(upright.data, upright.stride, part.size);
      internal::pack(stored.topRows(block_cols.size).transpose(), {},
                     {target.data + k * kPanel, target.stride, padded(part.size), target.cols});
    }
  }

  [[nodiscard]] MatrixView memory(Range block_rows) const override {
    const Index* indices = indices_ + block_rows.first;
    const bool adjacent = indices[block_rows.size - 1] - indices[0] == block_rows.size - 1;
    return adjacent ? design_->memory({indices[0], block_rows.size}) : MatrixView();
  }

 private:
  const Design* design_;
  const Index* indices_;
};

}  // namespace

Design::Design(const Scaling& scaling, VectorXd factors)
    : scaling_(&scaling),
      matrix_(scaling.table().x()),
      rows_(scaling.table().rows()),
      roots_(root_weights(scaling.table())),
      factors_(std::move(factors)),
      readable_in_place_(scaling.table().sparse() == nullptr && matrix_.columns == nullptr) {
  for (Index j = 0; j < cols() && readable_in_place_; ++j) {
    const bool vanishes = scaling.norm()[j] == 0 && factors_[j] != 0;
    readable_in_place_ = scaling.scale()[j] == 1 && scaling.level(j) <= kModestLevel && !vanishes;
  }
}

Design::Design(const MatrixView& matrix, VectorXd factors)
    : matrix_(matrix), rows_(matrix.rows), factors_(std::move(factors)) {}

void Design::pack_adjacent(Range rows, Range cols, const Block& target) const {
  if (scaling_ == nullptr) {
    internal::pack(slice(matrix_, rows, cols), {}, target);
    for (Index j = 0; j < cols.size; ++j) target.vector(j, rows.size) *= factors_[cols.first + j];
    return;
  }
  scaling_->pack(rows, cols, roots_.data() + rows.first, target);
  const auto roots = roots_.segment(rows.first, rows.size);
  for (Index j = 0; j < cols.size; ++j) {
    auto column = target.vector(j, rows.size);
    column = (column - scaling_->offset()[cols.first + j] * roots) * factors_[cols.first + j];
  }
}

void Design::pack(Range rows, const Index* indices, const Block& target) const {
  for (Index first = 0, count = 1; first < target.cols; first += count) {
    count = 1;
    while (first + count < target.cols && indices[first + count] == indices[first] + count) ++count;
    pack_adjacent(rows, {indices[first], count}, target.columns({first, count}));
  }
}

MatrixXd Design::columns(const Indices& indices) const {
  MatrixXd result(depth(), static_cast<Index>(indices.size()));
  pack({0, rows_}, indices.data(), as_block(result));
  return result;
}

MatrixXd Design::times(const MatrixXd& coef, Team& team) const {
  const Pass pass = column_pass(rows_, cols(), coef.cols(), kMaxSumSegments);
  const MatrixXd by_target = coef.transpose();
  std::vector<MatrixXd> sums(pass.segments(), MatrixXd::Zero(depth(), coef.cols()));
  for_each_panel(pass, rows_, team, [&](Index segment, Range panel, const Block& block) {
    pack_adjacent({0, rows_}, panel, block);
    add_combinations(block, {&by_target(0, panel.first), by_target.rows()},
                     as_block(sums[segment]));
  });
  for (Index segment = 1; segment < pass.segments(); ++segment) sums[0] += sums[segment];
  return std::move(sums[0]);
}

MatrixXd Design::transpose_times(const MatrixXd& vectors, Team& team) const {
  MatrixXd result = MatrixXd::Zero(cols(), vectors.cols());
  const Pass pass = column_pass(rows_, cols(), vectors.cols());
  for_each_panel(pass, rows_, team, [&](Index /*segment*/, Range panel, const Block& block) {
    pack_adjacent({0, rows_}, panel, block);
    add_cross_products(block, as_block(vectors), strided(result).from(panel.first, 0));
  });
  return result;
}

void Design::quick_transpose_times(const MatrixXd& vectors, Eigen::Ref<MatrixXd> result,
                                   Team& team) const {
  if (!readable_in_place_) {
    result = transpose_times(vectors, team);
    return;
  }
  // Centring and weighting the vectors spares doing so to the columns.
  MatrixXd weighted = vectors.topRows(rows_);
  for (Index k = 0; k < weighted.cols() && scaling_ != nullptr; ++k) {
    const Table& table = scaling_->table();
    const auto roots = roots_.head(rows_);
    if (table.has_intercept()) {
      weighted.col(k) -= weighted.col(k).dot(roots) / table.weight_sum() * roots;
    }
    weighted.col(k).array() *= roots.array();
  }

  const double work = static_cast<double>(rows_) * (kPackWork + static_cast<double>(result.cols()));
  const Index width = std::clamp(padded(cols() / 4), kLine, kWidestStripe);
  const Pass pass(cols(), width, work);
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](Range stripe, Range /*next*/) {
      auto part = result.middleRows(stripe.first, stripe.size);
      part.setZero();
      add_product(transposed(memory(stripe)), weighted, part);
      part.array().colwise() *= factors_.segment(stripe.first, stripe.size).array();
    });
  });
}

MatrixXd Design::row_gram(const Indices& indices, Team& team) const {
  return reduce(TransposedRows(*this, indices), Form::kGram, team);
}

VectorXd root_weights(const Table& table) {
  VectorXd roots(padded(table.rows()));
  table.read_root_weights({0, table.rows()}, roots.data());
  return roots;
}

MatrixXd centred_targets(const Scaling& scaling) {
  const Table& table = scaling.table();
  const VectorXd roots = root_weights(table);
  MatrixXd targets(roots.size(), table.targets());
  scaling.pack({0, table.rows()}, {table.predictors(), table.targets()}, roots.data(),
               as_block(targets));
  for (Index k = 0; k < targets.cols(); ++k) {
    targets.col(k) -= scaling.offset()[table.predictors() + k] * roots;
  }
  return targets;
}

MatrixXd with_padding(const MatrixXd& vectors) {
  MatrixXd result(padded(vectors.rows()), vectors.cols());
  pack(vectors, {}, as_block(result));
  return result;
}

VectorXd reciprocals(const VectorXd& values) {
  return values.unaryExpr([](double value) { return std::isnormal(value) ? 1 / value : 0.0; });
}

}  // namespace snapline::internal
