#include "snapline/online_logistic.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/classes.h"
#include "data/design.h"
#include "data/moments.h"
#include "data/row_map.h"
#include "models/common.h"
#include "models/retained.h"
#include "solvers/stochastic_gradient.h"

namespace snapline {
namespace internal {
namespace {

constexpr Index kMaxCorrelated = 256;

Index scores_for(Index classes) { return classes == 2 ? 1 : classes; }

void start(OnlineState& state, Index p) {
  const auto classes = static_cast<double>(state.class_weights.size());
  state.means.setZero(p);
  state.spreads.setZero(p);
  if (p <= kMaxCorrelated) state.correlations.setZero(p, p);
  state.coef.setZero(1 + p, scores_for(state.class_weights.size()));
  state.average = state.coef;
  state.curvature = (classes - 1) / (classes * classes);
}

/// Brings the columns' moments up to date with a table that has this share of all the weight.
void merge_moments(OnlineState& state, const Table& table, double share, Team& team) {
  const Index p = table.predictors();
  Scaling scaling(table, 0);
  std::optional<Moments> moments;
  if (state.correlations.size() > 0) {
    moments.emplace(scaling, Form::kGram, team);
  } else {
    measure_columns(scaling, team);
  }
  const VectorXd moved = user_means(scaling) - state.means;
  // The three parts of the new spreads: within the old rows, within the new, and between them.
  Eigen::ArrayX3d parts(p, 3);
  parts << std::sqrt(1 - share) * state.spreads,
      std::sqrt(share / table.weight_sum()) * scaling.norm().cwiseQuotient(scaling.scale()).head(p),
      std::sqrt(share * (1 - share)) * moved;
  const VectorXd largest = parts.abs().rowwise().maxCoeff();
  const VectorXd spreads = (parts.colwise() * reciprocals(largest).array())
                               .matrix()
                               .rowwise()
                               .norm()
                               .cwiseProduct(largest);
  if (!spreads.allFinite()) refuse_range("The spread of a column");
  const Eigen::ArrayXd inverses = reciprocals(spreads);
  parts.colwise() *= inverses;

  if (moments) {
    parts.col(1) *= reciprocals(scaling.norm().head(p)).array();
    for (Index j = 0; j < p; ++j) {
      const auto with = [&](Index part) { return parts.col(part).head(j + 1) * parts(j, part); };
      auto column = state.correlations.col(j).head(j + 1).array();
      column = column * with(0) + moments->xx().col(j).head(j + 1).array() * with(1) + with(2);
    }
  }
  // A coefficient that was learnt on a far narrower column would be wild on the wider one.
  constexpr double kMaxWidening = 2;
  const VectorXd widening = spreads.cwiseProduct(reciprocals(state.spreads)).cwiseMin(kMaxWidening);
  const VectorXd recentring = share * moved.array() * inverses;
  for (MatrixXd* coef : {&state.coef, &state.average}) {
    coef->bottomRows(p).array().colwise() *= widening.array();
    for (auto column : coef->colwise()) column[0] += column.tail(p).dot(recentring);
  }
  state.means += share * moved;
  state.spreads = spreads;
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
         state.curvature < 1;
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
  if (state_.rows > 0) internal::require_columns(data.x, state_.means.size());
  if (data.x.rows() == 0 && data.y.rows == 0) return;
  internal::Team team(execution);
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
  const double share = next.rows == 0 ? 1 : std::min(1.0, table.user_weight_sum() / weight);
  internal::merge_moments(next, table, share, team);

  next.loss = 0;
  internal::take_stochastic_steps({&table, internal::scores_for(known)},
                                  weight / unit / static_cast<double>(next.rows + table.samples()),
                                  next, team);
  next.loss = state_.loss + unit * next.loss;
  if (!next.coef.allFinite()) internal::refuse_range("A step");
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
