#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/pack.h"

namespace snapline::internal {

/// Draws the next block's input into the cache, a little at a time, while a kernel computes on
/// the current one. Without it, memory and arithmetic would take turns at being idle.
class Prefetcher {
 public:
  Prefetcher() = default;

  explicit Prefetcher(const MatrixView& next) {
    if (next.columns != nullptr) {
      apart_ = next;
      runs_ = next.cols;
      if (runs_ > 0) start_column();
      return;
    }
    const bool by_rows = next.cols > 1 && std::abs(next.col_stride) < std::abs(next.row_stride);
    const Index step = by_rows ? next.col_stride : next.row_stride;
    if (step <= 0 || step > kLineBytes) return;
    run_ = next.data;
    run_bytes_ = step * (by_rows ? next.cols : next.rows);
    run_stride_ = by_rows ? next.row_stride : next.col_stride;
    runs_ = by_rows ? next.rows : next.cols;
    if (run_stride_ == run_bytes_) run_bytes_ *= std::exchange(runs_, 1);
  }

  [[nodiscard]] bool has_work() const { return runs_ > 0; }

  /// Spreads what is left to fetch over this many calls of `step`.
  void pace(Index steps) {
    lines_per_step_ = runs_ * divide_up(run_bytes_, kLineBytes) / std::max<Index>(steps, 1) + 1;
  }

  void step() {
    for (Index lines = lines_per_step_; lines > 0 && runs_ > 0;) {
      const Index stop = std::min(run_bytes_, offset_ + lines * kLineBytes);
      const std::byte* run = run_;
      Index offset = offset_;
      for (; offset < stop; offset += kLineBytes, --lines) __builtin_prefetch(run + offset);
      offset_ = offset;
      if (offset_ >= run_bytes_ && --runs_ > 0) {
        run_ += run_stride_;
        offset_ = 0;
        if (apart_.columns != nullptr) start_column();
      }
    }
  }

 private:
  static constexpr Index kLineBytes = kLine * sizeof(double);

  void start_column() {
    const MatrixView column = column_of(apart_, apart_.cols - runs_);
    run_ = column.data;
    run_bytes_ = column.row_stride <= kLineBytes ? column.rows * column.row_stride : 0;
  }

  MatrixView apart_;
  // The input is `runs_` stretches of adjacent memory.
  const std::byte* run_ = nullptr;
  Index runs_ = 0;
  Index run_bytes_ = 0;
  Index run_stride_ = 0;
  Index offset_ = 0;
  Index lines_per_step_ = 0;
};

}  // namespace snapline::internal
