#include "data/reduce.h"

#include <vector>

#include "data/blocks.h"
#include "data/checks.h"
#include "kernels/householder.h"
#include "kernels/pack.h"
#include "kernels/products.h"

namespace snapline::internal {
namespace {

// Up to this width, a shorter block is as fast to multiply and leaves more room in the caches.
constexpr Index kNarrow = 128;
constexpr Index kNarrowBlockRows = 192;
constexpr Index kPackedTogether = 64;

/// Each segment has an accumulator; together they stay far smaller than the data.
Index max_segments(const RowSource& source, Form form) {
  if (source.rows < (form == Form::kFactor ? 8 : 4) * source.cols) return 1;
  return std::clamp<Index>(source.rows / (128 * source.cols) * 2, 2, kMaxSegments);
}

Index block_rows(const RowSource& source, Form form) {
  return form == Form::kGram && source.cols <= kNarrow ? kNarrowBlockRows : kMaxBlockRows;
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
/// The segment is worked on by one thread, or else each of its blocks by the whole team.
void add_segment(const RowSource& source, const Pass& pass, Index segment, Form form, bool together,
                 MatrixXd& sum, Team& team) {
  BlockBuffer buffer(pass.block_rows(), source.cols);
  const auto add_block = form == Form::kGram ? add_gram : add_to_factor;
  pass.for_each_block(segment, team, [&](Range rows, Range next) {
    const Block block = buffer.block(rows.size, source.cols);
    pack_block(source, rows, block, team);
    const bool prefetch = !together && next.size > 0;
    add_block(block, sum, prefetch ? Prefetcher(source.memory(next)) : Prefetcher(), team);
  });
}

void merge(MatrixXd& sum, const MatrixXd& part, Form form, Team& team) {
  if (form == Form::kGram) {
    sum += part;
  } else {
    const MatrixRows rows(part.transpose());
    add_segment(rows, Pass(part.rows(), kMaxBlockRows, 0), 0, form, true, sum, team);
  }
}

}  // namespace

MatrixXd reduce(const RowSource& source, Form form, Team& team) {
  const auto width = static_cast<double>(source.cols);
  const double work_per_row = width * (kPackWork + (form == Form::kGram ? width / 2 : 2 * width));
  const Pass pass(source.rows, block_rows(source, form), work_per_row, max_segments(source, form));

  std::vector<MatrixXd> sums(pass.segments());
  if (sums.empty()) return MatrixXd::Zero(source.cols, source.cols);
  for (MatrixXd& sum : sums) sum = allocate(source.cols, source.cols, "the cross products");
  // Threads that share a block pass it between their caches, so they do that only if there are too
  // few segments to go round. The sums are the same either way.
  const bool together = source.cols > kNarrow && team.size() > pass.segments();
  team.parallel_for(pass.segments(), together ? 0 : pass.work(), [&](Index segment) {
    sums[segment].setZero();
    add_segment(source, pass, segment, form, together, sums[segment], team);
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
