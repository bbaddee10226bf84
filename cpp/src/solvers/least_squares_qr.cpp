#include <algorithm>
#include <utility>

#include "data/design.h"
#include "data/moments.h"
#include "solvers/least_squares.h"
#include "solvers/refinement.h"

namespace snapline::internal {
namespace {

/// Independent columns, as their triangle R and the targets Q'y.
struct Reduced {
  Triangle triangle;
  MatrixXd projections;
};

/// Appends the rows P of a penalty |P z|^2.
Reduced penalised(const Reduced& problem, const MatrixXd& rows, Team& team) {
  const Index size = problem.triangle.size();
  const Index targets = problem.projections.cols();
  MatrixXd stacked = MatrixXd::Zero(2 * size, size + targets);
  stacked.topLeftCorner(size, size) = problem.triangle.upper();
  stacked.topRightCorner(size, targets) = problem.projections;
  stacked.bottomLeftCorner(size, size) = rows;
  stacked = reduce(stacked, Form::kFactor, team);
  return {Triangle(stacked.topLeftCorner(size, size)), stacked.topRightCorner(size, targets)};
}

/// A penalty makes every direction count, however small, so then only the decomposition's own
/// noise is set aside.
VectorXd noise_for(const Scaling& scaling, const RidgePenalty& penalty, double smallest,
                   Team& team) {
  const Index p = scaling.table().predictors();
  if (penalty.is_zero()) return column_noise(scaling, smallest, team).head(p);
  return VectorXd::Constant(p, decomposition_noise(scaling));
}

/// Solves and refines. Without a basis, `problem` covers every column.
LeastSquares finish(const Scaling& scaling, const RidgePenalty& penalty, Reduced problem,
                    const ColumnBasis* basis, double noise, bool with_svd, Team& team) {
  const VectorXd weights = penalty.packed(scaling);
  if (!penalty.is_zero()) {
    const MatrixXd rows = basis != nullptr ? basis->norm_operator(penalty.root())
                                           : MatrixXd(weights.cwiseSqrt().asDiagonal());
    problem = penalised(problem, rows, team);
  }
  Triangle& triangle = problem.triangle;
  if (with_svd) triangle.use_svd();

  MatrixXd coef = triangle.solve(std::move(problem.projections));
  if (basis != nullptr) coef = basis->spread(coef, team);
  LeastSquares result{Solution(scaling, coef, VectorXd::Zero(coef.cols())), triangle.size(), {}};
  refine(scaling, {&weights, &triangle, basis, noise / triangle.smallest()}, result.solution, team);
  if (basis != nullptr) result.entangled = basis->entangled();
  return result;
}

LeastSquares by_basis(const Scaling& scaling, const RidgePenalty& penalty, Design design,
                      const MatrixXd& targets, const VectorXd& noise, bool with_svd, Team& team) {
  const ColumnBasis basis(std::move(design), scaling, noise, team);
  return finish(scaling, penalty, {Triangle(basis.upper()), basis.project(targets)}, &basis,
                noise.maxCoeff(), with_svd, team);
}

}  // namespace

LeastSquares by_tall_qr(Scaling& scaling, const RidgePenalty& penalty, bool with_svd, Team& team) {
  Reduced problem = [&] {
    const Moments moments(scaling, Form::kFactor, team);
    return Reduced{Triangle(moments.xx()), moments.xy()};
  }();
  const Triangle& triangle = problem.triangle;
  const VectorXd noise = noise_for(scaling, penalty, triangle.smallest(), team);
  if (is_clear_of(triangle.smallest(), noise.maxCoeff())) {
    return finish(scaling, penalty, std::move(problem), nullptr, scaling.arithmetic_error(),
                  with_svd, team);
  }
  Design design(triangle.upper(), reciprocals(scaling.norm().head(triangle.size())));
  return by_basis(scaling, penalty, std::move(design), with_padding(problem.projections), noise,
                  with_svd, team);
}

LeastSquares by_wide_qr(const Scaling& scaling, const RidgePenalty& penalty, bool with_svd,
                        Team& team) {
  Design design(scaling, reciprocals(scaling.norm().head(scaling.table().predictors())));
  return by_basis(scaling, penalty, std::move(design), centred_targets(scaling),
                  noise_for(scaling, penalty, 0, team), with_svd, team);
}

}  // namespace snapline::internal
