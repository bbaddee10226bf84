#include "solvers/lane_factor.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace snapline::internal {
namespace {

// A column with less than this left of its squares is taken as empty, so that nothing overflows.
constexpr double kLeastLaneSquares = 1e-290;

// So many columns are reflected at a time, which keeps their sums in registers.
constexpr int kReflectedTogether = 6;

/// The reflection that clears column j of some rows into row j of a triangle.
struct LaneReflection {
  Lanes* own;
  Lanes* rows;
  Index count;
  Index stride;
  Index j;
  Lanes pivot{};
  Lanes inverse{};

  /// Applies it to the columns from `first` on, and turns the sign of the triangle's row. The strip
  /// that has column j comes first, and defines it.
  template <int Columns, bool IsFirst>
  SNAPLINE_INLINE void apply(Index first) {
    const std::array<Lanes, Columns> products = products_with<Columns>(first);
    if constexpr (IsFirst) {
      const Lanes squares = multiply_add(own[j], own[j], products[0]);
      const auto is_empty = squares < kLeastLaneSquares;
      const Lanes norm = is_empty ? Lanes{} : square_root(squares);
      pivot = own[j] + norm;
      own[j] = norm;
      inverse = is_empty ? Lanes{} : 1 / (norm * pivot);
    }
    constexpr int kSkipped = IsFirst ? 1 : 0;
    std::array<Lanes, Columns> steps{};
    SNAPLINE_UNROLL
    for (int k = kSkipped; k < Columns; ++k) {
      steps[k] = -multiply_add(pivot, own[first + k], products[k]) * inverse;
      own[first + k] = -multiply_add(steps[k], pivot, own[first + k]);
    }
    for (Lanes* row = rows; row != rows + count * stride && kSkipped < Columns; row += stride) {
      const Lanes entry = row[j];
      SNAPLINE_UNROLL
      for (int k = kSkipped; k < Columns; ++k)
        row[first + k] = multiply_add(entry, steps[k], row[first + k]);
    }
  }

  /// The same for a strip of any width up to `Columns`.
  template <bool IsFirst, int Columns = kReflectedTogether>
  SNAPLINE_INLINE void apply_to(Index first, Index width) {
    if (width >= Columns) {
      apply<Columns, IsFirst>(first);
    } else if constexpr (Columns > 1) {
      apply_to<IsFirst, Columns - 1>(first, width);
    }
  }

  // Odd and even rows have sums of their own, so that no sum waits for its last term.
  template <int Columns>
  [[nodiscard]] SNAPLINE_INLINE std::array<Lanes, Columns> products_with(Index first) const {
    std::array<Lanes, Columns> even{};
    std::array<Lanes, Columns> odd{};
    const auto add = [&](std::array<Lanes, Columns>& sums, const Lanes* row) {
      SNAPLINE_UNROLL
      for (int k = 0; k < Columns; ++k) sums[k] = multiply_add(row[j], row[first + k], sums[k]);
    };
    for (Index i = 0; i + 1 < count; i += 2) {
      add(even, rows + i * stride);
      add(odd, rows + (i + 1) * stride);
    }
    if (count % 2 != 0) add(even, rows + (count - 1) * stride);
    SNAPLINE_UNROLL
    for (int k = 0; k < Columns; ++k) even[k] += odd[k];
    return even;
  }
};

}  // namespace

LaneFactor::LaneFactor(Index predictors, bool has_intercept)
    : width_(predictors + 2), has_intercept_(has_intercept), values_(counts() + kCounts) {}

void LaneFactor::clear() { std::fill(values_.begin(), values_.end(), Lanes{}); }

void LaneFactor::reflect(Lanes* rows, Index count, Index stride, bool triangular,
                         Prefetcher* ahead) {
  for (Index j = has_intercept_ ? 0 : 1; j < width_; ++j) {
    LaneReflection reflection{own_row(j), rows, triangular ? std::min(count, j + 1) : count, stride,
                              j};
    reflection.apply_to<true>(j, width_ - j);
    for (Index first = j + kReflectedTogether; first < width_; first += kReflectedTogether)
      reflection.apply_to<false>(first, width_ - first);
    if (ahead != nullptr) ahead->step();
  }
}

