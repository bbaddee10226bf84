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

// The most that a gradient from a kept residual may be off, however large the coefficients.
constexpr double kKeptResidualError = 1e-12;

// Sweeps that stall hand over to a direct method whose matrices are at most this size.
constexpr Index kMaxRescueSize = 4000;
constexpr double kLeastStrictness = 1e-3;

}  // namespace

SquaredLoss::SquaredLoss(std::unique_ptr<Regression> regression, Penalty penalty, Team& team)
    : regression_(std::move(regression)),
      penalty_(std::move(penalty)),
      team_(&team),
      capacity_(regression_->gram_capacity()) {}

Loss::Appetite SquaredLoss::appetite(Index support) const {
  const Index cols = regression_->cols();
  if (cols <= std::min(kFewColumns, capacity_)) return {cols, cols, 2 * kCheckedAlphas};
  // The Gram matrix of this many costs a small part of the check that it may spare.
  const auto least = std::max<Index>(32, static_cast<Index>(std::sqrt(cols)));
  // A batch can multiply the support, and sweeps are no loss on a small one.
  const Index max_support = uses_sweeps() && !stalled_ ? capacity_ * 2 / 5 : capacity_ * 3 / 4;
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
    exact_.reset();
  } else {
    dual_.reset();
  }
  if (dual_) dual_->rearrange(kept, size_of(added), *team_);
  regression_->rearrange(kept, added, *team_);
  if (exact_) exact_->rearrange(kept);
  rearrange_rows(last_coef_, kept, size_of(added));
}

MatrixXd SquaredLoss::minimise(const VectorXd& start, const VectorXd& alphas, double gap,
                               Budget* budgets) {
  if (chosen().empty()) return MatrixXd(0, alphas.size());
  if (size_of(chosen()) <= capacity_) {
    if (!exact_) exact_ = std::make_unique<ExactSolver>(*regression_, capacity_, *team_);
    last_coef_ = exact_->solve(penalty_, start, alphas, budgets, residuals_);
  } else if (uses_sweeps()) {
    last_coef_ = minimise_by_sweeps(start, alphas, gap, budgets);
  } else {
    last_coef_ = minimise_on_dual(start, alphas, budgets);
  }
  last_alphas_ = alphas;
  return last_coef_;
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
  // They get about as long as a direct method would take.
  constexpr double kLeastPatience = 500;
  const SparseDesign& design = *regression_->sparse();
  const Index direct_size = std::min({size_of(chosen()), design.rows(), kMaxRescueSize});
  const double patience = kLeastPatience + std::pow(direct_size, 3) / design.work(chosen());

  MatrixXd coef = guesses(start, alphas);
  const auto sweep = [&](Index passes) {
    return solve_by_sweeps(regression_->rows(*team_), penalty_, alphas, strictness_ * gap, passes,
                           coef, budgets);
  };
  if (!stalled_ && (sweep(static_cast<Index>(patience)) || budgets[0].is_spent())) return coef;

  const Index support = (coef.col(0).array() != 0).count();
  const bool can_hand_over =
      !stalled_ && std::min(design.rows(), support * 3 / 2) <= kMaxRescueSize;
  if (!can_hand_over) {
    sweep(std::numeric_limits<Index>::max());
    return coef;
  }
  // The path will find this wanting, and come back with the columns that a direct method asks for.
  stalled_ = true;
  capacity_ =
      std::max(capacity_, std::min({regression_->cols(), design.rows() * 3 / 2, kMaxRescueSize}));
  return start.replicate(1, alphas.size());
}

bool SquaredLoss::uses_sweeps() const {
  const SparseDesign* design = regression_->sparse();
  return design != nullptr && (!stalled_ || design->rows() > kMaxRescueSize);
}

bool SquaredLoss::try_harder() {
  if (exact_) return exact_->make_precise();
  // Sweeps get a tighter aim. The dual has none, and just gets these few more tries.
  strictness_ /= 10;
  regression_->rows(*team_).make_precise();
  return strictness_ >= kLeastStrictness;
}

void SquaredLoss::evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& values) {
  if (residuals_.size() > 0) {
    regression_->rows(*team_).evaluate_residuals(residuals_, gradient, values, *team_);
  } else {
    // Only a start that the user gave can be so large without having its residuals kept.
    if (coef.size() > 0 && coef.col(0).lpNorm<1>() > kCancellingNorm) regression_->rows(*team_);
    regression_->evaluate(coef, gradient, values, *team_);
  }
  error_limit_ = residuals_.size() > 0 ? kKeptResidualError : 1;
  residuals_.resize(0, 0);
  values /= 2;
}

// The L2 penalty is taken as extra rows of a lasso, whose dual point is the residual, shrunk until
// it is feasible. Written this way, the gap is a sum of terms that are each at least zero.
// Optimality conditions that are met to rounding count as met.
Loss::Standing SquaredLoss::assess(const Candidate& point) const {
  const auto& [position, alpha, loss, coef, gradients, outside] = point;
  const double rounding = gradient_rounding(1 + coef.lpNorm<1>());
  const double rounding_at_zero = std::min(rounding, error_limit_);
  double shrink = outside > alpha ? alpha / outside : 1;
  double aligned = 0;
  double slack = 0;
  double ridge = 0;
  for (Index slot = 0; slot < coef.size(); ++slot) {
    const Index j = chosen()[slot];
    const double bound = alpha * penalty_.l1[j];
    const double resistance = alpha * penalty_.l2[j] * coef[slot];
    const double gradient = gradients[j] - resistance;
    const double pull = penalty_.pull(gradient);
    if (pull > bound + (coef[slot] == 0 ? rounding_at_zero : rounding))
      shrink = std::min(shrink, bound / pull);
    if (coef[slot] == 0) continue;
    const double shortfall = bound - (coef[slot] > 0 ? gradient : -gradient);
    const double counted = std::abs(shortfall) > rounding ? shortfall : 0;
    slack += counted * std::abs(coef[slot]);
    aligned += (bound - counted) * std::abs(coef[slot]);
    ridge += resistance * coef[slot] / 2;
  }
  const double gap = slack + (1 - shrink) * (aligned + (1 - shrink) * (ridge + loss));
  return {std::max(gap, 0.0) / null_value(), loss + slack + aligned + ridge};
}

}  // namespace snapline::internal
