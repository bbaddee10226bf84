#include "data/reduce.h"

#include <array>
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

/// Adds the rows of `pass` in one segment to `sums`, where a factor is held as its transpose.
/// The segment is worked on by one thread, or else each of its blocks by the whole team.
void add_segment(const RowSource& source, const Pass& pass, Index segment, Form form, bool together,
                 MatrixXd& sums, VectorXd& trailing_squares, Team& team) {
  BlockBuffer buffer(pass.block_rows(), source.cols);
  const auto add_block = form == Form::kGram ? add_gram : add_to_factor;
  const Index leading = source.cols - trailing_squares.size();
  pass.for_each_block(segment, team, [&](Range rows, Range next) {
    const Block block = buffer.block(rows.size, source.cols);
    pack_block(source, rows, block, team);
    for (Index j = leading; j < block.cols; ++j) {
      trailing_squares[j - leading] += block.vector(j, block.depth).squaredNorm();
    }
    const bool prefetch = !together && next.size > 0;
    add_block(block, sums, prefetch ? Prefetcher(source.memory(next)) : Prefetcher(), team);
  });
}

void merge(CrossProducts& sums, const CrossProducts& part, Form form, Team& team) {
  sums.trailing_squares += part.trailing_squares;
  if (form == Form::kGram) {
    sums.leading += part.leading;
  } else {
    const MatrixRows rows(part.leading.transpose());
    VectorXd none;
    add_segment(rows, Pass(rows.rows, kMaxBlockRows, 0), 0, form, true, sums.leading, none, team);
  }
}

/// Packs some rows so that those of each part are together, and adds them to that part's sums.
void add_to_parts(const RowSource& source, Range rows, const Partition& partition,
                  BlockBuffer& in_order, BlockBuffer& by_part, std::vector<MatrixXd>& sums,
                  Team& team) {
  const auto part_of = [&](Index row) { return partition.part_of_row[row]; };
  Indices starts(partition.parts + 1);
  for (Index i = rows.first; i < rows.end(); ++i) ++starts[part_of(i) + 1];
  for (Index k = 0; k < partition.parts; ++k) starts[k + 1] = starts[k] + padded(starts[k + 1]);

  const Block sorted = by_part.block(starts.back(), source.cols);
  Indices ends = starts;
  std::array<Index, kNarrowBlockRows> places;
  for (Index b = 0; b < rows.pieces(kNarrowBlockRows); ++b) {
    const Range some = rows.piece(b, kNarrowBlockRows);
    const Block block = in_order.block(some.size, source.cols);
    source.pack(some, {0, source.cols}, block);
    for (Index i = 0; i < some.size; ++i) places[i] = ends[part_of(some.first + i)]++;
    for (Index j = 0; j < source.cols; ++j) {
      for (Index i = 0; i < some.size; ++i) sorted.col(j)[places[i]] = block.col(j)[i];
    }
  }

  for (Index k = 0; k < partition.parts; ++k) {
    for (Index i = ends[k]; i < starts[k + 1]; ++i) {
      for (Index j = 0; j < source.cols; ++j) sorted.col(j)[i] = 0;
    }
    const Range own{starts[k], starts[k + 1] - starts[k]};
    for (Index b = 0; b < own.pieces(kMaxBlockRows); ++b) {
      add_gram(sorted.rows(own.piece(b, kMaxBlockRows)), sums[k], Prefetcher(), team);
    }
  }
}

}  // namespace

Index max_segments(Index rows, Index leading, Form form) {
  if (leading == 0 || rows < (form == Form::kFactor ? 8 : 4) * leading) return 1;
  return std::clamp<Index>(rows / (128 * leading) * 2, 2, kMaxSegments);
}

std::vector<MatrixXd> reduce_parts(const RowSource& source, const Partition& partition,
                                   Team& team) {
  constexpr Index kMaxSortedRows = 4096;
  const auto width = static_cast<double>(source.cols);
  const Pass pass(source.rows, std::min(kNarrowBlockRows * partition.parts, kMaxSortedRows),
                  width * (2 * kPackWork + width / 2),
                  max_segments(source.rows / partition.parts, source.cols, Form::kGram));

  std::vector<std::vector<MatrixXd>> sums(pass.segments());
  pass.for_each_segment(team, [&](Index segment) {
    for (Index k = 0; k < partition.parts; ++k) {
      sums[segment].push_back(allocate(source.cols, source.cols, "the cross products"));
      sums[segment].back().setZero();
    }
    BlockBuffer in_order(kNarrowBlockRows, source.cols);
    BlockBuffer by_part(pass.block_rows() + kLine * partition.parts, source.cols);
    pass.for_each_block(segment, team, [&](Range rows, Range /*next*/) {
      add_to_parts(source, rows, partition, in_order, by_part, sums[segment], team);
    });
  });
  for (Index segment = 1; segment < pass.segments(); ++segment) {
    for (Index k = 0; k < partition.parts; ++k) sums[0][k] += sums[segment][k];
  }
  return std::move(sums[0]);
}

CrossProducts reduce_leading(const RowSource& source, Index count, Form form, Team& team) {
  const Index leading = std::min(source.cols, divide_up(count, kWholePanels) * kWholePanels);
  const auto width = static_cast<double>(source.cols);
  const double entries = static_cast<double>(leading) * (width - static_cast<double>(leading) / 2);
  const double work_per_row = kPackWork * width + (form == Form::kGram ? 1 : 4) * entries;
  const Pass pass(source.rows, block_rows(source, form), work_per_row,
                  max_segments(source.rows, leading, form));

  std::vector<CrossProducts> parts(std::max<Index>(pass.segments(), 1));
  for (CrossProducts& part : parts) {
    part.leading = allocate(leading, source.cols, "the cross products");
    if (form == Form::kFactor) part.leading.resize(source.cols, leading);
  }
  // Threads that share a block pass it between their caches, so they do that only if there are too
  // few segments to go round. The sums are the same either way.
  const bool together = source.cols > kNarrow && team.size() > pass.segments();
  team.parallel_for(static_cast<Index>(parts.size()), together ? 0 : pass.work(),
                    [&](Index segment) {
                      auto& [sums, squares] = parts[segment];
                      sums.setZero();
                      squares.setZero(source.cols - leading);
                      add_segment(source, pass, segment, form, together, sums, squares, team);
                    });

  // In pairs, so that errors grow with the logarithm of the number of segments.
  const double merge_work =
      static_cast<double>(leading) * (form == Form::kGram ? width : work_per_row);
  for (Index gap = 1; gap < pass.segments(); gap *= 2) {
    const Index pairs = divide_up(pass.segments() - gap, 2 * gap);
    team.parallel_for(pairs, static_cast<double>(pairs) * merge_work, [&](Index pair) {
      merge(parts[2 * gap * pair], parts[2 * gap * pair + gap], form, team);
    });
  }
  if (form == Form::kFactor) parts[0].leading.transposeInPlace();
  return std::move(parts[0]);
}

CrossProducts reduce_leading(const MatrixView& matrix, Index count, Form form, Team& team) {
  return reduce_leading(MatrixRows(matrix), count, form, team);
}

MatrixXd reduce(const RowSource& source, Form form, Team& team) {
  return reduce_leading(source, source.cols, form, team).leading;
}

MatrixXd reduce(const MatrixView& matrix, Form form, Team& team) {
  return reduce(MatrixRows(matrix), form, team);
}

}  // namespace snapline::internal
