#pragma once

#include <vector>

#include "kernels/prefetcher.h"
#include "kernels/simd.h"

namespace snapline::internal {

/// For each lane, the triangular factor of the weighted rows [1, X - anchor, y - anchor]. The
/// anchor follows the mean, so a high level costs no digits. Without an intercept, it and the ones
/// are 0.
class LaneFactor {
 public:
  LaneFactor(Index predictors, bool has_intercept);

  /// Adds rows that are laid out as in `LaneRows`, and overwrites them. It takes a step of `ahead`
  /// for each column.
  void add(Lanes* rows, Index count, Prefetcher* ahead = nullptr);
  /// Adds the rows of another. `spare` is overwritten.
  void merge(const LaneFactor& other, std::vector<Lanes>& spare);
  /// Adds a row for each predictor, which is zero but for this entry.
  void penalise(const VectorXd& roots, std::vector<Lanes>& spare);
  /// Multiplies all weights.
  void decay(double factor);
  void clear();
  void copy_lane(int lane, const LaneFactor& source, int source_lane);
  /// For rows that stood for so many others.
  void set_samples(double count);

  /// p + 2.
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] const Lanes* row(Index i) const { return values_.data() + i * width_; }
  [[nodiscard]] const Lanes* anchor() const { return row(width_); }
  [[nodiscard]] Lanes samples() const { return values_[counts() + kSamples]; }
  /// The sum of the rows' decays.
  [[nodiscard]] Lanes shares() const { return values_[counts() + kShares]; }
  /// How many rows of equal weight would say as much as these do after their decay.
  [[nodiscard]] Lanes effective_samples() const;

 private:
  enum Count : std::uint8_t { kSamples, kShares, kSquaredShares, kCounts };

  [[nodiscard]] Index counts() const { return (width_ + 1) * width_; }
  [[nodiscard]] Lanes* own_row(Index i) { return values_.data() + i * width_; }
  /// Moves the anchor to the rival's, in the lanes where that is the heavier, and else to the mean.
  void move_anchor(Lanes rival_root, const Lanes* rival);
  /// If the rows are `triangular`, row i starts at column i.
  void reflect(Lanes* rows, Index count, Index stride, bool triangular,
               Prefetcher* ahead = nullptr);

  Index width_;
  bool has_intercept_;
  /// The rows of the triangle, the anchor, and the counts.
  std::vector<Lanes> values_;
};

}  // namespace snapline::internal
