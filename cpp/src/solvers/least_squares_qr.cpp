#include <algorithm>
#include <utility>

#include "data/design.h"
#include "data/moments.h"
#include "solvers/least_squares.h"
#include "solvers/refinement.h"
#include "solvers/sparse_factor.h"

namespace snapline::internal {
namespace {

// Weights can bury a direction in the noise only if they span more than this ratio.
constexpr double kStiffWeights = 1e20;
// A buried direction that is this small beside the penalty's root changes nothing that counts.
constexpr double kHiddenShare = 1e-5;
constexpr double kRssSlack = 1e-6;

/// Appends the rows P of a penalty |P z|^2 to a triangle R, and updates the targets Q'y.
Triangle penalised(const Triangle& triangle, MatrixXd& projections, const MatrixXd& rows,
                   Team& team) {
  const Index size = triangle.size();
  const Index targets = projections.cols();
  MatrixXd stacked = MatrixXd::Zero(2 * size, size + targets);
  stacked.topLeftCorner(size, size) = triangle.upper();
  stacked.topRightCorner(size, targets) = projections;
  stacked.bottomLeftCorner(size, size) = rows;
  stacked = reduce_leading(stacked, size + 1, Form::kFactor, team).leading;
  projections = stacked.topRightCorner(size, targets);
  return Triangle(stacked.topLeftCorner(size, size));
}

/// A penalty makes every direction count, however small, so then only the decomposition's own
/// noise is set aside.
VectorXd noise_for(const Scaling& scaling, const RidgePenalty& penalty, double smallest,
                   Team& team) {
  const Index p = scaling.table().predictors();
  if (penalty.is_zero()) return column_noise(scaling, smallest, team).head(p);
  return VectorXd::Constant(p, decomposition_noise(scaling));
}

/// Solves and refines, given the R and Q'y of the basic columns, or of all if there is no basis.
LeastSquares finish(const Scaling& scaling, const RidgePenalty& penalty, const Triangle& plain,
                    MatrixXd projections, const ColumnBasis* basis, double noise, bool with_svd,
                    Team& team) {
  const VectorXd weights = penalty.packed(scaling);
  std::optional<Triangle> changed;
  if (!penalty.is_zero()) {
    const MatrixXd rows = basis != nullptr ? basis->norm_operator(penalty.root())
                                           : MatrixXd(weights.cwiseSqrt().asDiagonal());
    changed = penalised(plain, projections, rows, team);
  }
  if (with_svd) (changed ? *changed : changed.emplace(plain)).use_svd();
  const Triangle& triangle = changed ? *changed : plain;

  MatrixXd coef = triangle.solve(std::move(projections));
  if (basis != nullptr) coef = basis->spread(coef, team);
  LeastSquares result{Solution(scaling, coef, VectorXd::Zero(coef.cols())), triangle.size(), {}};
  refine(scaling, {&weights, &triangle, basis, noise / triangle.smallest()}, result.solution, team);
  if (basis == nullptr) return result;

  // No true minimiser fits worse than coefficients of zero.
  for (Index k = 0; k < coef.cols(); ++k) {
    const double spread = scaling.norm()[coef.rows() + k];
    if (spread > 0 && !(result.solution.rss[k] <= (1 + kRssSlack) * spread * spread)) {
      refuse_unresolved_dependence();
    }
  }
  result.entangled = basis->entangled();
  return result;
}

Remnant remnant_of(const Scaling& scaling, ColumnBasis& basis, MatrixXd projections, Team& team) {
  if (scaling.table().is_wide()) {
    const double unit = scaling.unscaled_norms().maxCoeff();
    return {Remnant::Kind::kSquareFactor, basis.square_factor(unit, team), unit};
  }
  return {Remnant::Kind::kFactor,
          basis.release_factor(team),
          1,
          std::move(projections),
          basis.basic(),
          basis.noise(),
          scaling.arithmetic_error() / basis.triangle().smallest()};
}

LeastSquares by_basis(const Scaling& scaling, const RidgePenalty& penalty, Design design,
                      const MatrixXd& targets, const VectorXd& noise, bool with_svd, Team& team) {
  ColumnBasis basis(std::move(design), scaling, noise, team);
  // Light rows can hide whole directions under the noise of heavy ones. Without a penalty, the
  // warning about the rank says so; with one, nothing would, unless it outweighs them anyway.
  const Table& table = scaling.table();
  const bool may_hide = table.weight_spread() > kStiffWeights &&
                        basis.rank() < std::min(table.max_rank(), table.predictors());
  if (may_hide && !penalty.is_zero() &&
      penalty.root() * kHiddenShare < noise.maxCoeff() * scaling.unscaled_norms().maxCoeff()) {
    table.refuse_weight_spread();
  }
  MatrixXd projections = basis.project(targets);
  LeastSquares result = finish(scaling, penalty, basis.triangle(), projections, &basis,
                               noise.maxCoeff(), with_svd, team);
  result.remnant = remnant_of(scaling, basis, std::move(projections), team);
  return result;
}

}  // namespace

LeastSquares by_tall_qr(Scaling& scaling, const RidgePenalty& penalty, bool with_svd, Team& team) {
  if (scaling.table().sparse() != nullptr) {
    if (const auto table = project_by_sparse_gram(scaling, team)) {
      Design design(table->predictors, reciprocals(scaling.norm().head(table->predictors.cols())));
      return by_basis(scaling, penalty, std::move(design), with_padding(table->targets),
                      noise_for(scaling, penalty, 0, team), with_svd, team);
    }
  }
  auto [triangle, projections] = [&] {
    const TableMoments moments(scaling, Form::kFactor, team);
    return std::pair(Triangle(moments.xx()), MatrixXd(moments.xy()));
  }();
  const VectorXd noise = noise_for(scaling, penalty, triangle.smallest(), team);
  if (is_clear_of(triangle.smallest(), noise)) {
    LeastSquares result = finish(scaling, penalty, triangle, projections, nullptr,
                                 scaling.arithmetic_error(), with_svd, team);
    const double error = scaling.arithmetic_error() / triangle.smallest();
    result.remnant = {Remnant::Kind::kFactor,
                      std::move(triangle).release(),
                      1,
                      std::move(projections),
                      {},
                      {},
                      error};
    return result;
  }
  Design design(triangle.upper(), reciprocals(scaling.norm().head(triangle.size())));
  return by_basis(scaling, penalty, std::move(design), with_padding(projections), noise, with_svd,
                  team);
}

LeastSquares by_wide_qr(const Scaling& scaling, const RidgePenalty& penalty, bool with_svd,
                        Team& team) {
  Design design(scaling, reciprocals(scaling.norm().head(scaling.table().predictors())));
  return by_basis(scaling, penalty, std::move(design), centred_targets(scaling),
                  noise_for(scaling, penalty, 0, team), with_svd, team);
}

}  // namespace snapline::internal
