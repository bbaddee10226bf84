#include "snapline/moments.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/stand_in.h"
#include "models/accumulate.h"
#include "models/common.h"

namespace snapline {
namespace internal {
namespace {

// A column whose mean is more deviations than this from zero is constant to within its rounding.
constexpr double kMaxStandInReach = 0x1p60;

/// A heavy row at the mean, and a light pair at mean +- reach R_i for each row of the factor. Near
/// the mean, they would lose the digits that a high level takes up; so far out, they lose none.
void write_stand_in(const MomentsState& state, Eigen::Ref<MatrixXd> rows,
                    Eigen::Ref<VectorXd> weights) {
  const Index m = state.factor.cols();
  const VectorXd means = state.means.rowwise().sum();
  double reach = std::sqrt(2 * static_cast<double>(m));
  for (Index j = 0; j < m; ++j) {
    const double spread = state.factor.col(j).cwiseAbs().maxCoeff();
    if (spread > 0)
      reach = std::max(reach, std::min(std::abs(means[j]) / spread, kMaxStandInReach));
  }
  reach = std::ldexp(2.0, std::ilogb(reach));

  const double light = state.weight_sum / (2 * reach * reach);
  weights.setConstant(light);
  weights[0] = state.weight_sum - static_cast<double>(2 * m) * light;
  for (Index j = 0; j < m; ++j) {
    rows(0, j) = means[j];
    rows.col(j).segment(1, m) = means[j] + reach * state.factor.col(j).array();
    rows.col(j).tail(m) = means[j] - reach * state.factor.col(j).array();
  }
  if (!std::isnormal(light) || !rows.allFinite()) {
    throw InvalidInput("The moments", "are too near the limits of float64. Change their units.");
  }
}

Data stand_in_for(const std::vector<const MomentsState*>& parts, bool are_classes, AskParts ask) {
  auto stand_in = std::make_shared<StandIn>();
  MomentsState& totals = stand_in->totals;
  Index filled = 0;
  for (const MomentsState* part : parts) {
    stand_in->samples.push_back(part->samples);
    add_counts(totals, *part);
    filled += part->samples > 0 ? 1 : 0;
  }
  if (filled == 0) throw InvalidInput("The moments", "have had no row of positive weight.");

  const Index m = totals.rounding.size();
  const Index height = 2 * m + 1;
  // A class without weight still needs a row, by which the models count the classes.
  const Index count = are_classes ? size_of(parts) : filled;
  MatrixXd& rows = stand_in->rows = allocate(count * height, m, "the moments").setZero();
  stand_in->weights.setZero(rows.rows());
  stand_in->parts.parts = size_of(parts);
  const Index p = totals.predictors;
  for (Index k = 0, first = 0; k < size_of(parts); ++k) {
    if (parts[k]->samples == 0 && !are_classes) continue;
    auto own = rows.middleRows(first, height);
    if (parts[k]->samples > 0)
      write_stand_in(*parts[k], own, stand_in->weights.segment(first, height));
    if (are_classes) own.col(p).setConstant(static_cast<double>(k));
    first += height;
    stand_in->parts.part_of_row.resize(first, static_cast<std::int32_t>(k));
  }
  if (are_classes) totals.rounding.conservativeResize(p);
  stand_in->are_classes = are_classes;
  stand_in->ask = std::move(ask);
  return {rows.leftCols(p), rows.middleCols(p, are_classes ? 1 : m - p), stand_in->weights,
          stand_in};
}

std::vector<const MomentsState*> states_of(const std::vector<Moments>& parts) {
  std::vector<const MomentsState*> states;
  states.reserve(parts.size());
  for (const Moments& part : parts) states.push_back(&part.state());
  return states;
}

bool is_intact(const MomentsState& state) {
  const Index m = state.rounding.size();
  if (state.samples == 0) return m == 0 && state.weight_sum == 0 && state.chunks == 0;
  const bool has_shape = state.predictors > 0 && state.predictors < m && state.means.rows() == m &&
                         state.means.cols() == 2 && state.factor.rows() == m &&
                         state.factor.cols() == m;
  return has_shape && state.chunks > 0 && state.samples >= state.chunks && state.weight_sum > 0 &&
         std::isfinite(state.weight_sum + state.log_weight_sum + state.rounding.sum()) &&
         is_finite(state.means.array()) && is_finite(state.factor.array());
}

}  // namespace
}  // namespace internal

Moments::Moments(MomentsState state) : state_(std::move(state)) {
  if (!internal::is_intact(state_))
    throw InvalidInput("The moments", "are damaged: their fields do not fit together.");
}

Moments& Moments::update(const Data& chunk, const Execution& execution) {
  using namespace internal;
  Team team(execution);
  require_real_rows(chunk.stand_in.get(), "update", "Use merge.");
  require_same_rows("y", chunk.y, chunk.x.rows());
  if (chunk.x.rows() == 0 || is_weightless(chunk, team)) return *this;
  const Index columns = chunk.x.cols() + chunk.y.cols;
  require(columns <= kMaxColumns, "The number of columns", "be at most 10000 in moments", columns);
  state_ = merged(state_, moments_of_chunk(Table(chunk, true, team), team), team);
  return *this;
}

Moments& Moments::merge(const Moments& other, const Execution& execution) {
  internal::Team team(execution);
  state_ = internal::merged(state_, other.state_, team);
  return *this;
}

Moments::operator Data() const { return internal::stand_in_for({&state_}, false, nullptr); }

Data as_folds(const std::vector<Moments>& parts) {
  return internal::stand_in_for(internal::states_of(parts), false, nullptr);
}

Data as_classes(const std::vector<Moments>& classes, AskParts ask) {
  return internal::stand_in_for(internal::states_of(classes), true, std::move(ask));
}

}  // namespace snapline
