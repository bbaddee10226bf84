#include "data/blocks.h"
#include "data/scaling.h"
#include "data/sparse_design.h"
#include "kernels/prefetcher.h"
#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// Blocks of this shape stream well in either layout.
constexpr Index kMeasuredRows = 256;
constexpr Index kMeasuredCols = 64;

struct Sums {
  ColumnSums columns;
  VectorXd products;
};

/// Adds to the sums from column `first` on.
void add_column_sums(const Block& block, const double* roots, const double* target,
                     Prefetcher ahead, Index first, Sums& out) {
  ahead.pace(block.cols);
  for (Index j = 0; j < block.cols; ++j) {
    ahead.step();
    std::array<Lanes, std::max(kLanes, 4)> sums{};
    for (Index i = 0; i < block.depth; i += kLanes) {
      const Lanes values = load(block.col(j) + i);
      sums[0] = multiply_add(values, load(roots + i), sums[0]);
      sums[1] = multiply_add(values, values, sums[1]);
      sums[2] = multiply_add(values, load(target + i), sums[2]);
    }
    std::array<double, sums.size()> totals;
    for (std::size_t k = 0; k < sums.size(); k += kLanes) store(&totals[k], sum_each(&sums[k]));
    out.columns.totals[first + j] += totals[0];
    out.columns.squares[first + j] += totals[1];
    out.products[first + j] += totals[2];
  }
}

void add_dense_sums(const Scaling& scaling, Range cols, Sums& sums, Team& team) {
  const Table& table = scaling.table();
  const Range all_rows{0, table.rows()};
  const Pass pass(cols.size, kMeasuredCols, 2 * kPackWork * static_cast<double>(table.rows()));
  const auto memory = [&](Range rows, Range panel) {
    const bool is_of_x = panel.size > 0 && cols.first + panel.end() <= table.predictors();
    return is_of_x ? Prefetcher(slice(table.x(), rows, panel)) : Prefetcher();
  };
  pass.for_each_segment(team, [&](Index segment) {
    BlockBuffer buffer(std::min(table.rows(), kMeasuredRows), pass.block_rows() + 2);
    pass.for_each_block(segment, team, [&](Range panel, Range next_panel) {
      const Index first = cols.first + panel.first;
      for (Index r = 0; r < all_rows.pieces(kMeasuredRows); ++r) {
        const Range rows = all_rows.piece(r, kMeasuredRows);
        const Range next_rows = all_rows.piece(r + 1, kMeasuredRows);
        const Block block = buffer.block(rows.size, panel.size);
        double* roots = block.col(panel.size);
        const Block target = block.columns({panel.size + 1, 1});
        table.read_root_weights(rows, roots);
        scaling.pack(rows, {table.predictors(), 1}, roots, target);
        scaling.pack(rows, {first, panel.size}, roots, block);
        add_column_sums(block, roots, target.data,
                        next_rows.size > 0 ? memory(next_rows, panel)
                                           : memory(all_rows.piece(0, kMeasuredRows), next_panel),
                        first, sums);
      }
    });
  });
  if (!table.has_intercept()) sums.columns.totals.setZero();
}

}  // namespace

VectorXd measure_columns(Scaling& scaling, Team& team) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  Sums sums;
  scaling.settle(team, [&] {
    const auto zeros = VectorXd::Zero(table.cols());
    sums = {{zeros, zeros}, zeros};
    const Index first = table.sparse() != nullptr ? p : 0;
    if (first > 0) add_sparse_sums(scaling, sums.columns, team);
    add_dense_sums(scaling, {first, table.cols() - first}, sums, team);
    return sums.columns;
  });
  if (table.sparse() != nullptr) return {};
  return sums.products.head(p) - scaling.offset()[p] * sums.columns.totals.head(p);
}

}  // namespace snapline::internal
