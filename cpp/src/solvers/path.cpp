#include "solvers/path.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace snapline::internal {
namespace {

// The level of a column without an L1 penalty is its gradient times this.
constexpr double kUnpenalised = 1e280;
// A column is likely to matter if it is expected to come this near to its threshold.
constexpr double kLikelyShare = 0.9;
// An alpha far below the level of the columns that are left out is approached in stages.
constexpr double kStage = 0.5;
constexpr double kMinGain = 1e-12;
// Columns that join for a gain too slight to measure get this many rounds.
constexpr int kMaxIdleRounds = 4;

/// Up to `length` of the first alphas. Ones far below would be solved on the wrong columns.
VectorXd batch_of(const Eigen::Ref<const VectorXd>& alphas, Index length) {
  constexpr double kWidestRatio = 8;
  const auto first = alphas.head(std::min(length, alphas.size()));
  return first.head((kWidestRatio * first.array() >= first[0]).count());
}

}  // namespace

Path::Path(Loss& loss, double tol, Index max_iter, Team& team)
    : loss_(&loss),
      penalty_(&loss.penalty()),
      tol_(tol),
      max_iter_(max_iter),
      team_(&team),
      inverse_l1_(penalty_->l1.cwiseInverse().cwiseMin(kUnpenalised)) {
  evaluate(MatrixXd(0, 1), VectorXd::Zero(1));
}

void Path::evaluate(MatrixXd coef, VectorXd alphas) {
  coefs_ = std::move(coef);
  alphas_ = std::move(alphas);
  if (gradients_.cols() < alphas_.size()) gradients_.resize(inverse_l1_.size(), alphas_.size());
  loss_->evaluate(coefs_, gradients_.leftCols(alphas_.size()), values_);
  here_ = alphas_.size() - 1;
}

void Path::start_from(const VectorXd& coef, double alpha) {
  const double penalty = alpha * penalty_->value(coef);
  if (!(penalty < loss_->null_value())) return;
  const Indices support = support_of(coef);
  choose(support, 0);
  evaluate(coef(at(loss_->chosen())), VectorXd::Constant(1, alpha));
  if (values_[0] + penalty < loss_->null_value()) return;
  choose({}, 0);
  evaluate(MatrixXd(0, 1), VectorXd::Zero(1));
}

double Path::largest_alpha() {
  const auto is_penalised = inverse_l1_.array() < kUnpenalised;
  if (!is_penalised.all()) static_cast<void>(follow(VectorXd::Constant(1, Penalty::kHuge)));
  const double rounding = gradient_rounding(1 + coefs_.col(here_).lpNorm<1>());
  const auto gradient = gradients_.col(here_);
  // Another solve of the unpenalised columns must not find a gradient that is a hair larger.
  const double margin = loss_->chosen().empty() ? 0 : 4 * rounding;
  return (is_penalised && levels(gradient, rounding) > 0)
      .select(levels(gradient, -margin), 0)
      .maxCoeff();
}

double Path::outside_level(Index k, double rounding) {
  auto gradient = gradients_.col(k);
  const VectorXd inside = gradient(at(loss_->chosen()));
  gradient(at(loss_->chosen())).setZero();
  const double level = levels(gradient, rounding).maxCoeff();
  gradient(at(loss_->chosen())) = inside;
  return level;
}

Path::Verdict Path::judge(Index k) {
  const double rounding = gradient_rounding(1 + coefs_.col(k).lpNorm<1>());
  // A column that is left out could hide a large gain under a slight gradient.
  const double rounding_at_zero = std::min(rounding, loss_->gradient_error_limit());
  const double outside = outside_level(k, rounding_at_zero);
  const Loss::Standing standing =
      loss_->assess({k, alphas_[k], values_[k], coefs_.col(k), gradients_.col(k), outside});
  // With gradients that accurate, a column is worth a try even if it would pass as rounding.
  const double level =
      rounding_at_zero < rounding ? outside_level(k, gradient_rounding(1)) : outside;
  return {standing, level > (1 + tol_) * alphas_[k]};
}

PathPoint Path::point(Index k, const Verdict& verdict, const Budget& budget) const {
  const Indices& chosen = loss_->chosen();
  Indices slots = support_of(coefs_.col(k));
  std::sort(slots.begin(), slots.end(), [&](Index a, Index b) { return chosen[a] < chosen[b]; });
  VectorXd coef = coefs_.col(k)(at(slots));
  for (Index& slot : slots) slot = chosen[slot];
  return {std::move(slots), std::move(coef), values_[k],
          verdict.gap,      budget.spent(),  loss_->intercepts(k)};
}

/// The highest level that each column is expected to reach during these alphas, in terms of the
/// first. Between changes of the support, gradients are linear in alpha.
VectorXd Path::urgencies(const VectorXd& alphas) const {
  constexpr double kMaxStretch = 100;
  const double first = alphas[0];
  const double last = alphas[alphas.size() - 1];
  const auto stretch = [&](double alpha) {
    return first > alpha ? std::min(first / alpha, kMaxStretch) : 1;
  };
  VectorXd urgency = levels(gradients_.col(here_));
  const Index newest = alphas_.size() - 1;
  const Index earlier = std::max<Index>(0, newest - 4);
  const double reach = (last - alphas_[newest]) / (alphas_[newest] - alphas_[earlier]);
  if (newest == 0 || !(reach < kMaxStretch)) return urgency * stretch(last);

  const auto known = gradients_.col(newest);
  const auto expected = known + std::max(reach, 0.0) * (known - gradients_.col(earlier));
  urgency = urgency.array().max(levels(expected) * stretch(std::min(last, alphas_[newest])));
  if (here_ == newest) return urgency;
  // What a point that failed has shown weighs more than any guess.
  const auto shown = levels(gradients_.col(here_));
  return (shown > first)
      .select(kMaxStretch * shown, urgency.array().max(levels(known) * stretch(alphas_[newest])));
}

