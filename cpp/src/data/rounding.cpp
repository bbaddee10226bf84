#include "data/rounding.h"

#include <algorithm>
#include <cmath>

#include "data/blocks.h"

namespace snapline::internal {
namespace {

double epsilon_of(ScalarType type) {
  constexpr double kHalfEpsilon = 0x1p-10;
  if (type == ScalarType::kFloat16) return kHalfEpsilon;
  return type == ScalarType::kFloat32 ? std::numeric_limits<float>::epsilon() : kEpsilon;
}

/// Drops the columns that hold a fraction, or a number so large that it may have been rounded.
void keep_whole(const Table& table, Indices& columns, Team& team) {
  const Pass pass(table.rows(), kMaxBlockRows, kPackWork * static_cast<double>(columns.size()), 1);
  BlockBuffer buffer(pass.block_rows(), 2);
  pass.for_each_block(0, team, [&](Range rows, Range /*next*/) {
    if (columns.empty()) return;
    const Block block = buffer.block(rows.size, 1);
    double* weights = block.col(1);
    table.read_weights(rows, weights);
    const auto is_rounded = [&](Index j) {
      table.pack(rows, {j, 1}, {}, block);
      clear_unweighted(weights, block);
      const auto column = block.vector(0, block.depth);
      const auto values = column.array();
      return values.abs().maxCoeff() > 2 / epsilon_of(table.column(j).type) ||
             (values - values.floor()).maxCoeff() > 0;
    };
    columns.erase(std::remove_if(columns.begin(), columns.end(), is_rounded), columns.end());
  });
}

}  // namespace

VectorXd carried_rounding(const Scaling& scaling, double relevant, Team& team) {
  const Table& table = scaling.table();
  const double root_weight = std::sqrt(table.weight_sum());
  VectorXd rounding = VectorXd::Zero(table.cols());
  Indices doubtful;
  for (Index j = 0; j < table.cols(); ++j) {
    if (scaling.norm()[j] == 0) continue;
    const double level = (scaling.shift()[j] + scaling.offset()[j]) / scaling.norm()[j];
    rounding[j] = epsilon_of(table.column(j).type) * std::max(1.0, std::abs(level) * root_weight);
    if (rounding[j] >= relevant) doubtful.push_back(j);
  }
  if (!doubtful.empty()) keep_whole(table, doubtful, team);
  for (const Index j : doubtful) rounding[j] = 0;
  return rounding;
}

}  // namespace snapline::internal
