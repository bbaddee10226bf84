#include "solvers/lane_factor.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace snapline::internal {
namespace {

// A column with less than this left of its squares is taken as empty, so that nothing overflows.
constexpr double kLeastLaneSquares = 1e-290;

/// Applies the reflection along (pivot, column j of the rows) to the Together columns from `first`
/// on, and turns the sign of the triangle's row.
template <int Together>
SNAPLINE_INLINE void reflect_lanes(Lanes* own, Lanes* rows, Index count, Index stride, Index j,
                                   Index first, Lanes pivot, Lanes inverse) {
  std::array<Lanes, Together> sums;
  SNAPLINE_UNROLL
  for (int k = 0; k < Together; ++k) sums[k] = pivot * own[first + k];
  for (Index i = 0; i < count; ++i) {
    const Lanes* row = rows + i * stride;
    SNAPLINE_UNROLL
    for (int k = 0; k < Together; ++k) sums[k] = multiply_add(row[j], row[first + k], sums[k]);
  }
  SNAPLINE_UNROLL
  for (int k = 0; k < Together; ++k) {
    sums[k] *= inverse;
    own[first + k] = multiply_add(sums[k], pivot, -own[first + k]);
  }
  for (Index i = 0; i < count; ++i) {
    Lanes* row = rows + i * stride;
    const Lanes entry = -row[j];
    SNAPLINE_UNROLL
    for (int k = 0; k < Together; ++k)
      row[first + k] = multiply_add(entry, sums[k], row[first + k]);
  }
}

}  // namespace

LaneFactor::LaneFactor(Index predictors, bool has_intercept)
    : width_(predictors + 2), has_intercept_(has_intercept), values_(counts() + kCounts) {}

void LaneFactor::clear() { std::fill(values_.begin(), values_.end(), Lanes{}); }

void LaneFactor::reflect(Lanes* rows, Index count, Index stride, bool triangular) {
  for (Index j = has_intercept_ ? 0 : 1; j < width_; ++j) {
    const Index height = triangular ? std::min(count, j + 1) : count;
    Lanes* own = own_row(j);
    Lanes squares = own[j] * own[j];
    for (Index i = 0; i < height; ++i)
      squares = multiply_add(rows[i * stride + j], rows[i * stride + j], squares);
    const auto is_empty = squares < kLeastLaneSquares;
    const Lanes norm = is_empty ? Lanes{} : square_root(squares);
    const Lanes pivot = own[j] + norm;
    own[j] = norm;
    if (j + 1 == width_) break;
    const Lanes inverse = is_empty ? Lanes{} : 1 / (norm * pivot);
    Index first = j + 1;
    for (; first + 4 <= width_; first += 4)
      reflect_lanes<4>(own, rows, height, stride, j, first, pivot, inverse);
    if (first + 2 <= width_) reflect_lanes<2>(own, rows, height, stride, j, first, pivot, inverse);
    if ((width_ - first) % 2 != 0)
      reflect_lanes<1>(own, rows, height, stride, j, width_ - 1, pivot, inverse);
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

void LaneFactor::add(Lanes* rows, Index count) {
  const Index stride = width_ + 1;
  Lanes* totals = values_.data() + counts();
  Lanes heaviest{};
  for (Index i = 0; i < count; ++i) {
    const Lanes* row = rows + i * stride;
    totals[kSamples] += row[width_] > 0 ? broadcast(1) : Lanes{};
    totals[kShares] += row[width_];
    totals[kSquaredShares] += row[width_] * row[width_];
    heaviest = row[0] > heaviest ? row[0] : heaviest;
  }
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
  for (Index i = 0; i < count; ++i) {
    Lanes* row = rows + i * stride;
    const Lanes root = row[0];
    for (Index j = 1; j < width_; ++j) row[j] = root > 0 ? root * (row[j] - anchor()[j]) : Lanes{};
  }
  reflect(rows, count, stride, false);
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

void LaneFactor::penalise(const VectorXd& roots, std::vector<Lanes>& spare) {
  spare.assign(width_ * width_, Lanes{});
  for (Index j = 0; j < roots.size(); ++j) spare[(1 + j) * (width_ + 1)] = broadcast(roots[j]);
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
  const Lanes shares = values_[counts() + kShares];
  return shares * (shares / values_[counts() + kSquaredShares]);
}

}  // namespace snapline::internal
