#pragma once

#include <cstdint>
#include <vector>

#include "kernels/block.h"
#include "kernels/team.h"
#include "snapline/data.h"

namespace snapline::internal {

/// The two ways to hold the cross products of a matrix A, both in an upper triangle.
enum class Form : std::uint8_t {
  /// A'A: the fastest, but it squares the condition number.
  kGram,
  /// The R of a QR decomposition of A, with zeros below it.
  kFactor,
};

/// A matrix that exists one block at a time.
class RowSource {
 public:
  RowSource(Index row_count, Index col_count) : rows(row_count), cols(col_count) {}
  RowSource(const RowSource&) = delete;
  RowSource(RowSource&&) = delete;
  RowSource& operator=(const RowSource&) = delete;
  RowSource& operator=(RowSource&&) = delete;
  virtual ~RowSource() = default;

  /// May be called from several threads at once.
  virtual void pack(Range block_rows, Range block_cols, const Block& target) const = 0;
  /// The memory that packing these rows will read, if it is worth prefetching.
  [[nodiscard]] virtual MatrixView memory(Range /*block_rows*/) const { return {}; }

  Index rows;
  Index cols;
};

/// Each segment of a pass has an accumulator; so many together stay far smaller than the data.
Index max_segments(Index rows, Index leading, Form form);

struct CrossProducts {
  /// The first rows of the triangle.
  MatrixXd leading;
  /// The sums of squares of the columns whose rows were left out.
  VectorXd trailing_squares;
};

/// The cross products of all columns with the first `count`, in one pass. It may include a few
/// more.
CrossProducts reduce_leading(const RowSource& source, Index count, Form form, Team& team);
CrossProducts reduce_leading(const MatrixView& matrix, Index count, Form form, Team& team);

/// The whole triangle.
MatrixXd reduce(const RowSource& source, Form form, Team& team);
MatrixXd reduce(const MatrixView& matrix, Form form, Team& team);

/// Puts each row in one of `parts` parts.
struct Partition {
  Index parts = 0;
  std::vector<std::int32_t> part_of_row;
};

/// The Gram matrix of each part's rows, in one pass.
std::vector<MatrixXd> reduce_parts(const RowSource& source, const Partition& partition, Team& team);

}  // namespace snapline::internal
