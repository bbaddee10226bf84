#include "models/penalised_logistic.h"

#include <utility>

#include "data/typical.h"
#include "models/l1_fit.h"
#include "models/likelihood.h"
#include "models/retained.h"
#include "solvers/continuation.h"
#include "solvers/logistic_loss.h"
#include "solvers/sparse_likelihood.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

// A column may lie outside its optimality condition by this share of `tol`.
constexpr double kViolationShare = 0.01;
// Along a direction with less curvature than this, a Hessian leaves a fit too few digits.
constexpr double kLeastResolved = 1e-8;

bool resolves(const Curvature* curvature, const VectorXd& l2, Index outputs, Team& team,
              double least = kLeastResolved) {
  const auto* dense = dynamic_cast<const DenseCurvature*>(curvature);
  if (dense == nullptr) return true;
  MatrixXd sum = summed_blocks(dense->hessian(), outputs);
  sum.diagonal() += l2.head(sum.cols());
  const auto triangle = Triangle::of_gram(std::move(sum), team);
  return triangle && std::pow(triangle->smallest(), 2) >= least;
}

/// Iterative steps lose sight of a direction of separation once its gradient is under their aim. So
/// the aim is raised, and a maximum is believed only if that hardly moves it.
void settle_or_refuse(Newton& newton, VectorXd& coef, const Penalty& penalty, Budget& budget) {
  constexpr double kFirstAim = 1e-7;
  constexpr double kSecondAim = 1e-12;
  constexpr double kHardly = 1e-2;
  constexpr int kMaxCreepingSteps = 40;
  newton.on_creeping = [count = 0](const VectorXd&, const VectorXd&) mutable {
    if (++count > kMaxCreepingSteps) refuse_separation({}, false);
  };
  if (!newton.minimise(coef, penalty, kFirstAim, budget).converged) return;
  const Eigen::ArrayXd first = coef;
  newton.minimise(coef, penalty, kSecondAim, budget);
  if (((coef.array() - first).abs() > kHardly * first.abs().max(1.0)).any())
    refuse_separation({}, false);
}

}  // namespace

PenalisedLogistic::PenalisedLogistic(const Table& table, const LogisticSettings& settings,
                                     const RidgePenalty& ridge, Team& team)
    : UnitColumns({table, ridge.root(), settings.standardize}, settings.penalty_factor),
      settings_(&settings),
      team_(&team) {
  measure_columns(scaling_, team);
  choose_factors(ridge);
  centre_past_far_rows();
}

// Centred at a mean that one far row has set, the other rows would be all but constant.
void PenalisedLogistic::centre_past_far_rows() {
  constexpr Index kRows = 5;
  constexpr double kNarrow = 1e-2;
  constexpr double kLost = 1e-7;
  const bool is_dense = table().sparse() == nullptr;
  if (!table().has_intercept() || (!is_dense && scaling_.shift().head(factors_.size()).isZero(0)))
    return;
  const TypicalValues typical(table(), scaling_.scale(), kRows);
  const double root_weight = target().norm;
  for (Index j = 0; j < factors_.size(); ++j) {
    const double spread = scaling_.norm()[j] / root_weight;
    const double from_mean = typical.medians[j] - scaling_.shift()[j] - scaling_.offset()[j];
    if (typical.ranges[j] >= kNarrow * spread ||
        std::abs(from_mean) > kMaxMedianDeviations * spread)
      continue;
    if (is_dense || scaling_.shift()[j] != 0) scaling_.centre_at(j, typical.medians[j]);
    has_far_rows_ = has_far_rows_ || (typical.ranges[j] > 0 && typical.ranges[j] < kLost * spread);
  }
}

bool PenalisedLogistic::is_large_and_sparse() const {
  // Up to this many multiply-adds, it is as well to treat it as dense.
  constexpr double kSlightWork = 2e6;
  const auto rows = static_cast<double>(table().rows());
  const auto p = static_cast<double>(table().predictors());
  return table().sparse() != nullptr && rows * p * std::min(rows, p) > kSlightWork;
}

bool PenalisedLogistic::goes_by_rows(const Response& response, double l1_ratio) const {
  constexpr Index kMaxLassoSize = 1000;
  constexpr Index kRowsPerColumn = 8;
  if (is_large_and_sparse()) return false;
  const Index p = table().predictors();
  if (l1_ratio == 0) return !table().is_wide();
  return p * response.outputs <= kMaxLassoSize && table().rows() >= kRowsPerColumn * p;
}

void PenalisedLogistic::make_design() {
  const std::scoped_lock lock(mutex_);
  if (dense_ || sparse_) return;
  if (table().sparse() != nullptr) {
    sparse_.emplace(scaling_, factors_, *team_);
  } else {
    dense_.emplace(scaling_, factors_);
  }
}