void LaneFactor::move_anchor(Lanes rival_root, const Lanes* rival) {
  Lanes* top = own_row(0);
  Lanes* anchor = own_row(width_);
  const auto is_outweighed = rival_root > top[0];
  const Lanes inverse = top[0] > 0 ? 1 / top[0] : Lanes{};
  for (Index j = 1; j < width_; ++j) {
    const Lanes moved = is_outweighed ? rival[j] : multiply_add(top[j], inverse, anchor[j]);
    top[j] = multiply_add(top[0], anchor[j] - moved, top[j]);
    anchor[j] = moved;
  }
}

void LaneFactor::add(Lanes* rows, Index count, Prefetcher* ahead) {
  const Index stride = width_ + 1;
  Lanes* totals = values_.data() + counts();
  Lanes heaviest{};
  std::array<Lanes, kCounts> more{};
  for (Index i = 0; i < count; ++i) {
    const Lanes* row = rows + i * stride;
    more[kSamples] += row[width_] > 0 ? broadcast(1) : Lanes{};
    more[kShares] += row[width_];
    more[kSquaredShares] += row[width_] * row[width_];
    heaviest = row[0] > heaviest ? row[0] : heaviest;
  }
  for (int k = 0; k < kCounts; ++k) totals[k] += more[k];
  if (has_intercept_) {
    // Bring each lane's heaviest row to the top, if it may become the anchor.
    for (int lane = 0; lane < kLanes; ++lane) {
      if (heaviest[lane] <= std::max(rows[0][lane], own_row(0)[0][lane])) continue;
      Lanes* row = rows;
      while (row[0][lane] != heaviest[lane]) row += stride;
      for (Index j = 0; j < width_; ++j) {
        const double first = rows[j][lane];
        rows[j][lane] = row[j][lane];
        row[j][lane] = first;
      }
    }
    move_anchor(rows[0], rows);
  }
  const Lanes* centre = anchor();
  for (Index i = 0; i < count; ++i) {
    Lanes* row = rows + i * stride;
    const Lanes root = row[0];
    for (Index j = 1; j < stride - 1; ++j)
      row[j] = root > 0 ? root * (row[j] - centre[j]) : Lanes{};
  }
  reflect(rows, count, stride, false, ahead);
}

void LaneFactor::merge(const LaneFactor& other, std::vector<Lanes>& spare) {
  spare.assign(other.values_.begin(), other.values_.begin() + width_ * width_);
  if (has_intercept_) {
    move_anchor(spare[0], other.anchor());
    for (Index j = 1; j < width_; ++j)
      spare[j] = multiply_add(spare[0], other.anchor()[j] - anchor()[j], spare[j]);
  }
  reflect(spare.data(), width_, width_, true);
  for (Index k = counts(); k < counts() + kCounts; ++k) values_[k] += other.values_[k];
}

// The rows go into the penalty, since a heavy penalty that went into them would round them away.
void LaneFactor::penalise(const VectorXd& roots, std::vector<Lanes>& spare) {
  spare.assign(values_.begin(), values_.begin() + width_ * width_);
  std::fill_n(spare.begin(), width_, Lanes{});
  std::fill_n(own_row(1), (width_ - 1) * width_, Lanes{});
  for (Index j = 0; j < roots.size(); ++j) own_row(1 + j)[1 + j] = broadcast(roots[j]);
  reflect(spare.data(), width_, width_, true);
}

void LaneFactor::decay(double factor) {
  if (factor == 1) return;
  const double root = std::sqrt(factor);
  for (Index i = 0; i < width_; ++i) {
    for (Index j = i; j < width_; ++j) own_row(i)[j] *= root;
  }
  values_[counts() + kShares] *= factor;
  values_[counts() + kSquaredShares] *= factor * factor;
}

void LaneFactor::copy_lane(int lane, const LaneFactor& source, int source_lane) {
  for (std::size_t k = 0; k < values_.size(); ++k)
    values_[k][lane] = source.values_[k][source_lane];
}

void LaneFactor::set_samples(double count) {
  std::fill(values_.begin() + counts(), values_.end(), broadcast(count));
}

Lanes LaneFactor::effective_samples() const {
  return shares() * (shares() / values_[counts() + kSquaredShares]);
}

}  // namespace snapline::internal
