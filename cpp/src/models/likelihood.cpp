#include "models/likelihood.h"

#include <algorithm>
#include <utility>

#include "data/checks.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/information.h"
#include "models/least_squares.h"
#include "models/penalised_logistic.h"
#include "models/retained.h"
#include "solvers/column_basis.h"
#include "solvers/separation.h"

namespace snapline::internal {
namespace {

// Standard errors are as accurate as the point where the last Hessian was taken.
constexpr double kFinerForErrors = 0.01;
// Steps that stay larger than this once their gains are rounding errors have found no maximum.
constexpr double kUnsettled = 1e-5;

/// The fits of a table that has no more columns than rows, on as many as are independent.
class TallLikelihood {
 public:
  TallLikelihood(const Table& table, const OlsFit& shape, const Indices& names, Team& team)
      : names_(&names),
        team_(&team),
        retained_(&retained_by(shape)),
        whitening_(*retained_, team),
        spreads_(whitening_.factor.colwise().norm()),
        first_(table.has_intercept() ? 0 : 1) {
    const Index p = table.predictors();
    RowMap& map = coordinates_.map = whitening_.map;
    coordinates_.factors.setOnes(1 + whitening_.rank() - first_);
    coordinates_.shift_to_medians(table, retained_->means.col(1).head(p).cwiseProduct(map.scale),
                                  spreads_);
    map.matrix.row(0).tail(whitening_.rank()).setZero();
    // Columns whose Gram matrix is accurate need only be scaled, which halves the work.
    if (shape.method != Method::kCholesky || whitening_.rank() < p) return;
    map.matrix.resize(0, 0);
    coordinates_.factors.tail(p) = spreads_.cwiseInverse();
  }

  PathPoint fit(const Response& response, const NullModel& null_model,
                const LogisticSettings& settings) {
    const Index outputs = response.outputs;
    VectorXd coef = null_model.coef(coordinates_.factors.size());
    if (coef.size() > kMaxHessianSize) {
      throw InvalidInput("alpha", text("must be above 0 for more than ", kMaxHessianSize,
                                       " coefficients, and this fit has ", coef.size(), "."));
    }
    Newton::Outcome outcome{null_model.loss, 0, true};
    Budget budget(settings.max_iter, *team_);
    if (coef.size() > 0) outcome = maximise(response, coef, null_model.loss, settings.tol, budget);

    const MatrixXd scaled = on_columns(coef, outputs);
    const Index p = scaled.rows() - 1;
    PathPoint point = point_of(scaled.bottomRows(p), scaled.row(0));
    to_user_units(point, coordinates_.map.scale, coordinates_.map.shift, outputs);
    if (whitening_.rank() < p) point = of_least_norm(point, outputs);
    point.loss = outcome.loss;
    point.gap = outcome.converged ? 0 : outcome.last_step;
    point.iterations = budget.spent();
    return point;
  }

  [[nodiscard]] RetainedMoments retain(const Table& table, Index outputs) const {
    return retain_information(table, *retained_, whitening_, coordinates_, informations_, outputs,
                              *team_);
  }

 private:
  Newton::Outcome maximise(const Response& response, VectorXd& coef, double null_loss, double tol,
                           Budget& budget) {
    const Penalty none{VectorXd::Zero(coef.size()), VectorXd::Zero(coef.size())};
    RowLikelihood likelihood(response, coordinates_, *team_);
    Expansion first;
    Newton newton(likelihood, ties_between(response.outputs, none),
                  likelihood.warm_up(coef, null_loss, none, first));
    newton.ends_with_curvature = true;
    Indices suspects;
    newton.on_creeping = [&](const VectorXd& point, const VectorXd& step) {
      for (const VectorXd* candidate : {&point, &step}) {
        const MatrixXd direction =
            without_noise(on_columns(*candidate, response.outputs), suspects);
        if (separates(response, coordinates_.map, direction, *team_))
          refuse_separation(suspects, true);
      }
    };
    const Newton::Outcome outcome =
        newton.minimise(coef, none, kFinerForErrors * tol, budget, std::move(first));

    const bool is_cut_short = !outcome.converged && budget.is_spent();
    if (!is_cut_short && outcome.last_step > std::max(tol, kUnsettled))
      refuse_separation(suspects, false);
    std::unique_ptr<Curvature> last =
        is_cut_short ? likelihood.expand(coef, true).curvature : newton.release_curvature();
    std::optional<Information> information =
        Information::of(dynamic_cast<DenseCurvature&>(*last).hessian(), response.outputs, *team_);
    if (!information) refuse_separation(suspects, false);
    informations_.push_back(std::move(*information));
    return outcome;
  }

