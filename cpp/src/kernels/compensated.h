// Double-double arithmetic. It is correct only if the compiler neither fuses nor reorders
// operations, which the build ensures for the whole library.
#pragma once

#include "kernels/block.h"

namespace snapline::internal {

/// The unevaluated sum high + low, which carries about 32 digits.
template <typename Number>
struct Extended {
  Number high{};
  Number low{};
};

using DoubleDouble = Extended<double>;

inline double rounded(const DoubleDouble& value) { return value.high + value.low; }

/// The result is normalised: its `high` is the nearest double.
DoubleDouble operator+(const DoubleDouble& a, const DoubleDouble& b);
DoubleDouble operator*(const DoubleDouble& a, double b);

/// A column of double-doubles, as long as the depth of the block that goes with it.
using ExtendedColumn = Extended<double*>;

/// column -= block * coef.
void subtract_extended(const Block& block, const DoubleDouble* coef, ExtendedColumn column);

/// Returns the weighted sum of squares of `column`, and multiplies it by the weights.
double weigh_extended(ExtendedColumn column, const double* weights, Index depth);

/// sums += block' column.
void add_extended_products(const Block& block, ExtendedColumn column, DoubleDouble* sums);

}  // namespace snapline::internal
