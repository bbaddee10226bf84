#include "data/lane_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/rounding.h"
#include "data/stand_in.h"

namespace snapline::internal {
namespace {

/// From the middle one of a few values, so that a spike does not set it.
double typical_scale(const MatrixView& column) {
  constexpr Index kSampled = 31;
  constexpr int kPlainExponent = 60;
  constexpr int kWidestExponent = 1000;
  std::vector<int> exponents;
  for (Index k = 0; k < kSampled; ++k) {
    const double value = value_at(column, k * column.rows / kSampled, 0);
    if (std::isfinite(value) && value != 0) exponents.push_back(std::ilogb(value));
  }
  if (exponents.empty()) return 1;
  std::sort(exponents.begin(), exponents.end());
  const int middle = std::clamp(exponents[exponents.size() / 2], -kWidestExponent, kWidestExponent);
  return std::abs(middle) > kPlainExponent ? std::ldexp(1.0, -middle) : 1;
}

}  // namespace

BatchTable::BatchTable(const Data& data, const BatchOptions& options, const char* model,
                       Index max_columns, Team& team)
    : table(data, options.fit_intercept, team),
      scale(table.cols()),
      root_penalty(std::ldexp(std::sqrt(options.alpha), table.weight_exponent() / 2)),
      skips_missing(options.skip_missing) {
  require_real_rows(table.stand_in(), model);
  require_non_negative("alpha", options.alpha);
  if (table.sparse() != nullptr) throw InvalidInput("X", text("must be dense in ", model, "."));
  require(table.targets() == 1, "The number of columns of y", text("be 1 in ", model).c_str(),
          table.targets());
  require(table.predictors() <= max_columns, "The number of columns of X",
          text("be at most ", max_columns, " in ", model).c_str(), table.predictors());
  for (Index j = 0; j < table.cols(); ++j) scale[j] = typical_scale(table.column(j));
  // Under a penalty every direction counts, however small.
  rounding = options.alpha > 0 ? VectorXd::Zero(table.predictors()).eval()
                               : own_rounding(table, all_indices(table.predictors()), team);
}

LaneRows::LaneRows(const BatchTable& batch, Index capacity, Team& team)
    : batch_(&batch),
      team_(&team),
      stride_(batch.table.cols() + 2),
      staged_(capacity, kLanes * (stride_ - 1)),
      rows_(padded(capacity) * stride_) {}

Block LaneRows::block_of(int lane, Index rows) {
  const Index width = stride_ - 1;
  return staged_.block(rows, kLanes * width).columns({lane * width, width});
}

template <typename RowOf>
void LaneRows::drop_missing(const Block& block, Index count, const RowOf& row_of) {
  double probe = 0;
  for (Index j = 1; j < block.cols; ++j) probe += block.vector(j, block.depth).sum();
  if (std::isfinite(probe)) return;

  const Table& table = batch_->table;
  const Index p = table.predictors();
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < table.cols(); ++j) {
      if (std::isfinite(block.col(1 + j)[i])) continue;
      // If it only overflowed in scaling, the fits that have it are out of range.
      const double value = value_at(table.column(j), row_of(i), 0);
      if (std::isfinite(value)) continue;
      if (!batch_->skips_missing) table.require_finite(*team_);
      if (std::isinf(value))
        refuse_value(j < p ? "X" : "y", value, row_of(i), j < p ? j : 0, j < p);
      block.col(0)[i] = 0;
    }
  }
}

void LaneRows::read(int lane, Range rows) {
  const Table& table = batch_->table;
  rows.size = rows.first < 0 ? 0 : std::clamp<Index>(table.rows() - rows.first, 0, rows.size);
  counts_[lane] = rows.size;
  if (rows.size == 0) return;
  const Block block = block_of(lane, rows.size);
  table.read_weights(rows, block.col(0));
  table.pack(rows, {0, table.cols()}, {batch_->scale.data()}, block.columns({1, table.cols()}));
  drop_missing(block, rows.size, [&](Index i) { return rows.first + i; });
}

void LaneRows::read(int lane, const Indices& rows) {
  const Table& table = batch_->table;
  const Index p = table.predictors();
  const Index count = counts_[lane] = size_of(rows);
  if (count == 0) return;
  const Block block = block_of(lane, count);
  const auto take = [&](const MatrixView& source, const double* scale, Index first) {
    gather(source, rows, all_indices(source.cols), gathered_);
    pack(gathered_, {scale}, block.columns({first, source.cols}));
  };
  if (const auto& weights = table.weight_view()) {
    const double scale = std::ldexp(1.0, table.weight_exponent());
    take(*weights, &scale, 0);
  } else {
    table.read_weights({0, count}, block.col(0));
  }
  take(table.x(), batch_->scale.data(), 1);
  take(table.y(), batch_->scale.data() + p, 1 + p);
  drop_missing(block, count, [&](Index i) { return rows[i]; });
}

void LaneRows::read(int lane, const Data& rows) {
  const Index p = rows.x.cols();
  const Block block = block_of(lane, counts_[lane] = rows.x.rows());
  pack(rows.sample_weight.value_or(MatrixView()), {}, block.columns({0, 1}));
  pack(*rows.x.dense(), {}, block.columns({1, p}));
  pack(rows.y, {}, block.columns({1 + p, 1}));
}

Data LaneRows::cleaned(int lane) {
  const Index count = std::exchange(counts_[lane], 0);
  const Block block = block_of(lane, count);
  const auto values = block.matrix(count);
  if (values.col(0).minCoeff() == 0)
    clear_unweighted(block.col(0), block.columns({1, block.cols - 1}));
  Data data{values.middleCols(1, block.cols - 2), values.rightCols(1)};
  if (batch_->table.is_weighted() || batch_->skips_missing) data.sample_weight = values.col(0);
  return data;
}

void LaneRows::interleave(Index count) {
  size_ = count;
  const Index width = stride_ - 1;
  std::array<Block, kLanes> blocks;
  for (int lane = 0; lane < kLanes; ++lane) {
    blocks[lane] = block_of(lane, count);
    const Index given = std::exchange(counts_[lane], 0);
    if (given == count) continue;
    // An absent row has no forecast either.
    auto rest = blocks[lane].matrix(blocks[lane].depth).bottomRows(blocks[lane].depth - given);
    rest.setConstant(std::numeric_limits<double>::quiet_NaN()).col(0).setZero();
  }
  for (Index first = 0; first < count; first += kLanes) {
    for (Index j = 0; j < width; ++j) {
      std::array<Lanes, kLanes> square;
      SNAPLINE_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) square[lane] = load(blocks[lane].col(j) + first);
      transpose(square.data());
      SNAPLINE_UNROLL
      for (int k = 0; k < kLanes; ++k) (*this)[first + k][j] = square[k];
    }
  }
  for (Index i = 0; i < count; ++i) {
    Lanes* row = (*this)[i];
    row[width] = row[0] > 0 ? broadcast(1) : Lanes{};
    row[0] = square_root(row[0]);
  }
}

void LaneRows::age(double decay, Index age) {
  for (Index i = 0; i < size_ && decay < 1; ++i) {
    const double root = std::pow(decay, static_cast<double>(age + size_ - 1 - i) / 2);
    (*this)[i][0] *= root;
    // However old it is, the row is there.
    (*this)[i][stride_ - 1] *= std::max(root * root, std::numeric_limits<double>::min());
  }
}

}  // namespace snapline::internal