  /// Coefficients of the coordinates, as those of [1, row] as the map reads it.
  [[nodiscard]] MatrixXd on_columns(const VectorXd& coef, Index outputs) const {
    const VectorXd& factors = coordinates_.factors;
    MatrixXd result = MatrixXd::Zero(first_ + factors.size(), outputs);
    result.bottomRows(factors.size()) =
        factors.asDiagonal() * MatrixXd::Map(coef.data(), factors.size(), outputs);
    const MatrixXd& matrix = coordinates_.map.matrix;
    return matrix.size() > 0 ? product(matrix, result, *team_) : result;
  }

  /// Zeroes the slightest parts of a direction, and lists the columns that are left.
  [[nodiscard]] MatrixXd without_noise(MatrixXd direction, Indices& columns) const {
    constexpr double kSlight = 1e-7;
    VectorXd sizes = direction.cwiseAbs().rowwise().maxCoeff();
    sizes.tail(spreads_.size()).array() *= spreads_.array();
    const double least = kSlight * sizes.maxCoeff();
    columns.clear();
    for (Index j = 0; j < sizes.size(); ++j) {
      if (sizes[j] <= least) direction.row(j).setZero();
      if (sizes[j] > least && j > 0) columns.push_back(names_->empty() ? j - 1 : (*names_)[j - 1]);
    }
    return direction;
  }

  /// The coefficients of least norm that have the same products with the factor of X.
  [[nodiscard]] PathPoint of_least_norm(const PathPoint& point, Index outputs) const {
    if (whitening_.rank() == 0 || !retained_->factor) return point;
    const MatrixXd& factor = *retained_->factor;
    const MatrixXd basic = coef_of(point, factor.cols(), outputs);
    const MatrixXd fitted = product(factor, basic, *team_);
    const MatrixXd least = fit_ols({{factor, fitted}, false, *team_}, {}, *team_).coef;
    const VectorXd means = retained_->means.topRows(factor.cols()).rowwise().sum();
    return point_of(least, point.intercepts + (basic - least).transpose() * means);
  }