void Path::choose_columns(const VectorXd& alphas) {
  Indices wanted = support_of(coefs_.col(here_));
  for (Index& slot : wanted) slot = loss_->chosen()[slot];
  const Loss::Appetite appetite = loss_->appetite(size_of(wanted));
  const Index limit = size_of(wanted) + appetite.most;
  if (size_of(loss_->chosen()) == inverse_l1_.size() && limit >= inverse_l1_.size()) return;

  VectorXd urgency = urgencies(alphas);
  urgency(at(wanted)).setConstant(-std::numeric_limits<double>::infinity());
  // Mostly, few columns come near, and the rest need not be ranked.
  const double likely = kLikelyShare * alphas[0];
  std::vector<std::pair<double, Index>> ranked;
  for (const double floor : {likely, likely / 2, -std::numeric_limits<double>::max()}) {
    if (size_of(ranked) >= appetite.least) break;
    ranked.clear();
    for (Index j = 0; j < urgency.size(); ++j) {
      if (urgency[j] > floor && urgency[j] != 0) ranked.emplace_back(-urgency[j], j);
    }
  }
  const auto is_likely = [&](const auto& entry) { return -entry.first > likely; };
  const Index count = std::min(
      size_of(ranked), std::clamp<Index>(std::count_if(ranked.begin(), ranked.end(), is_likely),
                                         appetite.least, appetite.most));
  std::nth_element(ranked.begin(), ranked.begin() + count, ranked.end());
  for (Index k = 0; k < count; ++k) wanted.push_back(ranked[k].second);
  std::sort(wanted.begin(), wanted.end());
  choose(wanted, std::min(limit, size_of(wanted) * 5 / 4));
}

/// Chooses these columns, which ascend. Others stay if there are at most `limit` in all.
void Path::choose(const Indices& wanted, Index limit) {
  const Indices& chosen = loss_->chosen();
  std::vector<bool> is_wanted(inverse_l1_.size());
  std::vector<bool> is_chosen(inverse_l1_.size());
  for (const Index j : wanted) is_wanted[j] = true;
  for (const Index j : chosen) is_chosen[j] = true;
  Indices added;
  std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(added),
               [&](Index j) { return !is_chosen[j]; });

  Indices kept = all_indices(size_of(chosen));
  if (size_of(kept) + size_of(added) > limit) {
    for (Index slot = size_of(kept) - 1; slot >= 0; --slot) {
      if (is_wanted[chosen[slot]]) continue;
      kept[slot] = kept.back();
      kept.pop_back();
    }
  }
  rearrange_rows(coefs_, kept, size_of(added));
  loss_->rearrange(kept, added);
}

std::vector<PathPoint> Path::follow(const VectorXd& alphas, Index max_support) {
  std::vector<PathPoint> points;
  std::vector<Budget> budgets(alphas.size(), Budget(max_iter_, *team_));
  const double gap = tol_ * loss_->null_value();
  double stage = Penalty::kHuge;
  // Of the attempts at the next point.
  double best_objective = std::numeric_limits<double>::infinity();
  int idle_rounds = 0;
  int failures = 0;

  while (size_of(points) < alphas.size()) {
    const Index next = size_of(points);
    const Index support = (coefs_.col(here_).array() != 0).count();
    if (support > max_support) break;
    const Index length = std::max<Index>(1, loss_->appetite(support).alphas >> (failures / 2));
    VectorXd batch = batch_of(alphas.tail(alphas.size() - next), length);
    choose_columns(batch);

    const double outside = outside_level(here_, 0);
    stage = kStage * std::min(stage, outside);
    const bool is_staged =
        outside < Penalty::kHuge && stage > batch[0] && !budgets[next].is_spent();
    if (is_staged) batch = VectorXd::Constant(1, stage);
    evaluate(loss_->minimise(coefs_.col(here_), batch, gap, &budgets[next]), batch);
    if (is_staged) {
      budgets[next].charge(1);
      continue;
    }

    for (Index k = 0; k < batch.size(); ++k) {
      Budget& budget = budgets[next + k];
      const Verdict verdict = judge(k);
      bool is_done = (verdict.gap <= tol_ && !verdict.has_violator) || !budget.spend();
      if (!(verdict.objective < (1 - kMinGain) * best_objective)) ++idle_rounds;
      best_objective = std::min(best_objective, verdict.objective);
      if (!is_done && idle_rounds > (verdict.has_violator ? kMaxIdleRounds : 0)) {
        is_done = !loss_->try_harder();
        idle_rounds = 0;
      }
      if (!is_done) {
        here_ = k;
        failures = std::min(failures + 1, 16);
        break;
      }
      points.push_back(point(k, verdict, budget));
      team_->advance();
      stage = Penalty::kHuge;
      best_objective = std::numeric_limits<double>::infinity();
      idle_rounds = failures = 0;
    }
  }
  return points;
}

}  // namespace snapline::internal
