// For supports that are too large or too sparse for a Gram matrix. Several alphas are solved for
// the price of one, as the lanes of a vector of floats. That is iterative refinement: each stage
// starts from a gradient in double precision, and gains a few digits.
#include "solvers/sweeps.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "data/sparse.h"
#include "solvers/sweeper.h"

namespace snapline::internal {
namespace {

// A stage finishes the job if it can do so by bringing the imbalance down to this share. Otherwise
// it aims at the rough one, and the columns are then looked over again.
constexpr double kFloatReach = 1e-5;
constexpr double kDoubleReach = 1e-6;
constexpr double kRoughAim = 3e-4;
// Where the penalty is a smaller part of the loss at zero than this, as when unpenalised columns
// fit nearly all of it, the gap alone would let the support be wrong.
constexpr double kLeastPenalty = 3e-3;
// Columns take part in those stages from this far below their thresholds on.
constexpr double kLateMargin = 0.02;
constexpr double kEarlyMargin = 0.5;
// After so many, floats are taken to be too coarse for these columns.
constexpr Index kMaxRounds = 100;
constexpr int kMaxFloatStages = 12;

enum class SweepOutcome : std::uint8_t { kStuck, kNearer, kFinished };

/// The problems at a few alphas, and how far their points are from their minima.
class Group {
 public:
  /// `penalty` is on the chosen columns, without alpha.
  Group(const RowRegression& rows, const Penalty& penalty, VectorXd alphas, double gap,
        const Eigen::Ref<MatrixXd>& coef, Budget& budget)
      : rows_(&rows),
        penalty_(&penalty),
        alphas_(std::move(alphas)),
        gap_(gap),
        coef_(coef),
        budget_(&budget) {}

  [[nodiscard]] bool may_go_on() const { return !budget_->is_spent(); }

  /// One stage, on the columns that are in a support or near to joining one.
  template <typename Value>
  SweepOutcome improve() {
    constexpr bool kIsDouble = std::is_same_v<Value, double>;
    if (measure() <= 1) return SweepOutcome::kFinished;
    const bool in_reach = excess_.maxCoeff() * (kIsDouble ? kDoubleReach : kFloatReach) <= 1;
    const Indices slots = candidates(in_reach ? kLateMargin : kEarlyMargin);

    std::vector<typename Sweeper<Value>::Column> columns;
    columns.reserve(slots.size());
    Indices indices;
    for (const Index slot : slots) {
      columns.push_back(column<Value>(slot, in_reach ? 0 : kRoughAim));
      indices.push_back(rows_->chosen()[slot]);
    }
    Eigen::SparseMatrix<ScalarOf<Value>> stored;
    copy_columns(rows_->sparse()->stored(), indices, stored);
    Sweeper<Value> sweeper(stored, std::move(columns), lanes<Value>([&](Index k) {
                             return k > 0 ? alphas_[k] / alphas_[0] : 1;
                           }),
                           penalty_->positive);
    const bool solved = sweeper.solve(kMaxRounds, *budget_);

    for (Index i = 0; i < size_of(slots); ++i) {
      const auto& own = sweeper.columns()[i];
      for (int k = 0; k < alphas_.size(); ++k) {
        const double change = lane(own.change, k);
        double& coef = coef_(slots[i], k);
        if (change == 0 || !std::isfinite(change)) continue;
        coef = change == -lane(own.start, k) ? 0 : coef + change * scale_[k];
        if (penalty_->positive) coef = std::max(coef, 0.0);
      }
    }
    if (!solved) return SweepOutcome::kStuck;
    return in_reach ? SweepOutcome::kFinished : SweepOutcome::kNearer;
  }

 private:
  [[nodiscard]] double side(Index slot, Index k) const {
    const double coef = coef_(slot, k);
    return penalty_->positive ? 1 : std::copysign(1.0, coef != 0 ? coef : gradient_(slot, k));
  }

  /// Returns the worst violation of an optimality condition, over what the gap allows.
  double measure() {
    Team& team = budget_->team();
    MatrixXd residuals = rows_->times(coef_, team);
    residuals = (-residuals).colwise() + rows_->target();
    gradient_.resize(coef_.rows(), coef_.cols());
    rows_->sparse()->transpose_times(rows_->chosen(), residuals, gradient_, team);

    for (VectorXd* values : {&share_, &rounding_, &scale_, &excess_})
      values->resize(alphas_.size());
    nearness_.setZero(coef_.rows());
    Eigen::ArrayXd violation(coef_.rows());
    for (Index k = 0; k < alphas_.size(); ++k) {
      const auto coef = coef_.col(k).array();
      const auto threshold = alphas_[k] * penalty_->l1.array();
      auto gradient = gradient_.col(k).array();
      share_[k] = gap_ / std::max({(threshold * coef.abs()).sum(), std::sqrt(gap_), kLeastPenalty});
      rounding_[k] = gradient_rounding(1 + coef.abs().sum()) / 2;
      violation = penalty_->pulls(gradient) - threshold;
      nearness_ = nearness_.max((violation + threshold) /
                                std::max(alphas_[k], std::numeric_limits<double>::min()));
      for (const Index slot : support_of(coef_.col(k))) {
        gradient[slot] -= alphas_[k] * penalty_->l2[slot] * coef[slot];
        violation[slot] = std::abs(side(slot, k) * gradient[slot] - threshold[slot]);
        nearness_[slot] = std::numeric_limits<double>::infinity();
      }
      scale_[k] = std::max(violation.maxCoeff(), rounding_[k]);
      excess_[k] = (violation / (share_[k] * threshold + rounding_[k])).maxCoeff();
    }
    return excess_.maxCoeff();
  }

