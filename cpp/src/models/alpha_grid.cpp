#include "models/alpha_grid.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/checks.h"
#include "models/common.h"

namespace snapline::internal {

void require_valid(const AlphaGrid& grid) {
  constexpr Index kMaxAlphas = 1'000'000;
  const Index count = grid.values ? grid.values->size() : grid.count;
  require(count >= 1 && count <= kMaxAlphas, "alphas", "number from 1 to 1000000", count);
  require(grid.eps > 0 && grid.eps <= 1, "eps", "be above 0 and at most 1", grid.eps);
  if (!grid.values) return;
  for (const double alpha : *grid.values) require_non_negative("alphas", alpha);
}

VectorXd sorted_alphas(const VectorXd& values) {
  VectorXd alphas = values;
  std::sort(alphas.begin(), alphas.end(), std::greater<>());
  return alphas;
}

VectorXd spaced_alphas(const AlphaGrid& grid, double largest) {
  VectorXd alphas = VectorXd::Constant(grid.count, largest > 0 ? largest : 1);
  for (Index k = 1; k < grid.count; ++k) {
    alphas[k] *= std::pow(grid.eps, static_cast<double>(k) / static_cast<double>(grid.count - 1));
  }
  if (!std::isfinite(largest) || !std::isnormal(alphas[grid.count - 1])) {
    refuse_range("The grid of alphas");
  }
  return alphas;
}

}  // namespace snapline::internal
