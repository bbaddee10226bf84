#include "snapline/logistic.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/sparse.h"
#include "data/stand_in.h"
#include "models/alpha_grid.h"
#include "models/common.h"
#include "models/elastic_net_path.h"
#include "models/likelihood.h"
#include "models/logistic_path.h"

namespace snapline {
namespace internal {
namespace {

std::vector<NullModel> null_models_of(const std::vector<Response>& responses, Team& team) {
  std::vector<NullModel> models;
  models.reserve(responses.size());
  for (const Response& response : responses) models.emplace_back(response, team);
  return models;
}

bool has_no_penalty(const LogisticSettings& settings) {
  return settings.penalty_factor && settings.penalty_factor->maxCoeff() == 0;
}

/// A list for each response, with a point for each alpha.
using Points = std::vector<std::vector<PathPoint>>;

void store_coefficients(const Points& points, Index p, Index outputs, SparseMatrix& coefs) {
  Index entries = 0;
  for (const auto& own : points) {
    for (const PathPoint& point : own) entries += point.coef.size();
  }
  require_storable(entries);
  const Index fits = size_of(points) * size_of(points[0]);
  coefs.resize(p, fits * outputs);
  coefs.reserve(entries);
  for (Index fit = 0; fit < fits; ++fit) {
    const PathPoint& point = points[fit % size_of(points)][fit / size_of(points)];
    for (Index k = 0, entry = 0; k < outputs; ++k) {
      coefs.startVec(fit * outputs + k);
      for (; entry < point.coef.size() && point.support[entry] < (k + 1) * p; ++entry) {
        if (point.coef[entry] != 0)
          coefs.insertBack(point.support[entry] - k * p, fit * outputs + k) = point.coef[entry];
      }
    }
  }
  coefs.finalize();
}

void report_convergence(const Points& points, const LogisticSettings& settings,
                        LogisticPath& path) {
  const PathPoint* worst = points[0].data();
  double worst_alpha = path.alphas[0];
  path.n_iters.resize(path.size());
  for (Index a = 0; a < path.size(); ++a) {
    bool converged = true;
    for (const auto& own : points) {
      path.n_iters[a] = std::max(path.n_iters[a], own[a].iterations);
      converged = converged && own[a].gap == 0;
      if (!(own[a].gap > worst->gap)) continue;
      worst = &own[a];
      worst_alpha = path.alphas[a];
    }
    if (!converged) path.unconverged.push_back(a);
  }
  if (path.converged()) return;
  const std::string subject =
      path.size() == 1
          ? "The fit"
          : text("At ", path.unconverged.size(), " of ", path.size(),
                 " alphas, the path did not converge. The worst, alpha=", worst_alpha, ",");
  path.warnings.push_back(step_warning(subject, *worst, settings));
}

LogisticPath path_of(const Points& points, const Table& table,
                     const std::vector<NullModel>& null_models, const VectorXd& alphas,
                     const LogisticSettings& settings) {
  const Index outputs = null_models[0].outputs;
  LogisticPath path;
  path.alphas = alphas;
  path.multiclass = settings.multiclass;
  path.n_samples = table.samples();
  path.weight_sum = table.user_weight_sum();
  path.intercepts.resize(outputs * size_of(points), path.size());
  path.deviances.setZero(path.size());
  for (Index r = 0; r < size_of(points); ++r) {
    path.null_deviance += 2 * null_models[r].loss * path.weight_sum;
    for (Index a = 0; a < path.size(); ++a) {
      const PathPoint& point = points[r][a];
      path.intercepts.col(a).segment(r * outputs, outputs) =
          point.intercepts.array() - (outputs > 1 ? point.intercepts.mean() : 0);
      path.deviances[a] += 2 * point.loss * path.weight_sum;
    }
  }
  store_coefficients(points, table.predictors(), outputs, path.coefs);
  report_convergence(points, settings, path);
  return path;
}

LogisticFit fit_likeliest(const std::vector<Response>& responses, const LogisticSettings& settings,
                          Team& team) {
  const std::vector<NullModel> null_models = null_models_of(responses, team);
  LikeliestFits fits = maximise_likelihood(responses, null_models, settings, team);
  Points points;
  points.reserve(fits.points.size());
  for (PathPoint& point : fits.points) points.emplace_back().push_back(std::move(point));
  const LogisticPath path =
      path_of(points, *responses[0].table, null_models, VectorXd::Zero(1), settings);
  LogisticFit fit = path[0];
  fit.rank = fits.rank;
  fit.retained = std::move(fits.retained);
  fit.warnings = std::move(fits.warnings);
  fit.warnings.insert(fit.warnings.end(), path.warnings.begin(), path.warnings.end());
  return fit;
}

}  // namespace

LogisticTracer::LogisticTracer(std::vector<Response> responses, const LogisticSettings& settings,
                               Team& team, const RidgePenalty& ridge)
    : responses_(std::move(responses)),
      settings_(&settings),
      team_(&team),
      penalised_(*responses_[0].table, settings, ridge, team),
      null_models_(null_models_of(responses_, team)) {
  if (!has_no_penalty(settings)) require_overlap(responses_, null_models_, settings, team);
}

double LogisticTracer::largest_for(const AlphaGrid& grid) {
  double largest = 0;
  if (grid.values || has_no_penalty(*settings_)) return largest;
  for (Index k = 0; k < size_of(responses_); ++k)
    largest = std::max(largest, penalised_.largest_lasso_alpha(responses_[k], null_models_[k]));
  return largest;
}

LogisticPath LogisticTracer::trace(const VectorXd& alphas, double l1_ratio) {
  const Index count = has_no_penalty(*settings_) ? 0 : (alphas.array() > 0).count();
  const Table& table = penalised_.table();
  Points points(responses_.size());
  if (count > 0) {
    const bool shares_out = !penalised_.goes_by_rows(responses_[0], l1_ratio);
    const double work = 1e3 * static_cast<double>(count * (table.rows() + table.predictors()));
    team_->parallel_for(size_of(points), shares_out ? work : 0, [&](Index k) {
      points[k] = penalised_.trace(responses_[k], null_models_[k], alphas.head(count), l1_ratio);
    });
  }
  LikeliestFits last;
  if (count < alphas.size())
    last = maximise_likelihood(responses_, null_models_, *settings_, *team_);
  for (Index k = 0; k < size_of(last.points); ++k) points[k].resize(alphas.size(), last.points[k]);

  LogisticPath path = path_of(points, table, null_models_, alphas, *settings_);
  path.l1_ratio = l1_ratio;
  path.warnings.insert(path.warnings.end(), last.warnings.begin(), last.warnings.end());
  return path;
}

}  // namespace internal

LogisticFit logistic(const Data& data, const LogisticOptions& options, const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require_l1_ratio(options.l1_ratio);
  internal::Team team(execution);
  if (options.alpha > 0 && options.l1_ratio > 0)
    internal::require_real_rows(data.stand_in.get(), "l1_ratio above 0");
  const internal::Classification input(data, options, team);
  std::vector<internal::Response> responses = input.responses(input.table());
  LogisticFit fit;
  if (options.alpha == 0 || internal::has_no_penalty(options)) {
    fit = internal::fit_likeliest(responses, options, team);
  } else {
    const auto ridge =
        internal::RidgePenalty::on_mean(options.alpha * (1 - options.l1_ratio), input.table());
    LogisticPath path = internal::LogisticTracer(std::move(responses), options, team, ridge)
                            .trace(VectorXd::Constant(1, options.alpha), options.l1_ratio);
    fit = path[0];
    fit.warnings = std::move(path.warnings);
  }
  fit.alpha = options.alpha;
  fit.l1_ratio = options.l1_ratio;
  return fit;
}

LogisticPath logistic_path(const Data& data, const LogisticPathOptions& options,
                           const Execution& execution) {
  internal::require_valid(options.alphas);
  internal::require_l1_ratio(options.l1_ratio);
  internal::Team team(execution);
  internal::require_real_rows(data.stand_in.get(), "logistic_path");
  const internal::Classification input(data, options, team);
  internal::LogisticTracer tracer(input.responses(input.table()), options, team);
  const VectorXd alphas = internal::elastic_net_alphas(
      options.alphas, tracer.largest_for(options.alphas), options.l1_ratio);
  team.expect_steps(tracer.models() * alphas.size(), "fits");
  return tracer.trace(alphas, options.l1_ratio);
}

LogisticFit LogisticPath::operator[](Index position) const {
  internal::require_position(position, size());
  LogisticFit fit;
  fit.coef = coefs.middleCols(position * intercepts.rows(), intercepts.rows());
  fit.intercept = intercepts.col(position);
  fit.multiclass = multiclass;
  fit.alpha = alphas[position];
  fit.l1_ratio = l1_ratio;
  fit.deviance = deviances[position];
  fit.null_deviance = null_deviance;
  fit.n_samples = n_samples;
  fit.weight_sum = weight_sum;
  fit.converged = !std::binary_search(unconverged.begin(), unconverged.end(), position);
  fit.n_iter = n_iters[position];
  return fit;
}

LogisticStatistics LogisticFit::statistics() const {
  if (!rank) {
    throw InvalidInput("This fit",
                       "has no likelihood statistics, which need a fit by `logistic` without a "
                       "penalty, of an X whose rank is known.");
  }
  const Index scores = coef.cols();
  const Index models = scores > 1 && multiclass == Multiclass::kMultinomial ? scores - 1 : scores;
  const bool has_intercept = retained ? retained->has_intercept : !intercept.isZero(0);
  const Index parameters = models * (*rank + (has_intercept ? 1 : 0));
  const auto count = static_cast<double>(parameters);
  return {parameters,    models * *rank,       weight_sum - count,
          -deviance / 2, deviance + 2 * count, deviance + std::log(weight_sum) * count};
}

}  // namespace snapline
