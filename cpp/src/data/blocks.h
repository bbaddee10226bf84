// How a pass over the rows is cut up. The cuts depend on the shape alone, so sums that are merged
// in order have the same bits for any number of threads.
#pragma once

#include <algorithm>

#include "kernels/block.h"
#include "kernels/team.h"

namespace snapline::internal {

constexpr Index kMaxBlockRows = 384;
constexpr Index kMaxSegments = 64;
/// Reading and packing one value takes about as long as this many multiply-adds.
constexpr double kPackWork = 8;

/// A pass over `rows` in segments, which threads share out, made of blocks, which fit a cache.
class Pass {
 public:
  /// `work_per_row` is in multiply-adds.
  Pass(Index rows, Index block_rows, double work_per_row, Index max_segments = kMaxSegments)
      : rows_{0, rows},
        block_rows_(std::clamp<Index>(rows, 1, block_rows)),
        work_(static_cast<double>(rows) * work_per_row) {
    const double wanted = std::clamp(work_ / kSegmentWork, 1.0, static_cast<double>(max_segments));
    const Index blocks = std::max<Index>(1, rows_.pieces(block_rows_));
    segment_rows_ = divide_up(blocks, static_cast<Index>(wanted)) * block_rows_;
  }

  [[nodiscard]] Index block_rows() const { return block_rows_; }
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] Index segments() const { return rows_.pieces(segment_rows_); }

  /// Calls body(segment) for each segment, in parallel.
  template <typename Body>
  void for_each_segment(Team& team, const Body& body) const {
    team.parallel_for(segments(), work_, body);
  }

  /// Calls body(rows, next_rows) for each block of a segment, in order.
  template <typename Body>
  void for_each_block(Index segment, Team& team, const Body& body) const {
    const Range rows = rows_.piece(segment, segment_rows_);
    const Index blocks = rows.pieces(block_rows_);
    const double block_work = work_ / static_cast<double>(rows_.pieces(block_rows_));
    double unpolled_work = 0;
    for (Index b = 0; b < blocks; ++b) {
      unpolled_work += block_work;
      if (unpolled_work >= kSegmentWork) {
        team.poll();
        unpolled_work = 0;
      }
      body(rows.piece(b, block_rows_), rows.piece(b + 1, block_rows_));
    }
  }

 private:
  // Segments are small enough to balance, and not so small that their set-up shows.
  static constexpr double kSegmentWork = Team::kWorthAThread / 4;

  Range rows_;
  Index block_rows_;
  double work_;
  Index segment_rows_;
};

}  // namespace snapline::internal
