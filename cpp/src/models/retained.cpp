#include "models/retained.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "models/common.h"
#include "solvers/decomposition.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

/// The power of two that brings a size to about 1.
double scale_for(double size) {
  constexpr int kMaxPower = 1000;
  return size > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -kMaxPower, kMaxPower)) : 1;
}

bool are_below(const Indices& indices, Index count) {
  return (at(indices) >= 0 && at(indices) < count).all();
}

}  // namespace

RetainedMoments retain_moments(const Scaling& scaling, const VectorXd& rss, Remnant remnant) {
  const Table& table = scaling.table();
  RetainedMoments retained;
  retained.has_intercept = table.has_intercept();
  retained.weight_sum = table.user_weight_sum();
  retained.log_weight_sum = table.log_weight_sum();
  retained.residual_rms =
      (rss / table.weight_sum()).cwiseSqrt().cwiseQuotient(scaling.scale().tail(rss.size()));
  retained.means.resize(table.cols(), 2);
  retained.means.col(0) = scaling.shift().cwiseQuotient(scaling.scale());
  retained.means.col(1) = scaling.offset().cwiseQuotient(scaling.scale());
  if (remnant.kind != Remnant::Kind::kFactor) return retained;

  const double root_share = 1 / std::sqrt(table.weight_sum());
  for (Index j = 0; j < table.predictors(); ++j) {
    remnant.matrix.col(j) *= root_share / scaling.scale()[j];
  }
  retained.factor = std::move(remnant.matrix);
  retained.basic = std::move(remnant.basic);
  retained.noise = std::move(remnant.noise);
  return retained;
}

std::optional<RetainedRidge> retain_ridge(const Scaling& scaling, const VectorXd& rss,
                                          Remnant remnant) {
  using Kind = Remnant::Kind;
  const CommonUnits units(scaling);
  if (!units.fits) return std::nullopt;
  const bool is_gram = remnant.kind == Kind::kGram || remnant.kind == Kind::kRowGram;
  RetainedRidge retained{std::move(remnant.matrix),
                         is_gram ? RetainedRidge::Form::kGram : RetainedRidge::Form::kFactor,
                         units.user_unit,
                         {},
                         scaling.table().has_intercept(),
                         user_norms(scaling, rss)};

  MatrixXd& matrix = retained.matrix;
  if (remnant.kind == Kind::kRowGram || remnant.kind == Kind::kSquareFactor) {
    if (remnant.unit > 0) retained.unit *= remnant.unit / units.unit;
    return retained;
  }
  retained.units = penalty_units(scaling);
  for (Index j = 0; j < matrix.cols(); ++j) {
    matrix.col(j) *= units.factors[j];
    if (is_gram) matrix.col(j).array() *= units.factors.array();
  }
  return retained;
}

VectorXd penalty_units(const Scaling& scaling) {
  return scaling.units().cwiseQuotient(scaling.scale()).head(scaling.table().predictors());
}

VectorXd user_means(const Scaling& scaling) {
  return (scaling.shift() + scaling.offset())
      .cwiseQuotient(scaling.scale())
      .head(scaling.table().predictors());
}

const RetainedMoments& retained_by(const OlsFit& fit) {
  if (!fit.retained) {
    throw InvalidInput("This fit",
                       "has no inference, which is not defined under positive=True, and not "
                       "computed for complex data or a sparse X of over 2000 columns.");
  }
  require_intact(fit, *fit.retained);
  return *fit.retained;
}

void require_intact(const LinearFit& fit, const RetainedMoments& retained) {
  const Index p = fit.coef.rows();
  const Index k = fit.coef.cols();
  require_intact(p > 0 && k > 0 && fit.intercept.size() == k && fit.r2.size() == k &&
                 retained.residual_rms.size() == k && retained.means.rows() == p + k &&
                 retained.means.cols() == 2 && are_below(retained.entangled, p));
  if (!retained.factor) return;
  const Index rank = retained.factor->rows();
  const auto& relative = retained.relative_covariances;
  const auto fits = [&](const MatrixXd& m) { return m.rows() == rank + 1 && m.cols() == rank + 1; };
  require_intact(retained.factor->cols() == p && rank <= p && are_below(retained.basic, p) &&
                 (size_of(retained.basic) == rank || (retained.basic.empty() && rank == p)) &&
                 (rank == p || retained.noise.size() == p) &&
                 (relative.empty() || size_of(relative) == k) &&
                 std::all_of(relative.begin(), relative.end(), fits));
}

Whitening::Whitening(const RetainedMoments& retained, Team& team)
    : factor(retained.factor.value_or(MatrixXd())) {
  const Index p = factor.cols();
  const Index rank = factor.rows();
  const auto means = retained.means.topRows(p);
  map.scale.resize(p);
  for (Index j = 0; j < p; ++j) {
    const double spread = factor.col(j).lpNorm<Eigen::Infinity>();
    map.scale[j] = scale_for(spread > 0 ? spread : std::abs(means(j, 0)));
    factor.col(j) *= map.scale[j];
  }
  map.shift = means.col(0).cwiseProduct(map.scale);

  map.triangular = retained.basic.empty() && rank == p;
  const Indices basic = map.triangular ? all_indices(p) : retained.basic;
  MatrixXd upper;
  gather(factor, all_indices(rank), basic, upper);
  const MatrixXd inverse = Triangle(std::move(upper)).inverse(team);
  map.matrix.setZero(1 + p, 1 + rank);
  map.matrix(0, 0) = retained.has_intercept ? 1 : 0;
  for (Index j = 0; j < rank; ++j) {
    for (Index k = 0; k <= j; ++k) map.matrix(1 + basic[k], 1 + j) = inverse(k, j);
  }
  centre_on(means.col(1).cwiseProduct(map.scale), map.matrix);
}

ResidualMap::ResidualMap(const LinearFit& fit, const RetainedMoments& retained,
                         Whitening& whitening)
    : matrix(MatrixXd::Zero(1 + retained.means.rows(), fit.coef.cols())), scale(fit.coef.cols()) {
  RowMap& map = whitening.map;
  const Index p = fit.coef.rows();
  for (Index k = 0; k < scale.size(); ++k) {
    const VectorXd terms = fit.coef.col(k).cwiseQuotient(map.scale);
    scale[k] = scale_for(std::max(retained.residual_rms[k], terms.lpNorm<Eigen::Infinity>()));
    matrix.col(k).segment(1, p) = -scale[k] * terms;
    matrix(1 + p + k, k) = 1;
  }
  map.scale.conservativeResize(retained.means.rows());
  map.scale.tail(scale.size()) = scale;
  map.shift = retained.means.col(0).cwiseProduct(map.scale);
  centre_on(retained.means.col(1).cwiseProduct(map.scale), matrix);
}

}  // namespace snapline::internal
