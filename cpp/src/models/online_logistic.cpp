#include "snapline/online_logistic.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/classes.h"
#include "data/design.h"
#include "data/response.h"
#include "data/row_map.h"
#include "data/scaling.h"
#include "data/stand_in.h"
#include "data/typical.h"
#include "models/common.h"
#include "models/retained.h"
#include "solvers/stochastic_gradient.h"

namespace snapline {
namespace internal {
namespace {

constexpr Index kMaxCorrelated = 256;

void start(OnlineState& state, Index p) {
  const auto classes = static_cast<double>(state.class_weights.size());
  state.means.setZero(p);
  state.spreads.setZero(p);
  if (p <= kMaxCorrelated) state.correlations.setZero(p, p);
  state.coef.setZero(1 + p, scores_for(state.class_weights.size()));
  state.average = state.coef;
  state.curvature = (classes - 1) / (classes * classes);
}

/// Checks the table, and gives a first mean and spread to the columns that have not varied before.
void meet_columns(OnlineState& state, const Table& table, Team& team) {
  if (state.spreads.minCoeff() > 0) {
    table.require_finite(team);
    return;
  }
  Scaling scaling(table, 0);
  measure_columns(scaling, team);
  const VectorXd means = user_means(scaling);
  constexpr Index kRows = 9;
  const TypicalValues typical(table, VectorXd::Ones(means.size()), kRows);
  if (state.rows == 0 && state.has_intercept) state.means = typical.medians;
  for (Index j = 0; j < means.size(); ++j) {
    if (state.spreads[j] > 0) continue;
    const double within = scaling.norm()[j] / std::sqrt(table.weight_sum()) / scaling.scale()[j];
    const double usual = std::max(typical.ranges[j], std::abs(typical.medians[j] - state.means[j]));
    state.spreads[j] = usual > 0 ? usual : std::max(within, std::abs(means[j] - state.means[j]));
  }
}

/// Whether there is nothing to learn from, as a check of the data would otherwise complain.
bool is_empty(const Data& data) {
  if (data.x.rows() != data.y.rows) return false;
  if (!data.sample_weight) return data.x.rows() == 0;
  const MatrixView& weights = *data.sample_weight;
  if (weights.rows != data.x.rows() || weights.cols != 1) return false;
  for (Index i = 0; i < weights.rows; ++i) {
    if (value_at(weights, i, 0) != 0) return false;
  }
  return true;
}

bool holds_together(const OnlineState& state) {
  const Index p = state.means.size();
  const Index classes = state.class_weights.size();
  if (classes < 2 || !(state.alpha >= 0) || state.rows < 0) return false;
  if (p == 0) return state.rows == 0;
  const auto fits = [&](const MatrixXd& coef) {
    return coef.rows() == 1 + p && coef.cols() == scores_for(classes) && coef.allFinite();
  };
  const Index correlated = p <= kMaxCorrelated ? p : 0;
  return state.spreads.size() == p && fits(state.coef) && fits(state.average) &&
         state.correlations.rows() == correlated && state.correlations.cols() == correlated &&
         state.correlations.allFinite() && state.spreads.allFinite() && state.curvature > 0 &&
         std::isfinite(state.curvature) && state.unevenness >= 1 && state.means.allFinite();
}

}  // namespace
}  // namespace internal

OnlineLogistic::OnlineLogistic(Index classes, const OnlineLogisticOptions& options) {
  internal::require(classes >= 2, "The number of classes", "be at least 2", classes);
  internal::require_non_negative("alpha", options.alpha);
  state_.alpha = options.alpha;
  state_.has_intercept = options.fit_intercept;
  state_.class_weights.setZero(classes);
}

OnlineLogistic::OnlineLogistic(OnlineState state) : state_(std::move(state)) {
  internal::require_intact(internal::holds_together(state_));
}

void OnlineLogistic::update(const Data& data, const Execution& execution) {
  if (internal::is_empty(data)) return;
  if (state_.rows > 0) internal::require_columns(data.x, state_.means.size());
  internal::Team team(execution);
  internal::require_real_rows(data.stand_in.get(), "OnlineLogistic");
  const internal::Table table(data, state_.has_intercept, team);
  const internal::Partition classes = internal::read_classes(table.y(), team);
  const Index known = state_.class_weights.size();
  internal::require(classes.parts <= known, "A class in y",
                    internal::text("be under ", known).c_str(), classes.parts - 1);

  OnlineState next = state_;
  if (next.rows == 0) internal::start(next, table.predictors());
  const double unit = std::ldexp(1.0, -table.weight_exponent());
  next.class_weights.head(classes.parts) += unit * internal::class_weights(table, classes);
  const double weight = next.class_weights.sum();
  if (!std::isfinite(weight))
    throw InvalidInput("sample_weight", "has a sum that is too large for float64.");
  internal::meet_columns(next, table, team);

  next.loss = 0;
  internal::take_stochastic_steps({&table, internal::scores_for(known)},
                                  weight / unit / static_cast<double>(next.rows + table.samples()),
                                  next, team);
  next.loss = state_.loss + unit * next.loss;
  if (!internal::holds_together(next)) internal::refuse_range("A step on these rows");
  state_ = std::move(next);
}

LogisticFit OnlineLogistic::result() const {
  if (state_.rows == 0) throw InvalidInput("There", "is no result until `update` has had rows.");
  LogisticFit fit;
  fit.coef = internal::reciprocals(state_.spreads).asDiagonal() *
             state_.average.bottomRows(state_.means.size());
  fit.intercept = state_.average.row(0).transpose() - fit.coef.transpose() * state_.means;
  if (!fit.coef.allFinite() || !fit.intercept.allFinite()) internal::refuse_range("A coefficient");
  fit.alpha = state_.alpha;
  fit.weight_sum = state_.class_weights.sum();
  fit.deviance = 2 * state_.loss;
  const auto classes = static_cast<double>(state_.class_weights.size());
  for (const double weight : state_.class_weights) {
    if (weight > 0)
      fit.null_deviance +=
          2 * weight * std::log(state_.has_intercept ? fit.weight_sum / weight : classes);
  }
  fit.n_samples = state_.rows;
  fit.method = Method::kStochasticGradient;
  fit.n_iter = state_.steps;
  return fit;
}

}  // namespace snapline
