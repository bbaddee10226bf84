#include "kernels/householder.h"

#include <array>
#include <cmath>

#include "kernels/products.h"
#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// Panels are applied in groups, to a few columns at a time, which then stay in the first cache.
constexpr Index kPanelsInGroup = 8;
constexpr int kChunk = 2 * kTileRows;
// A column with a smaller sum of squares counts as zero: dividing by it could overflow.
constexpr double kNegligibleSquares = 1e-290;

/// Up to kTileCols reflections I - weight u u'. Each u is `head` in one row of R, and a column of
/// the block below it, unscaled.
class Panel {
 public:
  /// Finds the reflections that clear `columns` of the block.
  void factor(const Block& block, Range columns, Strided<double> lower, Prefetcher& ahead) {
    columns_ = columns;
    const Block vectors = block.columns(columns);
    const Strided<double> corner = lower.from(columns.first, columns.first);
    for (Index k = 0; k < columns.size; ++k) {
      ahead.step();
      const Block vector = vectors.columns({k, 1});
      Row& products = products_[k];
      products.fill(0);
      add_cross_products(vector, vectors, {products.data(), 1});
      head_[k] = weight_[k] = 0;
      if (products[k] < kNegligibleSquares) continue;

      double& diagonal = corner(k, k);
      const double norm = std::copysign(std::sqrt(diagonal * diagonal + products[k]), diagonal);
      head_[k] = diagonal + norm;
      weight_[k] = 1 / (norm * head_[k]);
      diagonal = -norm;

      Row amounts;
      const Range rest{k + 1, columns.size - k - 1};
      for (Index j = rest.first; j < rest.end(); ++j) {
        const double amount = -weight_[k] * (head_[k] * corner(j, k) + products[j]);
        corner(j, k) += head_[k] * amount;
        amounts[j - rest.first] = amount;
      }
      add_combinations(vector, {amounts.data(), kTileCols}, vectors.columns(rest));
    }
  }

  /// Reflects up to kChunk later columns. A panel that has any after it is full.
  void apply(const Block& block, Range targets, Strided<double> lower) const {
    using Chunk = Eigen::Array<double, kChunk, 1>;
    Eigen::Array<double, kChunk, kTileCols> amounts;
    SNAPLINE_UNROLL
    for (int k = 0; k < kTileCols; ++k) amounts.col(k) = Chunk::Zero();
    const Block vectors = block.columns(columns_);
    add_cross_products(block.columns(targets), vectors, {amounts.data(), kChunk});

    SNAPLINE_UNROLL
    for (int k = 0; k < kTileCols; ++k) {
      double* stored = &lower(targets.first, columns_.first + k);
      Chunk row = Chunk::Zero();
      copy(stored, targets.size, row.data());
      Chunk product = amounts.col(k) + head_[k] * row;
      // The products were taken before the earlier reflections had acted.
      for (int l = 0; l < k; ++l) product += products_[k][l] * amounts.col(l);
      amounts.col(k) = -weight_[k] * product;
      row += head_[k] * amounts.col(k);
      copy(row.data(), targets.size, stored);
    }
    add_combinations(vectors, {amounts.data(), kChunk}, block.columns(targets));
  }

 private:
  using Row = std::array<double, kTileCols>;

  // A copy of constant size compiles to one move.
  static void copy(const double* source, Index size, double* target) {
    if (size == kChunk) {
      std::memcpy(target, source, kChunk * sizeof(double));
    } else {
      std::copy_n(source, size, target);
    }
  }

  Range columns_;
  Row head_;
  Row weight_;
  std::array<Row, kTileCols> products_;
};

}  // namespace

void add_to_factor(const Block& block, MatrixXd& lower, Prefetcher ahead, Team& team) {
  constexpr Index kGroupWidth = kPanelsInGroup * kTileCols;
  static_assert(kWholePanels % kTileCols == 0);
  const Range all{0, lower.cols()};
  const Strided<double> factor = strided(lower);
  std::array<Panel, kPanelsInGroup> panels;  // NOLINT(*-member-init): `factor` sets each
  // One step for each reflection, and for each panel's action on a chunk.
  ahead.pace(all.size + all.size * all.size / (Index{2} * kChunk * kTileCols));

  for (Index g = 0; g < all.pieces(kGroupWidth); ++g) {
    const Range group = all.piece(g, kGroupWidth);
    const Index count = group.pieces(kTileCols);
    for (Index k = 0; k < count; ++k) {
      const Range columns = group.piece(k, kTileCols);
      panels[k].factor(block, columns, factor, ahead);
      const Range rest{columns.end(), group.end() - columns.end()};
      for (Index c = 0; c < rest.pieces(kChunk); ++c) {
        ahead.step();
        panels[k].apply(block, rest.piece(c, kChunk), factor);
      }
    }

    const Range rest{group.end(), block.cols - group.end()};
    const auto work = static_cast<double>(2 * rest.size * group.size * block.depth);
    // A thread that prefetches has the block to itself.
    const bool alone = ahead.has_work();
    team.parallel_for(rest.pieces(kChunk), alone ? 0 : work, [&](Index c) {
      for (Index k = 0; k < count; ++k) {
        if (alone) ahead.step();
        panels[k].apply(block, rest.piece(c, kChunk), factor);
      }
    });
    if (rest.size > 0) team.poll();
  }
}

}  // namespace snapline::internal
