#include "data/typical.h"

#include <algorithm>
#include <array>

namespace snapline::internal {
namespace {

/// The first row of positive weight in each of `count` stretches; at least the heaviest.
Indices spread_rows(const Table& table, Index count) {
  constexpr Index kTried = 2 * kLine;
  Indices rows;
  const Range all{0, table.rows()};
  const Index length = std::max<Index>(1, all.size / count);
  std::array<double, kTried> weights;
  for (Index k = 0; k < std::min(count, all.size); ++k) {
    const Range tried = all.piece(k, length).piece(0, kTried);
    table.read_weights(tried, weights.data());
    const auto found = std::find_if(weights.begin(), weights.begin() + tried.size,
                                    [](double weight) { return weight > 0; }) -
                       weights.begin();
    if (found < tried.size) rows.push_back(tried.first + found);
  }
  if (rows.empty()) rows.push_back(table.heaviest_row());
  return rows;
}

}  // namespace

TypicalValues::TypicalValues(const Table& table, const VectorXd& scale, Index rows)
    : medians(table.predictors()), ranges(table.predictors()) {
  constexpr Index kTogether = 256;
  const Indices chosen = spread_rows(table, rows);
  const Index count = size_of(chosen);
  const Range all{0, table.predictors()};
  MatrixXd values;
  for (Index piece = 0; piece < all.pieces(kTogether); ++piece) {
    const Range some = all.piece(piece, kTogether);
    Indices columns(some.size);
    std::iota(columns.begin(), columns.end(), some.first);
    if (const SparseMatrix* sparse = table.sparse()) {
      values = MatrixXd::NullaryExpr(
          count, some.size, [&](Index i, Index j) { return sparse->coeff(chosen[i], columns[j]); });
    } else {
      gather(table.x(), chosen, columns, values);
    }
    for (Index j = 0; j < some.size; ++j) {
      double* own = &values(0, j);
      const double factor = scale[columns[j]];
      std::sort(own, own + count);
      medians[columns[j]] = factor * own[count / 2];
      ranges[columns[j]] = factor * own[count - 1 - count / 4] - factor * own[count / 4];
    }
  }
}

}  // namespace snapline::internal
