#include "solvers/squared_loss.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "solvers/sweeps.h"

namespace snapline::internal {
namespace {

// Up to this many columns, all are chosen at once.
constexpr Index kFewColumns = 256;
// Whole tiles of the dense product that checks them, and whole cache lines for the sparse one.
constexpr Index kCheckedAlphas = 12;
constexpr Index kLineAlphas = 2 * kLine;

// Coefficients this large cancel, which a Gram matrix cannot follow.
constexpr double kCancellingNorm = 1e4;
constexpr int kMaxFinishes = 3;
constexpr double kMaxLoss = 1e-4;

// Sweeps that stall hand over to a direct method whose matrices are at most this size.
constexpr Index kMaxRescueSize = 4000;
constexpr double kLeastStrictness = 1e-3;

/// At its worst, given the rounding that large coefficients leave in the residual.
double worst_objective(const RowRegression& rows, const Penalty& penalty, const VectorXd& coef,
                       Team& team) {
  const double residual =
      (rows.target() - rows.times(coef, team)).norm() + kEpsilon * coef.lpNorm<1>();
  return residual * residual / 2 + penalty.value(coef);
}

/// Whether so many columns want to join that sweeps will sort them out faster than exact steps.
bool is_far_from_minimum(const WorkingSet& set) {
  Index support = 0;
  Index violators = 0;
  for (Index j = 0; j < set.size(); ++j) {
    support += set.coef[j] != 0 ? 1 : 0;
    violators += set.coef[j] == 0 && set.penalty.pull(set.gradient[j]) > set.penalty.l1[j] ? 1 : 0;
  }
  return violators > 32 + support / 2;
}

}  // namespace

SquaredLoss::SquaredLoss(std::unique_ptr<Regression> regression, Penalty penalty, Team& team)
    : regression_(std::move(regression)),
      penalty_(std::move(penalty)),
      has_l2_(penalty_.has_l2()),
      team_(&team),
      capacity_(regression_->gram_capacity()) {}

Loss::Appetite SquaredLoss::appetite(Index support) const {
  const Index cols = regression_->cols();
  if (cols <= std::min(kFewColumns, capacity_)) return {cols, cols, 2 * kCheckedAlphas};
  // The Gram matrix of this many costs a small part of the check that it may spare.
  const auto least = std::max<Index>(32, static_cast<Index>(std::sqrt(cols)));
  // A batch can multiply the support, and sweeps are no loss on a small one.
  const Index max_support = uses_sweeps() ? capacity_ * 2 / 5 : capacity_ * 3 / 4;
  if (capacity_ == cols || support < max_support) {
    const Index most = std::min(capacity_ - support, 2 * least + 2 * support);
    return {std::min(least, most), most,
            regression_->sparse() != nullptr ? kLineAlphas : kCheckedAlphas};
  }
  // Sweeps screen the columns for themselves, so they can be given many.
  if (uses_sweeps()) return {4000 + 10 * support, 4000 + 10 * support, kLineAlphas};
  return {least, least + 2 * support, kCheckedAlphas};
}

void SquaredLoss::rearrange(const Indices& kept, const Indices& added) {
  if (size_of(kept) + size_of(added) > capacity_) {
    active_.reset();
    set_.reset();
  } else {
    dual_.reset();
  }
  if (dual_) dual_->rearrange(kept, size_of(added), *team_);
  regression_->rearrange(kept, added, *team_);
  if (set_ && active_) {
    set_->rearrange(kept);
    active_->rearrange(kept);
  }
  rearrange_rows(last_coef_, kept, size_of(added));
}

MatrixXd SquaredLoss::minimise(const VectorXd& start, const VectorXd& alphas, double gap,
                               Budget* budgets) {
  if (chosen().empty()) return MatrixXd(0, alphas.size());
  if (size_of(chosen()) <= capacity_) {
    last_coef_ = minimise_exactly(start, alphas, budgets);
  } else if (uses_sweeps()) {
    last_coef_ = minimise_by_sweeps(start, alphas, gap, budgets);
  } else {
    last_coef_ = minimise_on_dual(start, alphas, budgets);
  }
  last_alphas_ = alphas;
  return last_coef_;
}

MatrixXd SquaredLoss::minimise_exactly(VectorXd start, const VectorXd& alphas, Budget* budgets) {
  if (!set_ || !active_) active_.emplace(set_.emplace(*regression_, capacity_, *team_));
  WorkingSet& set = *set_;
  MatrixXd result(start.size(), alphas.size());
  set.restart(start, penalty_.on(chosen(), alphas[0]));
  for (Index k = 0; k < alphas.size(); ++k) {
    if (k > 0) set.change_penalty(penalty_.on(chosen(), alphas[k]));
    if (has_l2_) active_->forget_factor();
    if (is_far_from_minimum(set)) find_support_by_coordinate_descent(set, budgets[k]);
    finish_exactly(budgets[k]);

    // Only columns that differ in their last few bits can make a solve lose ground.
    if (!(set.coef.lpNorm<1>() <= kCancellingNorm)) {
      const RowRegression& rows = regression_->rows(*team_);
      const double ratio = worst_objective(rows, set.penalty, set.coef, *team_) /
                           worst_objective(rows, set.penalty, start, *team_);
      if (!(ratio <= 1 + kMaxLoss)) {
        set.restart(start, set.penalty);
        active_->forget_factor();
      }
    }
    result.col(k) = start = set.coef;
  }
  return result;
}

void SquaredLoss::finish_exactly(Budget& budget) {
  for (int finishes = 0; finishes < kMaxFinishes; ++finishes) {
    active_->solve(budget);
    if (!set_->is_precise() && set_->coef.lpNorm<1>() > kCancellingNorm) {
      set_->make_precise();
    } else if (!set_->correct_drift()) {
      return;
    }
  }
}

MatrixXd SquaredLoss::minimise_on_dual(VectorXd coef, const VectorXd& alphas, Budget* budgets) {
  constexpr double kNear = 1.5;
  if (!dual_) dual_.emplace(regression_->rows(*team_));
  double before = 0;
  for (Index k = 0; k < last_alphas_.size(); ++k) {
    if (last_coef_.col(k) == coef) before = last_alphas_[k];
  }
  MatrixXd result(coef.size(), alphas.size());
  for (Index k = 0; k < alphas.size(); ++k) {
    const double ratio = std::exchange(before, alphas[k]) / alphas[k];
    dual_->solve(penalty_.on(chosen(), alphas[k]), ratio >= 1 && ratio < kNear ? ratio : 0, coef,
                 budgets[k]);
    result.col(k) = coef;
  }
  return result;
}

/// The last solution at the same alpha, or else the line through the last ones, as far as zero.
MatrixXd SquaredLoss::guesses(const VectorXd& start, const VectorXd& alphas) const {
  MatrixXd result = start.replicate(1, alphas.size());
  const Index last = last_alphas_.size() - 1;
  const Index earlier = std::max<Index>(0, last - 3);
  if (last < 1 || last_alphas_[earlier] == last_alphas_[last]) return result;
  const auto newest = last_coef_.col(last).array();
  for (Index k = 0; k < alphas.size(); ++k) {
    const double reach =
        (alphas[k] - last_alphas_[last]) / (last_alphas_[last] - last_alphas_[earlier]);
    if (reach > 0 && reach < kLineAlphas) {
      const auto ahead = newest + reach * (newest - last_coef_.col(earlier).array());
      result.col(k) = (ahead * newest > 0).select(ahead, 0);
    }
    for (Index same = 0; same <= last; ++same) {
      if (last_alphas_[same] == alphas[k]) result.col(k) = last_coef_.col(same);
    }
  }
  return result;
}

MatrixXd SquaredLoss::minimise_by_sweeps(const VectorXd& start, const VectorXd& alphas, double gap,
                                         Budget* budgets) {
  // They get about as long as the direct method would take.
  constexpr double kLeastPatience = 500;
  const SparseDesign& design = *regression_->sparse();
  const Index size = size_of(chosen());
  const Index direct_size = std::min(size, design.rows());
  const bool can_hand_over = direct_size <= kMaxRescueSize;
  const double patience = kLeastPatience + std::pow(direct_size, 3) / design.work(chosen());

  MatrixXd coef = guesses(start, alphas);
  const bool solved = solve_by_sweeps(
      regression_->rows(*team_), penalty_, alphas, strictness_ * gap,
      can_hand_over ? static_cast<Index>(patience) : std::numeric_limits<Index>::max(), coef,
      budgets);
  if (solved || !can_hand_over || budgets[0].is_spent()) return coef;

  if (size > kMaxRescueSize) {
    stalled_ = true;
    return minimise_on_dual(coef.col(0), alphas, budgets);
  }
  capacity_ = std::min(regression_->cols(), kMaxRescueSize);
  return minimise_exactly(start, alphas, budgets);
}

bool SquaredLoss::try_harder() {
  if (set_) {
    if (set_->is_precise()) return false;
    set_->make_precise();
    return true;
  }
  strictness_ /= 10;
  regression_->rows(*team_).make_precise();
  return strictness_ >= kLeastStrictness;
}

void SquaredLoss::evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& values) {
  regression_->evaluate(coef, gradient, rss_, *team_);
  values = rss_ / 2;
}

}  // namespace snapline::internal
