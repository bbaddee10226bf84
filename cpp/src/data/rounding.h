#pragma once

#include "data/scaling.h"

namespace snapline::internal {

/// The bits of precision that values of this type have once they are read.
int digits_of(ScalarType type);
/// Whether this is a floating-point type with fewer digits than a double.
bool is_narrow(ScalarType type);

/// For these columns of [X y], the relative rounding of each value. It is 0 for whole numbers,
/// which takes a pass over such a column.
VectorXd own_rounding(const Table& table, const Indices& columns, Team& team);

/// For each column of [X y], the rounding that it carried in its own type, before it was centred,
/// relative to its centred norm. Whole numbers carry none, but finding that out takes a pass over
/// the rows, which is made only for the columns whose rounding would reach `relevant`.
VectorXd carried_rounding(const Scaling& scaling, double relevant, Team& team);

}  // namespace snapline::internal