  const Indices* names_;
  Team* team_;
  const RetainedMoments* retained_;
  Whitening whitening_;
  /// Of the scaled columns.
  VectorXd spreads_;
  /// Of the whitening's coordinates, the first that is used.
  Index first_;
  Coordinates coordinates_;
  std::vector<Information> informations_;
};

std::vector<Response> moved_to(const Table& table, std::vector<Response> responses) {
  for (Response& response : responses) response = response.on(table);
  return responses;
}

/// Replaces a fit by the shortest that gives the same scores, which least squares finds. Returns
/// that fit of the scores.
OlsFit shorten(PathPoint& point, const Table& table, Index outputs, Team& team) {
  const Predictors x =
      table.sparse() != nullptr ? Predictors(*table.sparse()) : Predictors(table.x());
  const VectorXd weights = table.weights().head(table.rows());
  const MatrixXd scores =
      predict(x, coef_of(point, table.predictors(), outputs), point.intercepts, {1});
  OlsFit least = fit_ols({{x, scores, weights}, table.has_intercept(), team}, {}, team);
  if (least.converged) set_coefficients(point, least.coef, least.intercept);
  return least;
}

/// The fits on a copy of some columns, with the others' coefficients at zero.
std::vector<PathPoint> fit_on(const Indices& some, const std::vector<Response>& responses,
                              const std::vector<NullModel>& null_models,
                              const LogisticSettings& settings, Team& team,
                              const Indices& names = {}) {
  const Table& table = *responses[0].table;
  MatrixXd columns = allocate(padded(table.rows()), size_of(some), "the columns without a penalty");
  for (Index k = 0; k < columns.cols(); ++k)
    table.pack({0, table.rows()}, {some[k], 1}, {}, as_block(columns).columns({k, 1}));
  const Table part = table.with_predictors(columns);
  Indices own_names = some;
  for (Index& name : own_names) name = names.empty() ? name : names[name];
  std::vector<PathPoint> points =
      maximise_likelihood(moved_to(part, responses), null_models, settings, team, own_names).points;
  for (PathPoint& point : points) {
    for (Index& entry : point.support)
      entry = entry / columns.cols() * table.predictors() + some[entry % columns.cols()];
  }
  return points;
}

/// As many columns as the rank, and at least one, ascending.
Indices independent_columns(const Table& table, Team& team) {
  Scaling scaling(table, 0);
  measure_columns(scaling, team);
  const Index p = table.predictors();
  Indices basic = ColumnBasis({scaling, reciprocals(scaling.norm().head(p))}, scaling,
                              column_noise(scaling, 0, team).head(p), team)
                      .basic();
  std::sort(basic.begin(), basic.end());
  return basic.empty() ? Indices{0} : basic;
}

LikeliestFits by_iteration(const std::vector<Response>& responses,
                           const std::vector<NullModel>& null_models,
                           const LogisticSettings& settings, Team& team) {
  const Table& table = *responses[0].table;
  const LogisticSettings plain = with_only_stopping_rule(settings);
  for (const Response& response : responses) {
    if (const auto column = first_separating_column(response)) refuse_separation({*column}, true);
  }
  PenalisedLogistic problem(table, plain, {}, team);
  LikeliestFits fits;
  for (Index k = 0; k < size_of(responses); ++k) {
    PathPoint& point = fits.points.emplace_back(
        problem.trace(responses[k], null_models[k], VectorXd::Zero(1), 0)[0]);
    const OlsFit least = shorten(point, table, responses[k].outputs, team);
    if (!least.converged) continue;
    fits.rank = least.rank;
    fits.warnings = least.warnings;
  }
  return fits;
}

}  // namespace

void refuse_separation(const Indices& columns, bool is_proven) {
  throw NoSolution(
      is_proven ? NoSolution::Cause::kDoesNotExist : NoSolution::Cause::kIllConditioned,
      text("The classes are separated", columns.empty() ? "" : " by " + name_columns(columns),
           is_proven ? ", so the likelihood has no maximum: it rises for ever as coefficients grow."
                     : ", or so nearly that float64 cannot find a maximum of the likelihood.",
           " Add a penalty on every column, such as alpha=1e-4",
           columns.empty() ? "." : ", or drop or merge what separates them."));
}

LikeliestFits maximise_likelihood(const std::vector<Response>& responses,
                                  const std::vector<NullModel>& null_models,
                                  const LogisticSettings& settings, Team& team,
                                  const Indices& names) {
  const Table& table = *responses[0].table;
  if (needs_iteration(table)) return by_iteration(responses, null_models, settings, team);
  const OlsFit shape = fit_ols(table, {}, team);
  // Such columns can give each row any score.
  if (shape.rank == table.max_rank()) refuse_separation({}, true);

  LikeliestFits fits{{}, shape.rank, {}, shape.warnings};
  if (table.is_wide()) {
    fits.points =
        fit_on(independent_columns(table, team), responses, null_models, settings, team, names);
    for (PathPoint& point : fits.points) shorten(point, table, responses[0].outputs, team);
    return fits;
  }
  TallLikelihood likelihood(table, shape, names, team);
  for (Index k = 0; k < size_of(responses); ++k)
    fits.points.push_back(likelihood.fit(responses[k], null_models[k], settings));
  fits.retained = likelihood.retain(table, size_of(responses) * responses[0].outputs);
  return fits;
}

void require_overlap(const std::vector<Response>& responses,
                     const std::vector<NullModel>& null_models, const LogisticSettings& settings,
                     Team& team) {
  if (!settings.penalty_factor) return;
  const Table& table = *responses[0].table;
  const Indices unpenalised = all_but(support_of(*settings.penalty_factor), table.predictors());
  if (!unpenalised.empty()) fit_on(unpenalised, responses, null_models, settings, team);
}

}  // namespace snapline::internal
