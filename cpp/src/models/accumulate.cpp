#include "models/accumulate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/rounding.h"
#include "kernels/compensated.h"
#include "kernels/householder.h"
#include "solvers/centred_factor.h"

namespace snapline::internal {
namespace {

// A chunk cannot be read again to refine a fit, so its Gram matrix must keep this accuracy.
constexpr double kMaxChunkError = 1e-11;
// Below this level, a double's rounding is less than that of the arithmetic.
constexpr double kHarmlessLevel = 8;

/// A matrix that has the cross products of the centred, packed [X y]. This settles the scaling.
MatrixXd root_of_chunk(Scaling& scaling, Team& team) {
  const Table& table = scaling.table();
  if (table.rows() <= table.cols()) {
    measure_columns(scaling, team);
    MatrixXd rows = allocate(padded(table.rows()), table.cols(), "a chunk");
    const VectorXd roots = table.weights().cwiseSqrt();
    scaling.pack({0, table.rows()}, {0, table.cols()}, roots.data(), as_block(rows));
    for (Index j = 0; j < rows.cols(); ++j) rows.col(j) -= scaling.offset()[j] * roots;
    return rows.topRows(table.rows());
  }
  return centred_factor(scaling, kMaxChunkError, team);
}

/// Adds to a mean that is held as a sum, and leaves the second part no more than rounding.
void move_mean(Eigen::Ref<MatrixXd> means, const VectorXd& step) {
  for (Index j = 0; j < step.size(); ++j) {
    const DoubleDouble sum = DoubleDouble{means(j, 0)} + DoubleDouble{means(j, 1) + step[j]};
    means.row(j) << sum.high, sum.low;
  }
}

/// The triangular factor of a triangle on top of more rows, whatever the sizes of the columns.
MatrixXd stacked_factor(const MatrixXd& upper, MatrixXd rows, Team& team) {
  constexpr int kMaxStackExponent = 1000;
  VectorXd scales(upper.cols());
  for (Index j = 0; j < scales.size(); ++j) {
    const double size =
        std::max(upper.col(j).cwiseAbs().maxCoeff(), rows.col(j).cwiseAbs().maxCoeff());
    const int exponent = size > 0 ? std::ilogb(size) : 0;
    scales[j] = std::ldexp(1.0, -std::clamp(exponent, -kMaxStackExponent, kMaxStackExponent));
  }
  rows *= scales.asDiagonal();
  MatrixXd lower = scales.asDiagonal() * upper.transpose();
  add_to_factor(as_block(rows), lower, {}, team);
  return lower.transpose() * scales.cwiseInverse().asDiagonal();
}

}  // namespace

MomentsState moments_of_chunk(const Table& table, Team& team) {
  Scaling scaling(table, 0);
  MomentsState state;
  state.factor = root_of_chunk(scaling, team) / std::sqrt(table.weight_sum());
  const VectorXd units = scaling.scale().cwiseInverse();
  state.factor *= units.asDiagonal();
  state.means.resize(table.cols(), 2);
  state.means << scaling.shift().cwiseProduct(units), scaling.offset().cwiseProduct(units);

  state.predictors = table.predictors();
  state.samples = table.samples();
  state.chunks = 1;
  state.weight_sum = table.user_weight_sum();
  state.log_weight_sum = table.log_weight_sum();
  state.greatest_weight = table.greatest_weight();
  state.least_weight = state.greatest_weight / table.weight_spread();

  Indices doubtful;
  for (Index j = 0; j < table.cols(); ++j) {
    if (scaling.norm()[j] == 0 || scaling.level(j) > kHarmlessLevel ||
        is_narrow(table.column(j).type))
      doubtful.push_back(j);
  }
  state.rounding.setZero(table.cols());
  state.rounding(at(doubtful)) = own_rounding(table, doubtful, team);
  return state;
}

void add_counts(MomentsState& total, const MomentsState& more) {
  if (more.samples == 0) return;
  if (total.samples == 0) {
    total.predictors = more.predictors;
    total.rounding = more.rounding;
    total.least_weight = more.least_weight;
  }
  const auto require_same = [](const char* name, Index columns, Index so_far) {
    if (columns == so_far) return;
    throw InvalidInput(name,
                       text("has ", count_of(columns, "column"), ", but had ", so_far, " so far."));
  };
  require_same("X", more.predictors, total.predictors);
  require_same("y", more.rounding.size() - more.predictors,
               total.rounding.size() - total.predictors);

  total.samples += more.samples;
  total.chunks += more.chunks;
  total.weight_sum += more.weight_sum;
  total.log_weight_sum += more.log_weight_sum;
  total.least_weight = std::min(total.least_weight, more.least_weight);
  total.greatest_weight = std::max(total.greatest_weight, more.greatest_weight);
  total.rounding = total.rounding.cwiseMax(more.rounding);
  if (!std::isfinite(total.weight_sum))
    throw InvalidInput("sample_weight", "has a sum that is too large for float64.");
}

MomentsState merged(const MomentsState& total, const MomentsState& more, Team& team) {
  MomentsState result = total;
  add_counts(result, more);
  if (more.samples == 0) return result;
  const Index m = more.factor.cols();
  if (total.samples == 0) {
    result.means = more.means;
    result.factor.setZero(m, m);
  }

  const double old_share = total.weight_sum / result.weight_sum;
  const double new_share = more.weight_sum / result.weight_sum;
  const VectorXd apart = (more.means - result.means).rowwise().sum();
  // From the heavier mean, the step is no longer than the spread that it brings.
  if (new_share > old_share) result.means = more.means;
  move_mean(result.means, (new_share > old_share ? -old_share : new_share) * apart);

  MatrixXd rows = MatrixXd::Zero(padded(more.factor.rows() + 1), m);
  rows.row(0) = std::sqrt(old_share) * std::sqrt(new_share) * apart;
  rows.middleRows(1, more.factor.rows()) = std::sqrt(new_share) * more.factor;
  result.factor = stacked_factor(std::sqrt(old_share) * result.factor, std::move(rows), team);
  if (!result.factor.allFinite() || !result.means.allFinite())
    throw InvalidInput("X or y", "spans more than the range of float64. Change its units.");
  return result;
}

}  // namespace snapline::internal
