#pragma once

#include <cstdint>

#include "data/reduce.h"
#include "data/table.h"

namespace snapline::internal {

/// Each row's class, from a y that counts them from 0. Throws `InvalidInput` if it does not.
Partition read_classes(const MatrixView& y, Team& team);

/// A column for each class, which is 1 in its rows.
using Indicators = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic>;
Indicators indicators_of(const Partition& classes);

/// The sum of each class's weights, as the table reads them.
VectorXd class_weights(const Table& table, const Partition& classes);

/// The weight that each row was given, times its class's factor.
VectorXd weights_by_class(const Table& table, const Partition& classes, const VectorXd& factors);

}  // namespace snapline::internal
