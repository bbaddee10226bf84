#include "solvers/decomposition.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "kernels/multiply.h"
#include "solvers/column_basis.h"
#include "solvers/eigensystem.h"

namespace snapline::internal {
namespace {

Design unit_columns(const Scaling& scaling) {
  return {scaling, reciprocals(scaling.norm().head(scaling.table().predictors()))};
}

/// Whether every column, whatever its units, is orthogonal to these vectors, as with repeated rows.
bool annihilates(const Scaling& scaling, const Eigen::Ref<const MatrixXd>& vectors,
                 double tolerance, Team& team) {
  const MatrixXd probe = with_padding(product(vectors, fixed_probe(vectors.cols()), team));
  return unit_columns(scaling).transpose_times(probe, team).cwiseAbs().maxCoeff() <= tolerance;
}

/// The weakest directions of centred columns are partly rounding errors, which are not centred.
void centre_again(const Table& table, MatrixXd& orthonormal, Team& team) {
  const VectorXd roots = root_weights(table).head(table.rows()).normalized();
  for (auto column : orthonormal.colwise()) column -= roots.dot(column) * roots;
  if (const auto triangle = Triangle::of_gram(reduce(orthonormal, Form::kGram, team), team)) {
    orthonormal = product(orthonormal, triangle->inverse(team), team);
  }
}

}  // namespace

CommonUnits::CommonUnits(const Scaling& scaling) {
  const VectorXd sizes = scaling.unscaled_norms();
  unit = sizes.maxCoeff() > 0 ? sizes.maxCoeff() : 1;
  user_unit = std::ldexp(unit, -scaling.table().weight_exponent() / 2);
  factors =
      (sizes.array() > 0).select((unit * scaling.units().head(sizes.size())).cwiseInverse(), 0);
  fits = (sizes.array() == 0 || sizes.array() / unit >= kMinColumnShare).all();
}

FactoredTable factor_table(Scaling& scaling, bool may_square, Team& team) {
  const Table& table = scaling.table();
  if (table.is_wide()) {
    measure_columns(scaling, team);
    const Design design(scaling, VectorXd::Ones(table.predictors()));
    return {design.columns(all_indices(table.predictors())).topRows(table.rows()),
            centred_targets(scaling).topRows(table.rows()), VectorXd::Zero(table.targets()),
            column_noise(scaling, 0, team)};
  }
  std::optional<LeastSquares> fit;
  if (may_square)
    fit = by_column_gram(scaling, TableMoments(scaling, Form::kGram, team), {}, Need::kRss, team);
  if (fit) {
    return {std::move(fit->remnant.matrix), std::move(fit->remnant.projections),
            std::move(fit->solution.rss), VectorXd::Zero(table.cols()), Method::kCholesky};
  }
  const TableMoments moments(scaling, Form::kFactor, team, true);
  return {moments.xx(), moments.xy(), moments.yy().colwise().squaredNorm(),
          column_noise(scaling, 0, team)};
}

Decomposition::Decomposition(const Scaling& scaling) : scaling_(&scaling), units_(scaling) {
  if (units_.fits) return;
  throw NoSolution(NoSolution::Cause::kOutOfRange,
                   "The columns of X differ in size by more than 1e120. Change their units, or "
                   "standardize them.");
}

Decomposition Decomposition::of(Scaling& scaling, Team& team, Index leading) {
  if (scaling.table().is_wide()) {
    measure_columns(scaling, team);
    Decomposition result(scaling);
    result.entangled_ = all_indices(scaling.table().predictors());
    if (!result.take_row_gram(leading, team)) result.take_column_basis(team);
    const MatrixXd targets = centred_targets(scaling).topRows(scaling.table().rows());
    result.axes_.projections = product(result.left_.transpose(), targets, team);
    result.remainder_ =
        (targets - product(result.left_, result.projections(), team)).colwise().squaredNorm();
    if (result.is_saturated()) result.remainder_.setZero();
    return result;
  }
  if (auto result = of(scaling, TableMoments(scaling, Form::kGram, team), team, leading)) {
    return std::move(*result);
  }
  return by_qr(scaling, team);
}

Decomposition Decomposition::by_qr(Scaling& scaling, Team& team) {
  LeastSquares fit = by_tall_qr(scaling, {}, false, team);
  Decomposition result(scaling);
  result.take(std::move(fit), team);
  return result;
}

std::optional<Decomposition> Decomposition::of(const Scaling& scaling, const TableMoments& moments,
                                               Team& team, Index leading) {
  Decomposition result(scaling);
  if (leading < scaling.table().predictors()) {
    const auto factors = result.units_.factors.asDiagonal();
    if (auto axes = axes_by_eigensolver(factors * moments.xx() * factors, leading, team)) {
      result.axes_ = std::move(*axes);
      return result;
    }
  }
  auto fit = by_column_gram(scaling, moments, {}, Need::kRss, team);
  if (!fit) return std::nullopt;
  result.take(std::move(*fit), team);
  return result;
}

void Decomposition::take(LeastSquares fit, Team& team) {
  fit.remnant.matrix.array().rowwise() *= units_.factors.transpose().array();
  axes_ = axes_of_factor(fit.remnant.matrix, fit.remnant.projections, team);
  entangled_ = std::move(fit.entangled);
  remainder_ = fit.solution.rss;
  if (is_saturated()) remainder_.setZero();
  error_ = fit.remnant.error;
  if (axes_.by_eigensolver && rank() > 0) {
    error_ += kEpsilon * std::pow(values()[0] / values()[rank() - 1], 2);
  }
}

bool Decomposition::take_row_gram(Index leading, Team& team) {
  const Design design(scaling(), units_.factors);
  const Eigensystem system(design.row_gram(all_indices(design.cols()), team), team);
  const Index wanted = std::min(leading, table().max_rank());
  const Index count = std::min(wanted, count_accurate(system.values()));
  if (count == 0) return false;
  left_ = system.vectors(count < wanted ? design.rows() : count, team);
  if (count < wanted) {
    const double tolerance =
        decomposition_noise(scaling()) * system.values()[0] / system.values()[count - 1];
    if (!annihilates(scaling(), left_.rightCols(design.rows() - count), tolerance, team)) {
      return false;
    }
    left_.conservativeResize(Eigen::NoChange, count);
  }
  axes_.values = system.values().head(count).cwiseSqrt();
  error_ = 4 * kEpsilon * system.values()[0] / system.values()[count - 1];
  return true;
}

void Decomposition::take_column_basis(Team& team) {
  const VectorXd noise = column_noise(scaling(), 0, team).head(table().predictors());
  const auto basis = std::make_shared<ColumnBasis>(unit_columns(scaling()), scaling(), noise, team);
  axes_ = axes_of_factor(basis->square_factor(units_.unit, team),
                         basis->orthonormal().topRows(table().rows()).transpose(), team);
  left_ = axes_.projections.transpose();
  if (table().has_intercept()) centre_again(table(), left_, team);
  error_ = decomposition_noise(scaling()) / basis->triangle().smallest();
  const VectorXd units = scaling().units().head(table().predictors());
  const MatrixXd to_basic = units(at(basis->basic())).cwiseInverse().asDiagonal() *
                            product(basis->metric_root(), axes_.right, team);
  combine_ = [basis, units, to_basic](const MatrixXd& weights, Team& crew) -> MatrixXd {
    return units.asDiagonal() * basis->spread(product(to_basic, weights, crew), crew);
  };
}

MatrixXd Decomposition::combine(const MatrixXd& weights, Team& team) const {
  if (!table().is_wide()) return product(axes_.right, weights, team);
  if (combine_) return combine_(weights, team);
  const MatrixXd duals = product(left_, values().cwiseInverse().asDiagonal() * weights, team);
  MatrixXd result = allocate(table().predictors(), weights.cols(), "the result");
  Design(scaling(), units_.factors).quick_transpose_times(with_padding(duals), result, team);
  return result;
}

MatrixXd Decomposition::right(Index count, Team& team) const {
  if (count == 0) return MatrixXd(table().predictors(), 0);
  if (!table().is_wide()) return axes_.right.leftCols(count);
  return combine(MatrixXd::Identity(rank(), count), team);
}

}  // namespace snapline::internal
