#include "solvers/logistic_loss.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "data/blocks.h"

namespace snapline::internal {
namespace {

// A Newton step includes the columns whose gradients are this share of their thresholds.
constexpr double kNearShare = 0.93;
// A guess this far off is first solved roughly, to learn which columns it takes.
constexpr double kFarShare = 1.25;
constexpr double kRoughly = 0.15;
constexpr double kLessRoughly = 0.01;

/// The coefficients that the next Newton steps are to include.
struct Screening {
  Screening(const VectorXd& point, const VectorXd& gradient, const Penalty& penalty,
            const std::vector<bool>& was_solved, bool keeps_solved) {
    for (Index j = 0; j < point.size(); ++j) {
      const double pull = point[j] == 0 ? std::abs(gradient[j]) : penalty.l1[j];
      if (pull < kNearShare * penalty.l1[j] && !(keeps_solved && was_solved[j])) continue;
      active.push_back(j);
      if (was_solved[j] || pull <= penalty.l1[j]) continue;
      has_newcomer = true;
      is_far = is_far || pull > kFarShare * penalty.l1[j];
    }
  }

  Indices active;
  /// Whether one that was left out wants to join, and whether by much.
  bool has_newcomer = false;
  bool is_far = false;
};

}  // namespace

LogisticLoss::LogisticLoss(const Response& response, const Design* dense,
                           const SparseDesign* sparse, const NullModel& null_model,
                           const Penalty& penalty, double tol, Team& team)
    : dense_(dense),
      sparse_(sparse),
      predictors_(penalty.l1.size()),
      outputs_(response.outputs),
      rows_(response),
      penalty_(for_each_output(penalty, false, outputs_)),
      null_loss_(null_model.loss),
      tol_(tol),
      team_(&team),
      copies_(dense != nullptr ? predictors_ : 0),
      known_(null_model.intercept),
      intercepts_(null_model.intercept),
      losses_(VectorXd::Constant(1, null_loss_)) {
  lay_out_runs();
  measure(null_model.intercept);
  residuals_ = residual_;
}

Loss::Appetite LogisticLoss::appetite(Index support) const {
  // Whole tiles of the product that checks them.
  constexpr Index kCheckedVectors = 12;
  const Index cols = penalty_.l1.size();
  // Sparse columns need no copy, and all of them take hardly longer to check than the support.
  if (sparse_ != nullptr || penalty_.l1.isZero(0)) return {cols, cols, 1};
  const auto least = std::max<Index>(32, static_cast<Index>(2 * std::sqrt(cols)));
  return {least, 2 * least + 2 * support, outputs_ == 1 ? kCheckedVectors : kCheckedVectors / 2};
}

Index LogisticLoss::output_of(Index entry) const {
  if (outputs_ == 1) return 0;
  return entry < ones() ? entry : chosen_[entry - ones()] / predictors_;
}

ColumnView LogisticLoss::column_of(Index entry) const {
  if (entry < ones()) return {rows_.ones().data(), nullptr, rows_.depth()};
  const Index j = chosen_[entry - ones()] % predictors_;
  if (dense_ != nullptr) return {copies_[j].data(), nullptr, rows_.depth()};
  const SparseMatrix& stored = sparse_->stored();
  const int first = stored.outerIndexPtr()[j];
  // A matrix with no entries has no arrays, and a column without row numbers would be dense.
  if (sparse_->entries(j) == 0) return {rows_.ones().data(), stored.outerIndexPtr(), 0};
  return {stored.valuePtr() + first, stored.innerIndexPtr() + first, sparse_->entries(j)};
}

ColumnRuns LogisticLoss::runs_of(const Indices& positions) const {
  ColumnRuns result{{}, std::vector<Range>(outputs_), 0, rows_.depth()};
  result.columns.reserve(positions.size());
  result.needs_centring = sparse_ != nullptr && ones() > 0;
  auto position = positions.begin();
  for (Index k = 0; k < outputs_; ++k) {
    const Index first = size_of(result.columns);
    for (; position != positions.end() && *position < runs_.runs[k].end(); ++position) {
      result.entries += result.columns.emplace_back(runs_.columns[*position]).size;
    }
    result.runs[k] = {first, size_of(result.columns) - first};
  }
  return result;
}

Ties LogisticLoss::ties_among(const Indices& positions, const Penalty& penalty) const {
  if (outputs_ == 1) return {};
  std::map<Index, Indices> by_predictor;
  for (Index k = 0; k < size_of(positions); ++k) {
    const Index entry = order_[positions[k]];
    if (penalty.l1[k] == 0)
      by_predictor[entry < ones() ? -1 : chosen_[entry - ones()] % predictors_].push_back(k);
  }
  Indices tied;
  for (const auto& [predictor, own] : by_predictor) {
    if (size_of(own) == outputs_) tied.insert(tied.end(), own.begin(), own.end());
  }
  return Ties::Map(tied.data(), outputs_, size_of(tied) / outputs_);
}

void LogisticLoss::keep_copies() {
  std::vector<bool> is_wanted(predictors_);
  for (const Index column : chosen_) is_wanted[column % predictors_] = true;
  Indices missing;
  for (Index j = 0; j < predictors_; ++j) {
    if (is_wanted[j] && copies_[j].size() == 0) missing.push_back(j);
    if (!is_wanted[j] && copies_[j].size() > 0) copies_[j].resize(0);
  }
  const Index depth = rows_.depth();
  const double work = 8 * kPackWork * static_cast<double>(size_of(missing) * depth);
  team_->parallel_for(size_of(missing), work, [&](Index k) {
    VectorXd& copy = copies_[missing[k]];
    copy.resize(depth);
    dense_->pack({0, dense_->rows()}, &missing[k], as_block(copy));
  });
}

void LogisticLoss::rearrange(const Indices& kept, const Indices& added) {
  Indices kept_entries = all_indices(ones());
  for (Index slot = 0; slot < size_of(kept); ++slot) {
    chosen_[slot] = chosen_[kept[slot]];
    kept_entries.push_back(ones() + kept[slot]);
  }
  chosen_.resize(kept.size());
  chosen_.insert(chosen_.end(), added.begin(), added.end());
  known_.rearrange(kept_entries, size_of(added));
  if (dense_ != nullptr) keep_copies();
  lay_out_runs();
}

void LogisticLoss::lay_out_runs() {
  const Index count = ones() + size_of(chosen_);
  runs_ = {std::vector<ColumnView>(count), std::vector<Range>(outputs_), 0, rows_.depth()};
  for (Index entry = 0; entry < count; ++entry) ++runs_.runs[output_of(entry)].size;
  for (Index k = 1; k < outputs_; ++k) runs_.runs[k].first = runs_.runs[k - 1].end();
  Indices filled(outputs_);
  order_.resize(count);
  for (Index entry = 0; entry < count; ++entry) {
    const Index k = output_of(entry);
    const Index position = runs_.runs[k].first + filled[k]++;
    order_[position] = entry;
    runs_.columns[position] = column_of(entry);
    runs_.entries += runs_.columns[position].size;
  }
}

void LogisticLoss::measure(const VectorXd& point) {
  runs_.times(point, residual_, *team_);
  here_.loss = rows_.apply(residual_, of_rows_, *team_);
  here_.gradient = runs_.transpose_times(residual_, *team_);
}

Newton::Outcome LogisticLoss::solve_on(const Indices& active, VectorXd& point,
                                       const Penalty& penalty, double tol, Budget& budget) {
  const Penalty own = penalty.on(active, 1);
  Indices names = active;
  for (Index& name : names) name = order_[name] < ones() ? -1 : chosen_[order_[name] - ones()];
  ColumnLikelihood likelihood(rows_, runs_of(active), std::move(names), experience_, *team_);
  VectorXd coef = point(at(active));
  Expansion first{here_.loss, here_.gradient(at(active))};
  std::unique_ptr<Curvature> recalled = likelihood.recall();
  if (!recalled) first.curvature = likelihood.curvature_from(of_rows_);
  const Newton::Outcome outcome = Newton(likelihood, ties_among(active, own), std::move(recalled))
                                      .minimise(coef, own, tol, budget, std::move(first));
  point(at(active)) = coef;
  measure(point);
  return outcome;
}

double LogisticLoss::solve(VectorXd& point, const Penalty& penalty, double tol, Budget& budget) {
  std::vector<bool> was_solved(point.size());
  constexpr int kFreeRounds = 4;
  double aim = std::numeric_limits<double>::infinity();
  for (int round = 0;; ++round) {
    // In the last rounds none leaves, so that they end.
    const Screening screening(point, here_.gradient, penalty, was_solved,
                              aim == tol || round >= kFreeRounds);
    if (screening.active.empty() || (aim == tol && !screening.has_newcomer)) return 0;
    const double wanted = aim == kRoughly ? kLessRoughly : 0;
    aim = std::max(tol, screening.is_far && aim != tol ? kRoughly : wanted);
    const Newton::Outcome outcome = solve_on(screening.active, point, penalty, aim, budget);
    if (!outcome.converged) return outcome.last_step;
    std::fill(was_solved.begin(), was_solved.end(), false);
    for (const Index j : screening.active) was_solved[j] = true;
  }
}

MatrixXd LogisticLoss::minimise(const VectorXd& /*start*/, const VectorXd& alphas, double /*gap*/,
                                Budget* budgets) {
  const Index slots = size_of(chosen_);
  MatrixXd result(slots, alphas.size());
  intercepts_.resize(ones(), alphas.size());
  residuals_.resize(rows_.depth(), outputs_ * alphas.size());
  losses_.resize(alphas.size());
  standings_.clear();
  Penalty unit{VectorXd::Zero(ones() + slots), VectorXd::Zero(ones() + slots)};
  unit.l1.tail(slots) = penalty_.l1(at(chosen_));
  unit.l2.tail(slots) = penalty_.l2(at(chosen_));

  const Indices entries = all_indices(ones() + slots);

  for (Index k = 0; k < alphas.size(); ++k) {
    const Penalty penalty = unit.on(order_, alphas[k]);
    VectorXd point =
        known_.guess(alphas[k], unit.on(entries, alphas[k]), [&](const VectorXd& guess) {
          measure(guess(at(order_)));
          return here_.loss;
        });
    VectorXd ordered = point(at(order_));
    const double tol = alphas[k] < Penalty::kHuge ? tol_ : kFirstPointShare * tol_;
    const double shortfall = solve(ordered, penalty, tol, budgets[k]);
    standings_.push_back({shortfall, here_.loss + penalty.value(ordered)});
    losses_[k] = here_.loss;
    residuals_.middleCols(k * outputs_, outputs_) = residual_;
    point(at(order_)) = ordered;
    intercepts_.col(k) = point.head(ones());
    result.col(k) = point.tail(slots);
    known_.add(alphas[k], std::move(point), here_.loss, alphas.size());
  }
  return result;
}

void LogisticLoss::evaluate(const MatrixXd& /*coef*/, Eigen::Ref<MatrixXd> gradient,
                            VectorXd& values) {
  values = losses_;
  Eigen::Map<MatrixXd> by_output(gradient.data(), predictors_, residuals_.cols());
  if (dense_ != nullptr) {
    dense_->quick_transpose_times(residuals_, by_output, *team_);
  } else if (size_of(chosen_) < gradient.rows()) {
    sparse_->transpose_times(all_indices(predictors_), residuals_, by_output, *team_);
  } else {
    for (Index position = 0; position < size_of(order_); ++position) {
      const Index slot = order_[position] - ones();
      if (slot >= 0) gradient(chosen_[slot], 0) = here_.gradient[position];
    }
  }
}

}  // namespace snapline::internal
