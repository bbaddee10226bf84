// Between the structs that results keep and the plain Python values that are pickled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "convert.h"
#include "snapline/bayesian_ridge.h"
#include "snapline/moments.h"
#include "snapline/online_logistic.h"
#include "snapline/ridge.h"

namespace snapline::bindings {

/// Each calls visit(name, member) for every member. The names are part of the pickle format.
template <typename Visit>
void visit_members(RetainedMoments& kept, const Visit& visit) {
  visit("has_intercept", kept.has_intercept);
  visit("weight_sum", kept.weight_sum);
  visit("log_weight_sum", kept.log_weight_sum);
  visit("residual_rms", kept.residual_rms);
  visit("means", kept.means);
  visit("factor", kept.factor);
  visit("basic", kept.basic);
  visit("entangled", kept.entangled);
  visit("noise", kept.noise);
  visit("covariance", kept.covariance);
  visit("lags", kept.lags);
  visit("clusters", kept.clusters);
  visit("relative_covariances", kept.relative_covariances);
  visit("doubts", kept.doubts);
}

template <typename Visit>
void visit_members(RetainedRidge& kept, const Visit& visit) {
  visit("matrix", kept.matrix);
  visit("form", kept.form);
  visit("unit", kept.unit);
  visit("units", kept.units);
  visit("has_intercept", kept.has_intercept);
  visit("residual_norms", kept.residual_norms);
  visit("penalty", kept.penalty);
  visit("prior_mean", kept.prior_mean);
  visit("noise", kept.noise);
}

template <typename Visit>
void visit_members(Posterior& kept, const Visit& visit) {
  visit("directions", kept.directions);
  visit("spreads", kept.spreads);
  visit("prior_spread", kept.prior_spread);
  visit("noise_spread", kept.noise_spread);
  visit("mean_spread", kept.mean_spread);
  visit("units", kept.units);
  visit("means", kept.means);
}

template <typename Visit>
void visit_members(OnlineState& kept, const Visit& visit) {
  visit("alpha", kept.alpha);
  visit("has_intercept", kept.has_intercept);
  visit("class_weights", kept.class_weights);
  visit("rows", kept.rows);
  visit("steps", kept.steps);
  visit("means", kept.means);
  visit("spreads", kept.spreads);
  visit("correlations", kept.correlations);
  visit("coef", kept.coef);
  visit("average", kept.average);
  visit("curvature", kept.curvature);
  visit("unevenness", kept.unevenness);
  visit("loss", kept.loss);
}

template <typename Visit>
void visit_members(MomentsState& kept, const Visit& visit) {
  visit("predictors", kept.predictors);
  visit("samples", kept.samples);
  visit("chunks", kept.chunks);
  visit("weight_sum", kept.weight_sum);
  visit("log_weight_sum", kept.log_weight_sum);
  visit("least_weight", kept.least_weight);
  visit("greatest_weight", kept.greatest_weight);
  visit("means", kept.means);
  visit("factor", kept.factor);
  visit("rounding", kept.rounding);
}

template <typename Visit>
void visit_members(LogisticQuestion& kept, const Visit& visit) {
  visit("is_of_separation", kept.is_of_separation);
  visit("with_curvature", kept.with_curvature);
  visit("has_intercept", kept.has_intercept);
  visit("positive", kept.positive);
  visit("class_weight", kept.class_weight);
  visit("scale", kept.scale);
  visit("shift", kept.shift);
  visit("map", kept.map);
  visit("coef", kept.coef);
}

/// Moves a member into a Python value, or returns a null object if it is empty or zero.
py::object to_stored(bool value);
py::object to_stored(Index value);
py::object to_stored(double value);
py::object to_stored(Covariance value);
py::object to_stored(RetainedRidge::Form value);
py::object to_stored(VectorXd& values);
py::object to_stored(MatrixXd& values);
py::object to_stored(std::optional<MatrixXd>& values);
py::object to_stored(std::vector<Index>& values);
py::object to_stored(std::string& text);

template <typename Item>
py::object to_stored(std::vector<Item>& items) {
  if (items.empty()) return {};
  py::list stored;
  for (Item& item : items) stored.append(to_stored(item));
  return py::tuple(stored);
}

void from_stored(py::handle stored, bool& value);
void from_stored(py::handle stored, Index& value);
void from_stored(py::handle stored, double& value);
void from_stored(py::handle stored, Covariance& value);
void from_stored(py::handle stored, RetainedRidge::Form& value);
void from_stored(py::handle stored, VectorXd& values);
void from_stored(py::handle stored, MatrixXd& values);
void from_stored(py::handle stored, std::optional<MatrixXd>& values);
void from_stored(py::handle stored, std::vector<Index>& values);
void from_stored(py::handle stored, std::string& text);

template <typename Item>
void from_stored(py::handle stored, std::vector<Item>& items) {
  for (const py::handle item : stored) from_stored(item, items.emplace_back());
}

/// Empties a struct into a dictionary, which leaves out the members that are empty.
template <typename Kept>
py::object store(Kept& kept) {
  py::dict stored;
  visit_members(kept, [&](const char* name, auto& member) {
    if (const py::object value = to_stored(member)) stored[interned(name)] = value;
  });
  return std::move(stored);
}

template <typename Kept>
py::object store(std::optional<Kept>& kept) {
  return kept ? store(*kept) : py::none();
}

template <typename Kept>
Kept load(py::handle stored) {
  Kept kept;
  visit_members(kept, [&](const char* name, auto& member) {
    if (stored.contains(name)) from_stored(stored[name], member);
  });
  return kept;
}

/// The common fields of a Python result.
template <typename Fit>
Fit load_fit(const py::dict& fields) {
  Fit fit;
  fit.coef = to_coef(fields["coef"]);
  fit.intercept = to_vector(fields["intercept"]);
  fit.rss = to_vector(fields["rss"]);
  fit.r2 = to_vector(fields["r2"]);
  fit.n_samples = fields["n_samples"].cast<Index>();
  return fit;
}

/// Empties what the fit has retained.
Fields ridge_fields(RidgeFit& fit, bool single_target);

}  // namespace snapline::bindings