double PenalisedLogistic::largest_lasso_alpha(const Response& response,
                                              const NullModel& null_model) {
  make_design();
  const double unit_alpha = natural_alpha_for(target());
  LogisticLoss loss(response, dense_ ? &*dense_ : nullptr, sparse_ ? &*sparse_ : nullptr,
                    null_model, penalty_for(target(), unit_alpha, {}), settings_->tol, *team_);
  return unit_alpha *
         Path(loss, kViolationShare * settings_->tol, settings_->max_iter, *team_).largest_alpha();
}

std::vector<PathPoint> PenalisedLogistic::trace(const Response& response,
                                                const NullModel& null_model, const VectorXd& alphas,
                                                double l1_ratio) {
  const double least = alphas[alphas.size() - 1];
  const auto ridge = RidgePenalty::on_mean(least * (1 - l1_ratio), table());
  Request request{&response, &null_model,
                  least > 0 ? VectorXd(alphas / least) : VectorXd::Ones(1).eval(),
                  penalty_for(target(), least * l1_ratio, ridge)};
  require_in_range(request.penalty, 1, request.alphas[0]);
  request.alphas = request.alphas.cwiseMin(Penalty::kHuge);
  if (l1_ratio > 0)
    return goes_by_rows(response, l1_ratio) ? by_rows(request, false) : by_columns(request);

  // A constant column is held at zero without a kink.
  request.penalty.l2 += request.penalty.l1;
  request.penalty.l1.setZero();
  if (is_large_and_sparse()) return by_products(request);
  const bool may_rotate = table().stand_in() == nullptr && !has_unpenalised() &&
                          !is_of_components_ && !(has_far_rows_ && table().is_wide());
  if (!table().is_wide()) {
    const bool is_weak = request.penalty.l2.minCoeff() < kLeastResolved;
    if (auto points = by_rows(request, may_rotate && is_weak); !points.empty()) return points;
  }
  return may_rotate ? by_components(response, null_model, alphas) : by_columns(request);
}

/// The coefficients have a run for each output. If there is an `order`, entry j of a run is entry
/// order[j] of the intercept and the columns.
std::vector<PathPoint> PenalisedLogistic::follow(Newton& newton, const Request& request,
                                                 const Penalty& penalty, VectorXd start,
                                                 Expansion first, const Indices& order) const {
  const Indices all = all_indices(start.size());
  const Index outputs = request.response->outputs;
  const Index p = table().predictors();
  Continuation known(std::move(start));
  std::vector<PathPoint> points;
  for (const double alpha : request.alphas) {
    const Penalty own = penalty.on(all, alpha);
    VectorXd coef = known.guess(alpha, own, [&](const VectorXd& guess) {
      if (!points.empty()) first = newton.expand(guess);
      return first.loss;
    });
    Budget budget(settings_->max_iter, *team_);
    const Newton::Outcome outcome =
        newton.minimise(coef, own, settings_->tol, budget, std::exchange(first, {}));
    const auto runs = MatrixXd::Map(coef.data(), coef.size() / outputs, outputs);
    MatrixXd in_order = runs;
    for (Index k = 0; k < outputs && !order.empty(); ++k) in_order.col(k)(at(order)) = runs.col(k);
    PathPoint& point = points.emplace_back(
        point_of(in_order.bottomRows(p), in_order.topRows(runs.rows() - p).reshaped()));
    point.loss = outcome.loss;
    point.gap = outcome.converged ? 0 : outcome.last_step;
    point.iterations = budget.spent();
    known.add(alpha, std::move(coef), outcome.loss);
    team_->advance();
  }
  return points;
}

