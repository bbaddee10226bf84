#include "data/moments.h"

#include <algorithm>
#include <array>
#include <utility>

#include "data/blocks.h"
#include "data/sparse_design.h"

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

// Above this share of non-zeros, the dense kernel is the faster.
constexpr double kMaxSparseDensity = 0.15;

ColumnSums sums_of(const Table& table, const MatrixXd& leading, const VectorXd& trailing_squares,
                   Form form) {
  const Index ones = table.has_intercept() ? 1 : 0;
  const bool is_gram = form == Form::kGram;
  ColumnSums sums{VectorXd::Zero(table.cols()), VectorXd(table.cols())};
  if (ones > 0) sums.totals = leading.row(0).tail(table.cols()) * (is_gram ? 1 : leading(0, 0));
  for (Index j = ones; j < leading.rows(); ++j) {
    sums.squares[j - ones] = is_gram ? leading(j, j) : leading.col(j).squaredNorm();
  }
  sums.squares.tail(trailing_squares.size()) = trailing_squares;
  return sums;
}

CrossProducts reduce_table(const Scaling& scaling, Form form, bool with_all_targets, Team& team) {
  const Table& table = scaling.table();
  const double entries = static_cast<double>(table.rows()) * static_cast<double>(table.cols());
  if (form == Form::kGram && table.sparse() != nullptr &&
      static_cast<double>(table.sparse()->nonZeros()) < kMaxSparseDensity * entries) {
    return {sparse_gram(scaling, team), {}};
  }
  const PackedRows rows(table, scaling);
  return reduce_leading(rows, with_all_targets ? rows.cols : rows.cols - table.targets() + 1, form,
                        team);
}

}  // namespace

TableMoments::TableMoments(const Table& table)
    : ones_(table.has_intercept() ? 1 : 0),
      predictors_(table.predictors()),
      targets_(table.targets()) {}

TableMoments::TableMoments(Scaling& scaling, Form form, Team& team, bool with_all_targets)
    : TableMoments(scaling.table()) {
  scaling.settle(team, [&] {
    auto [leading, trailing_squares] = reduce_table(scaling, form, with_all_targets, team);
    sums_ = std::move(leading);
    return sums_of(scaling.table(), sums_, trailing_squares, form);
  });
  if (form == Form::kGram) centre(scaling);
}

TableMoments::TableMoments(const Scaling& scaling, MatrixXd sums) : TableMoments(scaling.table()) {
  sums_ = std::move(sums);
  centre(scaling);
}

void TableMoments::centre(const Scaling& scaling) {
  if (ones_ == 0) return;
  const VectorXd totals = sums_.row(0).tail(predictors_ + targets_);
  for (Index j = 0; j < totals.size(); ++j) {
    const Index height = std::min(j + 1, sums_.rows() - 1);
    sums_.col(j + 1).segment(1, height) -= scaling.offset()[j] * totals.head(height);
  }
}

ColumnSums column_sums_of(const Table& table, const MatrixXd& gram) {
  return sums_of(table, gram, {}, Form::kGram);
}

std::vector<MatrixXd> sums_by_part(Scaling& scaling, const Partition& partition, Team& team) {
  std::vector<MatrixXd> parts;
  scaling.settle(team, [&] {
    parts = reduce_parts(PackedRows(scaling.table(), scaling), partition, team);
    MatrixXd whole = parts[0];
    for (Index k = 1; k < size_of(parts); ++k) whole += parts[k];
    return column_sums_of(scaling.table(), whole);
  });
  return parts;
}

MatrixXd factor_of_sample(const Scaling& scaling, Index rows, Team& team) {
  const Table sample = scaling.table().thinned(rows);
  const Index first = sample.has_intercept() ? 1 : 0;
  return reduce(PackedRows(sample, scaling), Form::kFactor, team)
      .block(first, first, sample.predictors(), sample.predictors());
}

}  // namespace snapline::internal
