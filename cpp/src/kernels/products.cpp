#include "kernels/products.h"

#include <array>

#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// The columns that are streamed past each tile's fixed ones should stay in a 512 KiB cache.
constexpr Index kStreamedDoubles = 64 * Index{1024};

/// out += sign * a' b for Rows columns of a and Cols of b; if Upper, only on and above the
/// diagonal.
template <int Rows, int Cols, bool Upper = false>
struct CrossTile {
  static constexpr int kCount = Upper ? Cols * (Cols + 1) / 2 : Rows * Cols;
  static constexpr int kPadded = divide_up(kCount, kLanes) * kLanes;

  static constexpr int at(int i, int j) { return i + (Upper ? j * (j + 1) / 2 : j * Rows); }

  static void run(const Block& a, const Block& b, Strided<double> out, double sign) {
    SNAPLINE_UNROLL
    for (int j = 0; j < Cols; ++j) __builtin_prefetch(&out(0, j), 1);

    std::array<Lanes, kPadded> sums;
    SNAPLINE_UNROLL
    for (Lanes& sum : sums) sum = Lanes{};

    for (Index k = 0; k < a.depth; k += kLanes) {
      std::array<Lanes, Rows> left;
      SNAPLINE_UNROLL
      for (int i = 0; i < Rows; ++i) left[i] = load(a.col(i) + k);
      SNAPLINE_UNROLL
      for (int j = 0; j < Cols; ++j) {
        const Lanes right = Upper ? left[j % Rows] : load(b.col(j) + k);
        SNAPLINE_UNROLL
        for (int i = 0; i < Rows; ++i) {
          if (Upper && i > j) continue;
          sums[at(i, j)] = multiply_add(left[i], right, sums[at(i, j)]);
        }
      }
    }

    std::array<double, kPadded> totals;
    SNAPLINE_UNROLL
    for (int k = 0; k < kPadded; k += kLanes) store(&totals[k], sum_each(&sums[k]) * sign);
    SNAPLINE_UNROLL
    for (int j = 0; j < Cols; ++j) {
      if constexpr (Upper) {
        SNAPLINE_UNROLL
        for (int i = 0; i < Rows; ++i) {
          if (i <= j) out(i, j) += totals[at(i, j)];
        }
      } else {
        using Column = Eigen::Array<double, Rows, 1>;
        Column::Map(&out(0, j)) += Column::Map(&totals[at(0, j)]);
      }
    }
  }
};

/// out += a * factors' for Outs columns of out and Terms columns of a.
template <int Outs, int Terms>
struct CombinationTile {
  static void run(Block a, Strided<const double> factors, Block out) {
    std::array<std::array<Lanes, Outs>, Terms> spread;
    SNAPLINE_UNROLL
    for (int j = 0; j < Terms; ++j) {
      SNAPLINE_UNROLL
      for (int i = 0; i < Outs; ++i) spread[j][i] = broadcast(factors(i, j));
    }
    for (Index k = 0; k < a.depth; k += kLanes) {
      std::array<Lanes, Outs> sums;
      SNAPLINE_UNROLL
      for (int i = 0; i < Outs; ++i) sums[i] = load(out.col(i) + k);
      SNAPLINE_UNROLL
      for (int j = 0; j < Terms; ++j) {
        const Lanes term = load(a.col(j) + k);
        SNAPLINE_UNROLL
        for (int i = 0; i < Outs; ++i) sums[i] = multiply_add(term, spread[j][i], sums[i]);
      }
      SNAPLINE_UNROLL
      for (int i = 0; i < Outs; ++i) store(out.col(i) + k, sums[i]);
    }
  }
};

