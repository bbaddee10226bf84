// Checks of the caller's arguments, and the wording of what they throw.
#pragma once

#include <cmath>
#include <locale>
#include <sstream>
#include <string>

#include "kernels/team.h"
#include "snapline/data.h"
#include "snapline/errors.h"

namespace snapline::internal {

template <typename... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);  // NOLINT(*-array-to-pointer-decay)
  return stream.str();
}

/// "1 row", "2 rows".
std::string count_of(Index count, const char* noun);

/// Throws "<name> must <rule>, but is <value>." unless the rule holds.
template <typename Value>
void require(bool holds, const char* name, const char* rule, Value value) {
  if (!holds) throw InvalidInput(name, text("must ", rule, ", but is ", value, "."));
}

/// `rows` is that of X.
void require_same_rows(const char* name, const MatrixView& values, Index rows);

void require_non_negative(const char* name, double value);

/// An uninitialised matrix, or `OutOfMemory` with its size and what it was for.
MatrixXd allocate(Index rows, Index cols, const char* purpose);

[[noreturn]] void refuse_value(const char* name, double value, Index row, Index column,
                               bool has_columns);

/// As `allFinite`, in one vectorised sum.
template <typename Values>
bool is_finite(const Values& values) {
  return !std::isnan((0.0 * values).sum());
}

/// Names the first NaN or infinity, row by row.
void require_finite(const char* name, const MatrixView& values, Team& team);

}  // namespace snapline::internal
