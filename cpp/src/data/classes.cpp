#include "data/classes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/blocks.h"
#include "data/checks.h"

namespace snapline::internal {

Partition read_classes(const MatrixView& y, Team& team) {
  constexpr Index kMaxClasses = 10'000;
  require(y.cols == 1, "y", "be one column of classes", y.cols);
  Partition classes{0, std::vector<std::int32_t>(y.rows)};
  alignas(64) std::array<double, kMaxBlockRows> values;
  Pass(y.rows, kMaxBlockRows, kPackWork, 1).for_each_block(0, team, [&](Range rows, Range) {
    pack(slice(y, rows), {}, {values.data(), kMaxBlockRows, padded(rows.size), 1});
    for (Index i = 0; i < rows.size; ++i) {
      const Index row = rows.first + i;
      const auto number =
          static_cast<std::int32_t>(values[i] >= 0 && values[i] < kMaxClasses ? values[i] : -1);
      if (number < 0 || number != values[i]) {
        throw InvalidInput(
            "y",
            text("must have at most ", kMaxClasses, " classes, numbered from 0, but row ", row,
                 " is in class ", values[i], "."),
            row, 0);
      }
      classes.part_of_row[row] = number;
      classes.parts = std::max<Index>(classes.parts, number + 1);
    }
  });
  return classes;
}

Indicators indicators_of(const Partition& classes) {
  Indicators indicators(size_of(classes.part_of_row), classes.parts);
  const std::int32_t* class_of = classes.part_of_row.data();
  for (std::int32_t k = 0; k < classes.parts; ++k) {
    std::transform(class_of, class_of + indicators.rows(), indicators.col(k).data(),
                   [k](std::int32_t own) { return own == k; });
  }
  return indicators;
}

VectorXd class_weights(const Table& table, const Partition& classes) {
  const VectorXd weights = table.is_weighted() ? table.weights() : VectorXd();
  VectorXd sums = VectorXd::Zero(classes.parts);
  for (Index i = 0; i < table.rows(); ++i)
    sums[classes.part_of_row[i]] += weights.size() > 0 ? weights[i] : 1;
  return sums;
}

VectorXd weights_by_class(const Table& table, const Partition& classes, const VectorXd& factors) {
  VectorXd weights = table.weights() * std::ldexp(1.0, -table.weight_exponent());
  for (Index i = 0; i < table.rows(); ++i) weights[i] *= factors[classes.part_of_row[i]];
  return weights;
}

}  // namespace snapline::internal