/// out = a * factors, or out += that, for Vectors vectors of rows and Outs columns of out.
template <int Vectors, int Outs>
struct ProductTile {
  static void run(Block a, Strided<const double> factors, Block out, bool adds) {
    std::array<std::array<Lanes, Vectors>, Outs> sums;
    SNAPLINE_UNROLL
    for (int j = 0; j < Outs; ++j) {
      SNAPLINE_UNROLL
      for (Index i = 0; i < Vectors; ++i)
        sums[j][i] = adds ? load(out.col(j) + i * kLanes) : Lanes{};
    }
    for (Index k = 0; k < a.cols; ++k) {
      std::array<Lanes, Vectors> term;
      SNAPLINE_UNROLL
      for (Index i = 0; i < Vectors; ++i) term[i] = load(a.col(k) + i * kLanes);
      SNAPLINE_UNROLL
      for (int j = 0; j < Outs; ++j) {
        const Lanes factor = broadcast(factors(k, j));
        SNAPLINE_UNROLL
        for (int i = 0; i < Vectors; ++i) sums[j][i] = multiply_add(term[i], factor, sums[j][i]);
      }
    }
    SNAPLINE_UNROLL
    for (int j = 0; j < Outs; ++j) {
      SNAPLINE_UNROLL
      for (Index i = 0; i < Vectors; ++i) store(out.col(j) + i * kLanes, sums[j][i]);
    }
  }
};

template <template <int, int> typename Tile, int... Shape>
constexpr auto every_shape(std::integer_sequence<int, Shape...> /*shapes*/) {
  return std::array{&Tile<Shape % kTileRows + 1, Shape / kTileRows + 1>::run...};
}

/// The instance of a tile for a shape up to kTileRows x kTileCols, so that edges waste nothing.
template <template <int, int> typename Tile>
auto tile_of(Index rows, Index cols) {
  static constexpr auto kTiles =
      every_shape<Tile>(std::make_integer_sequence<int, kTileRows * kTileCols>{});
  return kTiles[rows - 1 + (cols - 1) * kTileRows];
}

template <int Rows, int Cols>
using FullTile = CrossTile<Rows, Cols>;

template <int... Size>
auto triangle_of(Index size, std::integer_sequence<int, Size...> /*sizes*/) {
  static constexpr std::array kTiles{&CrossTile<Size + 1, Size + 1, true>::run...};
  return kTiles[size - 1];
}

/// out += sign * a' b, for a `b` of one tile's width.
void add_strip(const Block& a, const Block& b, Strided<double> out, double sign,
               Prefetcher& ahead) {
  for (Index i = 0; i < a.cols; i += kTileRows) {
    const Index rows = std::min<Index>(kTileRows, a.cols - i);
    ahead.step();
    tile_of<FullTile>(rows, b.cols)(a.columns({i, rows}), b, out.from(i, 0), sign);
  }
}

void add_strips(const Block& a, const Block& b, Strided<double> out, double sign,
                Prefetcher& ahead) {
  for (Index j = 0; j < b.cols; j += kTileCols) {
    const Range strip{j, std::min<Index>(kTileCols, b.cols - j)};
    add_strip(a, b.columns(strip), out.from(0, j), sign, ahead);
  }
}

/// One square of `multiply_block`. Strips go from the right, so none reads what another wrote.
void multiply_square(const Block& a, Strided<const double> factors, bool triangular, bool adds,
                     const Block& out, Prefetcher& ahead) {
  constexpr Index kRows = Index{kTileRows} * kLanes;
  for (Index i = 0; i < a.depth; i += kRows) {
    const Index vectors = std::min(kRows, a.depth - i) / kLanes;
    for (Index end = out.cols; end > 0; end -= kTileCols) {
      const Index first = std::max<Index>(0, end - kTileCols);
      ahead.step();
      tile_of<ProductTile>(vectors, end - first)(
          {a.data + i, a.stride, 0, triangular ? end : a.cols}, factors.from(0, first),
          {out.col(first) + i, out.stride}, adds);
    }
  }
}

}  // namespace