std::vector<PathPoint> PenalisedLogistic::by_rows(const Request& request, bool may_decline) {
  const Index p = table().predictors();
  const Index outputs = request.response->outputs;
  const bool has_intercept = table().has_intercept();
  Coordinates coordinates{{scaling_.scale().head(p), scaling_.shift().head(p), {}},
                          VectorXd::Ones(p + (has_intercept ? 1 : 0))};
  coordinates.factors.tail(p) = factors_ * target().norm;
  coordinates.shift_to_medians(table(), scaling_.offset().head(p),
                               scaling_.norm().head(p) / target().norm);

  RowLikelihood likelihood(*request.response, coordinates, *team_);
  const Penalty penalty = for_each_output(request.penalty, has_intercept, outputs);
  const Indices all = all_indices(penalty.l1.size());
  VectorXd start = request.null_model->coef(coordinates.factors.size());
  Expansion first;
  Newton newton(likelihood, ties_between(outputs, penalty),
                likelihood.warm_up(start, request.null_model->loss,
                                   penalty.on(all, request.alphas[0]), first));
  if (table().stand_in() != nullptr) {
    // In memory, such a fit would go by the principal components.
    constexpr double kLeastAskable = 1e-11;
    first = likelihood.expand(start, true);
    if (!resolves(first.curvature.get(), penalty.l2, outputs, *team_, kLeastAskable)) {
      throw NoSolution(NoSolution::Cause::kIllConditioned,
                       "The columns are too nearly dependent for so slight a penalty, on rows that "
                       "are not in memory. Raise alpha, set it to 0, or fit an intercept.");
    }
  }
  if (has_unpenalised() && !penalty.l1.isZero(0)) {
    Budget budget(settings_->max_iter, *team_);
    newton.minimise(start, penalty.on(all, Penalty::kHuge),
                    LogisticLoss::kFirstPointShare * settings_->tol, budget,
                    std::exchange(first, {}));
  }
  auto points = follow(newton, request, penalty, std::move(start), std::move(first), {});
  if (may_decline && !resolves(newton.curvature(), penalty.l2, outputs, *team_)) return {};
  finish(points, coordinates.map.shift, outputs);
  return points;
}

std::vector<PathPoint> PenalisedLogistic::by_products(const Request& request) {
  make_design();
  const SortedDesign& design = [this]() -> const SortedDesign& {
    const std::scoped_lock lock(mutex_);
    return sorted_ ? *sorted_ : sorted_.emplace(*sparse_, table().has_intercept(), *team_);
  }();
  const Index outputs = request.response->outputs;
  const Indices& order = design.column_order();
  const Penalty penalty = for_each_output(
      for_each_output(request.penalty, table().has_intercept(), 1).on(order, 1), false, outputs);

  SparseLikelihood likelihood(*request.response, design, *team_);
  Newton newton(likelihood, ties_between(outputs, penalty));
  VectorXd start = request.null_model->coef(design.cols());
  Budget budget(settings_->max_iter, *team_);
  if ((request.penalty.l2.array() == 0 || factors_.array() == 0).all())
    settle_or_refuse(newton, start, penalty, budget);
  auto points = follow(newton, request, penalty, std::move(start), {}, order);
  points[0].iterations += budget.spent();
  finish(points, scaling_.shift().head(factors_.size()), outputs);
  return points;
}

std::vector<PathPoint> PenalisedLogistic::by_columns(const Request& request) {
  make_design();
  LogisticLoss loss(*request.response, dense_ ? &*dense_ : nullptr, sparse_ ? &*sparse_ : nullptr,
                    *request.null_model, request.penalty, settings_->tol, *team_);
  Path path(loss, kViolationShare * settings_->tol, settings_->max_iter, *team_);
  if (!request.penalty.l1.isZero(0) && has_unpenalised()) static_cast<void>(path.largest_alpha());
  auto points = path.follow(request.alphas);
  VectorXd centre = scaling_.shift().head(factors_.size());
  if (dense_) centre += scaling_.offset().head(factors_.size());
  finish(points, centre, request.response->outputs);
  return points;
}

std::vector<PathPoint> PenalisedLogistic::by_components(const Response& response,
                                                        const NullModel& null_model,
                                                        const VectorXd& alphas) {
  const PrincipalScores& components = [this]() -> const PrincipalScores& {
    const std::scoped_lock lock(mutex_);
    if (components_) return *components_;
    Scaling scaling = scaling_;
    if (const std::optional<VectorXd>& factors = settings_->penalty_factor)
      scaling.standardize_by(penalty_units(scaling_).cwiseProduct(factors->cwiseSqrt()));
    return components_.emplace(std::move(scaling), *team_);
  }();
  const LogisticSettings plain = with_only_stopping_rule(*settings_);
  const auto ridge = RidgePenalty::on_mean(alphas[alphas.size() - 1], table());
  PenalisedLogistic rotated(components.table(), plain, ridge, *team_);
  rotated.is_of_components_ = true;
  auto points = rotated.trace(response.on(components.table()), null_model, alphas, 0);
  components.restore(points, response.outputs, *team_);
  return points;
}

/// The points' intercepts are for the scaled columns less these shifts.
void PenalisedLogistic::finish(std::vector<PathPoint>& points, const VectorXd& shifts,
                               Index outputs) const {
  const Index p = factors_.size();
  const double norm = target().norm;
  for (PathPoint& point : points) {
    for (Index entry = 0, first = 0; entry < point.coef.size(); ++entry) {
      while (point.support[entry] >= first + p) first += p;
      point.coef[entry] *= factors_[point.support[entry] - first] * norm;
    }
    to_user_units(point, scaling_.scale(), shifts, outputs);
  }
}

}  // namespace snapline::internal
