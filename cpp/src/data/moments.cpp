#include "data/moments.h"

#include <algorithm>
#include <array>
#include <utility>

#include "data/blocks.h"

namespace snapline::internal {
namespace {

/// The packed [1 X y]. With the ones first, the first Householder reflection does the centring.
class PackedRows : public RowSource {
 public:
  PackedRows(const Table& table, const Scaling& scaling)
      : RowSource(table.rows(), table.cols() + (table.has_intercept() ? 1 : 0)),
        table_(&table),
        scaling_(&scaling) {}

  void pack(Range block_rows, Range block_cols, const Block& target) const override {
    const Table& table = *table_;
    const Index ones = cols - table.cols();
    const Index skipped = block_cols.first == 0 ? ones : 0;

    alignas(64) std::array<double, kMaxBlockRows> spare;
    double* roots = skipped > 0 ? target.col(0) : spare.data();
    table.read_root_weights(block_rows, roots);
    const Index count = block_cols.size - skipped;
    scaling_->pack(table, block_rows, {block_cols.first + skipped - ones, count}, roots,
                   target.columns({skipped, count}));
  }

  [[nodiscard]] MatrixView memory(Range block_rows) const override {
    return slice(table_->x(), block_rows);
  }

 private:
  const Table* table_;
  const Scaling* scaling_;
};

}  // namespace

Moments::Moments(Scaling& scaling, Form form, Team& team)
    : ones_(scaling.table().has_intercept() ? 1 : 0),
      predictors_(scaling.table().predictors()),
      targets_(scaling.table().targets()) {
  const Index size = predictors_ + targets_;
  VectorXd totals = VectorXd::Zero(size);
  scaling.settle(team, [&] {
    // No model needs the products of one target with another.
    auto [leading, trailing_squares] =
        reduce_leading(PackedRows(scaling.table(), scaling), ones_ + predictors_ + 1, form, team);
    sums_ = std::move(leading);
    const bool is_gram = form == Form::kGram;
    if (ones_ > 0) totals = sums_.row(0).tail(size) * (is_gram ? 1 : sums_(0, 0));
    VectorXd squares(size);
    for (Index j = ones_; j < sums_.rows(); ++j) {
      squares[j - ones_] = is_gram ? sums_(j, j) : sums_.col(j).squaredNorm();
    }
    squares.tail(trailing_squares.size()) = trailing_squares;
    return ColumnSums{totals, std::move(squares)};
  });

  if (ones_ == 0 || form != Form::kGram) return;
  for (Index j = 0; j < size; ++j) {
    const Index height = std::min(j + 1, sums_.rows() - 1);
    sums_.col(j + 1).segment(1, height) -= scaling.offset()[j] * totals.head(height);
  }
}

MatrixXd factor_of_sample(const Scaling& scaling, Index rows, Team& team) {
  const Table sample = scaling.table().thinned(rows);
  const Index first = sample.has_intercept() ? 1 : 0;
  return reduce(PackedRows(sample, scaling), Form::kFactor, team)
      .block(first, first, sample.predictors(), sample.predictors());
}

}  // namespace snapline::internal