void multiply_block(const Block& a, Strided<const double> factors, bool triangular,
                    const Block& out, Prefetcher ahead) {
  // A tile's rows of `a` then stay in the first cache, and a square of the factors in the second.
  constexpr Index kSide = 144;
  const Range terms{0, a.cols};
  const Range outs{0, out.cols};
  ahead.pace(a.depth * out.cols * terms.pieces(kSide) / (Index{kTileRows} * kLanes * kTileCols));
  for (Index o = outs.pieces(kSide) - 1; o >= 0; --o) {
    const Range some_outs = outs.piece(o, kSide);
    const Index last = triangular ? o : std::max<Index>(terms.pieces(kSide) - 1, 0);
    for (Index t = last; t >= 0; --t) {
      const Range some_terms = terms.piece(t, kSide);
      multiply_square(
          a.columns(some_terms),
          {factors.data + some_terms.first + some_outs.first * factors.stride, factors.stride},
          triangular && t == o, t != last, out.columns(some_outs), ahead);
    }
  }
}

void add_cross_products(const Block& a, const Block& b, Strided<double> out, double sign) {
  Prefetcher nothing;
  add_strips(a, b, out, sign, nothing);
}

void add_cross_products(const Block& a, const Block& b, Strided<double> out, Prefetcher& ahead) {
  ahead.pace(divide_up(a.cols, kTileRows) * divide_up(b.cols, kTileCols));
  add_strips(a, b, out, 1, ahead);
}

void add_gram(const Block& block, MatrixXd& gram, Prefetcher ahead, Team& team) {
  const Index size = gram.rows();
  const Strided<double> out = strided(gram);
  const Range beyond{size, block.cols - size};
  const auto work_beyond = static_cast<double>(size * beyond.size * block.depth);
  team.parallel_for(beyond.pieces(kTileCols), work_beyond, [&](Index task) {
    const Range strip = beyond.piece(task, kTileCols);
    add_cross_products(block.columns({0, size}), block.columns(strip), out.from(0, strip.first));
  });

  const Index strips = divide_up(size, kTileCols);
  ahead.pace(size * size / (Index{2} * kTileRows * kTileCols));

  // Strips are counted from the right, so that the narrow one has nothing above its triangle.
  const auto add_band = [&](Range band, Index index, Prefetcher& prefetcher) {
    const Index end = size - index * kTileCols;
    const Index first = std::max<Index>(0, end - kTileCols);
    const Block strip = block.columns({first, end - first});
    const Range above{band.first, std::min(band.end(), first) - band.first};
    add_strip(block.columns(above), strip, out.from(above.first, first), 1, prefetcher);
    if (first < band.first || first >= band.end()) return;
    prefetcher.step();
    triangle_of(strip.cols, std::make_integer_sequence<int, kTileCols>{})(
        strip, strip, out.from(first, first), 1);
  };

  const Index height = std::max<Index>(1, kStreamedDoubles / block.depth / kTileRows) * kTileRows;
  const Range all{0, size};
  if (ahead.has_work()) {
    for (Index band = 0; band < all.pieces(height); ++band) {
      for (Index index = 0; index < strips; ++index)
        add_band(all.piece(band, height), index, ahead);
    }
    return;
  }
  const double work = 0.5 * static_cast<double>(size * size * block.depth);
  team.parallel_for(all.pieces(height) * strips, work, [&](Index task) {
    Prefetcher nothing;
    add_band(all.piece(task / strips, height), task % strips, nothing);
  });
}

void add_combinations(const Block& a, Strided<const double> factors, const Block& out) {
  Prefetcher nothing;
  add_combinations(a, factors, out, nothing);
}

void add_combinations(const Block& a, Strided<const double> factors, const Block& out,
                      Prefetcher& ahead) {
  if (ahead.has_work()) ahead.pace(divide_up(out.cols, kTileRows) * divide_up(a.cols, kTileCols));
  for (Index i = 0; i < out.cols; i += kTileRows) {
    const Range outs{i, std::min<Index>(kTileRows, out.cols - i)};
    for (Index j = 0; j < a.cols; j += kTileCols) {
      const Range terms{j, std::min<Index>(kTileCols, a.cols - j)};
      ahead.step();
      tile_of<CombinationTile>(outs.size, terms.size)(a.columns(terms), factors.from(i, j),
                                                      out.columns(outs));
    }
  }
}

}  // namespace snapline::internal
