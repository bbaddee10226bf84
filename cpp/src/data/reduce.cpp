#include "data/reduce.h"

#include <vector>

#include "data/blocks.h"
#include "kernels/householder.h"
#include "kernels/pack.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

// Up to this width, a short block stays in the first cache, or at least leaves room in the second.
constexpr Index kNarrow = 128;
// With fewer segments than this, the threads do better to share out the tiles of one accumulator.
constexpr Index kMinWideSegments = 8;
constexpr Index kPackedTogether = 64;

/// Each segment has an accumulator; together they stay far smaller than the data.
Index max_segments(const RowSource& source) {
  const Index affordable = std::min(source.rows / (64 * source.cols), kMaxSegments);
  if (source.cols > kNarrow) return affordable < kMinWideSegments ? 1 : affordable / 2 * 2;
  return source.rows < 8 * source.cols ? 1 : std::max<Index>(affordable / 2 * 2, 2);
}

Index block_rows(const RowSource& source, Form form) {
  return form == Form::kGram && source.cols <= kNarrow ? kMaxBlockRows / 2 : kMaxBlockRows;
}

class MatrixRows : public RowSource {
 public:
  explicit MatrixRows(const MatrixView& matrix)
      : RowSource(matrix.rows, matrix.cols), matrix_(matrix) {}

  void pack(Range block_rows, Range block_cols, const Block& target) const override {
    internal::pack(slice(matrix_, block_rows, block_cols), {}, target);
  }

 private:
  MatrixView matrix_;
};

void pack_block(const RowSource& source, Range rows, const Block& block, Team& team) {
  const Range all{0, source.cols};
  if (all.size <= kNarrow) {
    source.pack(rows, all, block);
    return;
  }
  const double work = kPackWork * static_cast<double>(rows.size * all.size);
  team.parallel_for(all.pieces(kPackedTogether), work, [&](Index task) {
    const Range cols = all.piece(task, kPackedTogether);
    source.pack(rows, cols, block.columns(cols));
  });
}

/// Adds the rows of `pass` in one segment to `sum`, which for a factor is the transpose of R.
void add_segment(const RowSource& source, const Pass& pass, Index segment, Form form, MatrixXd& sum,
                 Team& team) {
  BlockBuffer buffer(pass.block_rows(), source.cols);
  const auto add_block = form == Form::kGram ? add_gram : add_to_factor;
  pass.for_each_block(segment, team, [&](Range rows, Range next) {
    const Block block = buffer.block(rows.size, source.cols);
    pack_block(source, rows, block, team);
    // Prefetching is for a thread that has a segment to itself.
    const bool alone = next.size > 0 && (pass.segments() > 1 || source.cols <= kNarrow);
    add_block(block, sum, alone ? Prefetcher(source.memory(next)) : Prefetcher(), team);
  });
}

void merge(MatrixXd& sum, const MatrixXd& part, Form form, Team& team) {
  if (form == Form::kGram) {
    sum += part;
  } else {
    const MatrixRows rows(part.transpose());
    add_segment(rows, Pass(part.rows(), kMaxBlockRows, 0), 0, form, sum, team);
  }
}

}  // namespace

MatrixXd reduce(const RowSource& source, Form form, Team& team) {
  const auto width = static_cast<double>(source.cols);
  const double work_per_row = width * (kPackWork + (form == Form::kGram ? width / 2 : 2 * width));
  const Pass pass(source.rows, block_rows(source, form), work_per_row, max_segments(source));

  std::vector<MatrixXd> sums(pass.segments());
  if (sums.empty()) return MatrixXd::Zero(source.cols, source.cols);
  pass.for_each_segment(team, [&](Index segment) {
    sums[segment].setZero(source.cols, source.cols);
    add_segment(source, pass, segment, form, sums[segment], team);
  });

  // In pairs, so that errors grow with the logarithm of the number of segments.
  const double merge_work = width * (form == Form::kGram ? width : work_per_row);
  for (Index gap = 1; gap < pass.segments(); gap *= 2) {
    const Index pairs = divide_up(pass.segments() - gap, 2 * gap);
    team.parallel_for(pairs, static_cast<double>(pairs) * merge_work, [&](Index pair) {
      merge(sums[2 * gap * pair], sums[2 * gap * pair + gap], form, team);
    });
  }
  if (form == Form::kFactor) sums[0].transposeInPlace();
  return std::move(sums[0]);
}

MatrixXd reduce(const MatrixView& matrix, Form form, Team& team) {
  return reduce(MatrixRows(matrix), form, team);
}

}  // namespace snapline::internal