  /// The slots that are within this share of their thresholds, longest column first, which lets the
  /// processor foresee where each one ends.
  [[nodiscard]] Indices candidates(double margin) const {
    constexpr Index kLong = 255;
    std::vector<Indices> by_length(kLong + 1);
    for (Index slot = 0; slot < nearness_.size(); ++slot) {
      if (nearness_[slot] <= (1 - margin) * penalty_->l1[slot]) continue;
      by_length[kLong - std::min(rows_->sparse()->entries(rows_->chosen()[slot]), kLong)].push_back(
          slot);
    }
    Indices slots;
    for (const Indices& some : by_length) slots.insert(slots.end(), some.begin(), some.end());
    return slots;
  }

  /// Spare lanes repeat the last alpha.
  template <typename Value, typename Entry>
  [[nodiscard]] Value lanes(const Entry& entry) const {
    return by_lane<Value>([&](Index k) { return entry(std::min(k, alphas_.size() - 1)); });
  }

  /// In units of the worst violation.
  template <typename Value>
  [[nodiscard]] typename Sweeper<Value>::Column column(Index slot, double aim) const {
    using Scalar = ScalarOf<Value>;
    const auto threshold = [&](Index k) { return alphas_[k] * penalty_->l1[slot]; };
    const SparseDesign& design = *rows_->sparse();
    const Index j = rows_->chosen()[slot];
    return {lanes<Value>([&](Index k) { return coef_(slot, k) / scale_[k]; }),
            lanes<Value>([&](Index k) { return side(slot, k); }),
            lanes<Value>([&](Index k) {
              return (gradient_(slot, k) - side(slot, k) * threshold(k)) / scale_[k];
            }),
            lanes<Value>([&](Index k) { return threshold(k) / scale_[k]; }),
            lanes<Value>([&](Index k) {
              return scale_[k] / std::max(share_[k] * threshold(k) + rounding_[k], aim * scale_[k]);
            }),
            narrowed<Scalar>(alphas_[0] * penalty_->l2[slot]),
            static_cast<Scalar>(design.offsets()[j] * std::sqrt(design.weight_sum())),
            static_cast<Scalar>(design.squared_norms()[j]),
            penalty_->is_smooth(slot)};
  }

  const RowRegression* rows_;
  const Penalty* penalty_;
  VectorXd alphas_;
  double gap_;
  Eigen::Ref<MatrixXd> coef_;
  Budget* budget_;

  MatrixXd gradient_;
  /// The most that each column's gradient is of any alpha; infinite if it is in a support.
  Eigen::ArrayXd nearness_;
  // For each alpha: a violation may be this share of its threshold, plus this rounding; the worst
  // one; and the worst over what is allowed.
  VectorXd share_;
  VectorXd rounding_;
  VectorXd scale_;
  VectorXd excess_;
};

}  // namespace

bool solve_by_sweeps(const RowRegression& rows, const Penalty& penalty, const VectorXd& alphas,
                     double gap, Index patience, MatrixXd& coef, Budget* budgets) {
  const SparseDesign& design = *rows.sparse();
  const Indices& chosen = rows.chosen();
  const Penalty own{penalty.l1(at(chosen)), penalty.l2(at(chosen)), penalty.positive};
  Team& team = budgets->team();
  std::vector<std::uint8_t> solved(alphas.size());

  // Calls solve(group) for each `width` alphas that have some left to solve.
  const auto for_each_group = [&](Index width, const auto& solve) {
    constexpr double kUsualPasses = 50;
    const Range all{0, alphas.size()};
    team.parallel_for(all.pieces(width), kUsualPasses * design.work(chosen), [&](Index task) {
      const Range some = all.piece(all.pieces(width) - 1 - task, width);
      if (solved[some.first] != 0) return;
      Index limit = patience;
      for (Index k = some.first; k < some.end(); ++k) {
        limit = std::min({limit, budgets[k].left(), patience - budgets[k].spent()});
      }
      Budget budget(limit, team);
      Group group(rows, own, alphas.segment(some.first, some.size), gap,
                  coef.middleCols(some.first, some.size), budget);
      const bool finished = solve(group) == SweepOutcome::kFinished;
      for (Index k = some.first; k < some.end(); ++k) {
        budgets[k].charge(budget.spent());
        solved[k] = finished ? 1 : 0;
      }
    });
  };
  const auto all_solved = [&] { return std::count(solved.begin(), solved.end(), 0) == 0; };

  if (alphas.size() > 1) {
    for_each_group(kFloats, [&](Group& group) {
      SweepOutcome progress = SweepOutcome::kNearer;
      for (int stage = 0; stage < kMaxFloatStages && progress == SweepOutcome::kNearer; ++stage) {
        progress = group.improve<Floats>();
      }
      return progress;
    });
  }
  if (all_solved()) return true;
  for_each_group(1, [&](Group& group) {
    SweepOutcome progress = SweepOutcome::kNearer;
    while (progress != SweepOutcome::kFinished && group.may_go_on())
      progress = group.improve<double>();
    return progress;
  });
  return all_solved();
}

}  // namespace snapline::internal
