// Eigen's LLT is serial and cannot be interrupted, and at a thousand columns it would take a tenth
// of the whole fit. Here nearly all the work is in the kernel that also forms the Gram matrix.
#include "kernels/cholesky.h"

#include <array>
#include <cmath>

#include "kernels/block.h"
#include "kernels/products.h"
#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// Rows of R that are found together: a multiple of kLine and of both sides of a tile.
constexpr Index kBand = 24;

using Reciprocals = std::array<double, kBand>;

bool factor_corner(Strided<double> corner, Index size, Reciprocals& reciprocals) {
  for (Index i = 0; i < size; ++i) {
    for (Index j = i; j < size; ++j) {
      double value = corner(i, j);
      for (Index k = 0; k < i; ++k) value -= corner(k, i) * corner(k, j);
      if (j == i) {
        if (!(value > 0)) return false;
        corner(i, i) = std::sqrt(value);
        reciprocals[i] = 1 / corner(i, i);
      } else {
        corner(i, j) = value * reciprocals[i];
      }
    }
  }
  return true;
}

/// Solves corner' x = b for `count` columns b of a band of `size` rows, one in each lane.
void solve_columns(Strided<double> corner, Index size, const Reciprocals& reciprocals,
                   Strided<double> columns, Index count) {
  for (Index first = 0; first < count; first += kLanes) {
    const Index lanes = std::min<Index>(kLanes, count - first);
    std::array<Lanes, kBand> rows{};
    for (Index i = 0; i < size; i += kLanes) {
      for (Index j = 0; j < lanes; ++j) rows[i + j] = load(&columns(i, first + j));
      transpose(&rows[i]);
    }
    for (Index i = 0; i < size; ++i) {
      Lanes row = rows[i];
      for (Index k = 0; k < i; ++k) row = multiply_add(broadcast(-corner(k, i)), rows[k], row);
      rows[i] = row * reciprocals[i];
    }
    for (Index i = 0; i < size; i += kLanes) {
      transpose(&rows[i]);
      for (Index j = 0; j < lanes; ++j) store(&columns(i, first + j), rows[i + j]);
    }
  }
}

}  // namespace

void substitute_forward(Strided<double> upper, Index size, const Block& columns, Team& team) {
  constexpr Index kTogether = 12;
  const Range all{0, size};
  const Range all_columns{0, columns.cols};
  const double work = 0.5 * static_cast<double>(size * size * columns.cols);
  team.parallel_for(all_columns.pieces(kTogether), work, [&](Index task) {
    const Block part = columns.columns(all_columns.piece(task, kTogether));
    Reciprocals reciprocals;
    for (Index b = 0; b < all.pieces(kBand); ++b) {
      const Range band = all.piece(b, kBand);
      const Strided<double> corner = upper.from(band.first, band.first);
      const Strided<double> target{part.data + band.first, part.stride};
      const Block above{&upper(0, band.first), upper.stride, band.first, band.size};
      if (b > 0) add_cross_products(above, part, target, -1);
      for (Index i = 0; i < band.size; ++i) reciprocals[i] = 1 / corner(i, i);
      solve_columns(corner, band.size, reciprocals, target, part.cols);
    }
  });
}

bool cholesky_in_place(MatrixXd& matrix, Team& team) {
  return cholesky_in_place(strided(matrix), matrix.cols(), team);
}

bool cholesky_in_place(Strided<double> factor, Index size, Team& team) {
  const Range all{0, size};
  Reciprocals reciprocals;

  for (Index b = 0; b < all.pieces(kBand); ++b) {
    const Range band = all.piece(b, kBand);
    const Block finished{factor.data, factor.stride, band.first, all.size};
    const auto subtract_finished = [&](Range columns) {
      const Strided<double> target = factor.from(band.first, columns.first);
      if (b > 0) add_cross_products(finished.columns(band), finished.columns(columns), target, -1);
      return target;
    };

    const Strided<double> corner = subtract_finished(band);
    if (!factor_corner(corner, band.size, reciprocals)) return false;

    const Range rest{band.end(), all.end() - band.end()};
    const auto work = static_cast<double>(rest.size * band.end() * kBand);
    team.parallel_for(rest.pieces(kBand), work, [&](Index task) {
      const Range columns = rest.piece(task, kBand);
      solve_columns(corner, kBand, reciprocals, subtract_finished(columns), columns.size);
    });
    if (rest.size > 0) team.poll();
  }
  return true;
}

}  // namespace snapline::internal
