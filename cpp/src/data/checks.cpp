#include "data/checks.h"

#include <cmath>

#include "data/blocks.h"
#include "kernels/pack.h"

namespace snapline::internal {
namespace {

constexpr Index kCheckedTogether = 256;

bool packs_finite(const MatrixView& values, BlockBuffer& buffer) {
  const Range all{0, values.cols};
  for (Index k = 0; k < all.pieces(kCheckedTogether); ++k) {
    const Range cols = all.piece(k, kCheckedTogether);
    const Block block = buffer.block(values.rows, cols.size);
    pack(slice(values, {0, values.rows}, cols), {}, block);
    for (Index j = 0; j < block.cols; ++j) {
      if (std::isnan((0.0 * block.vector(j, block.depth)).sum())) return false;
    }
  }
  return true;
}

}  // namespace

std::string count_of(Index count, const char* noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

void require_same_rows(const char* name, const MatrixView& values, Index rows) {
  if (values.rows == rows) return;
  throw InvalidInput(name, text("has ", count_of(values.rows, "row"), ", but X has ", rows, "."));
}

void require_non_negative(const char* name, double value) {
  require(std::isfinite(value) && value >= 0, name, "be finite and at least 0", value);
}

MatrixXd allocate(Index rows, Index cols, const char* purpose) {
  try {
    MatrixXd matrix(rows, cols);
    return matrix;
  } catch (const std::bad_alloc&) {
    const double bytes = sizeof(double) * static_cast<double>(rows) * static_cast<double>(cols);
    throw OutOfMemory(text("Cannot allocate ", std::round(bytes / 1e7) / 100, " GB for ", purpose,
                           ", ", rows, " x ", cols, "."));
  }
}

void refuse_value(const char* name, double value, Index row, Index column, bool has_columns) {
  throw InvalidInput(name,
                     text("has ", std::isnan(value) ? "a NaN" : "an infinity", " in row ", row,
                          has_columns ? text(", column ", column) : "",
                          std::isnan(value) ? ". Drop or fill the rows with missing values."
                                            : ". Every value must be finite."),
                     row, column);
}

void require_finite(const char* name, const MatrixView& values, Team& team) {
  const Pass pass(values.rows, kMaxBlockRows, kPackWork * static_cast<double>(values.cols), 1);
  BlockBuffer buffer(pass.block_rows(), std::min(values.cols, kCheckedTogether));
  pass.for_each_block(0, team, [&](Range rows, Range /*next*/) {
    if (packs_finite(slice(values, rows), buffer)) return;
    for (Index i = rows.first; i < rows.end(); ++i) {
      for (Index j = 0; j < values.cols; ++j) {
        const double value = value_at(values, i, j);
        if (std::isfinite(value)) continue;
        refuse_value(name, value, i, j, values.cols > 1 || std::string(name) == "X");
      }
    }
  });
}

}  // namespace snapline::internal
