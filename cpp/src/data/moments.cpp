#include "data/moments.h"

#include <array>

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
    : size_(scaling.table().cols()), predictors_(scaling.table().predictors()) {
  const bool centred = scaling.table().has_intercept();
  VectorXd totals = VectorXd::Zero(size_);
  VectorXd squares;
  for (bool accepted = false; !accepted; accepted = scaling.accept(totals, squares, team)) {
    sums_ = reduce(PackedRows(scaling.table(), scaling), form, team);
    if (centred) totals = sums_.row(0).tail(size_) * (form == Form::kGram ? 1 : sums_(0, 0));
    if (form == Form::kGram) {
      squares = sums_.diagonal().tail(size_);
    } else {
      squares = sums_.rightCols(size_).colwise().squaredNorm();
    }
  }

  if (!centred || form != Form::kGram) return;
  for (Index j = 0; j < size_; ++j) {
    sums_.col(j + 1).segment(1, j + 1) -= scaling.offset()[j] * totals.head(j + 1);
  }
}

MatrixXd factor_of_sample(const Scaling& scaling, Index rows, Team& team) {
  const Table sample = scaling.table().thinned(rows);
  const Index first = sample.has_intercept() ? 1 : 0;
  return reduce(PackedRows(sample, scaling), Form::kFactor, team)
      .block(first, first, sample.predictors(), sample.predictors());
}

}  // namespace snapline::internal
