// For supports that are too large or too sparse for a Gram matrix. Sweeps of coordinate descent on
// the residual choose the signs, and conjugate gradients then go towards the minimum for those.
//
// The time goes into reaching the rows of a sparse column, not into arithmetic. So each row holds
// the residuals of several alphas, as the lanes of a vector, and they are all solved for the price
// of one.
#include "solvers/sweeps.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "kernels/lanewise.h"

namespace snapline::internal {
namespace {

// While signs still change, conjugate gradients only bring the imbalance down to this share.
constexpr double kRoughShare = 0.1;
constexpr double kSettledShare = 1e-3;
// They aim this far below the goal, since the next sweep stirs the imbalance up a little.
constexpr double kOvershoot = 0.3;
constexpr int kMaxSteps = 200;
constexpr int kMaxShortenings = 6;

/// `Value` is a double, or `Lanes`.
template <typename Value>
class Sweeper {
 public:
  Sweeper(const RowRegression& rows, const Penalty& penalty, const Indices& order,
          const double* alphas, const Eigen::Ref<const MatrixXd>& start)
      : design_(rows.sparse()),
        positive_(penalty.positive),
        residual_(design_->rows()),
        product_(design_->rows()) {
    // Spare lanes repeat the last alpha.
    const auto last = static_cast<int>(start.cols()) - 1;
    alpha_ = by_lane<Value>([&](int k) { return alphas[std::min(k, last)]; });
    for (Index i = 0; i < design_->rows(); ++i) residual_[i] += rows.target()[i];
    columns_.reserve(order.size());
    for (const Index slot : order) {
      const Index j = rows.chosen()[slot];
      columns_.push_back({Value{}, j, design_->offsets()[j], design_->squared_norms()[j],
                          penalty.l1[j], penalty.l2[j]});
      const auto coef = by_lane<Value>([&](int k) { return start(slot, std::min(k, last)); });
      if (any(coef != 0)) move(columns_.back(), coef);
    }
  }

  /// Returns false if the budget ran out.
  bool solve(double gap, Budget& budget) {
    while (budget.spend()) {
      bool changed = false;
      face_.clear();
      for (Column& column : columns_) {
        changed = update(column) || changed;
        if (any(column.coef != 0)) face_.push_back({&column});
      }
      for (const Member& member : face_) changed = update(*member.column) || changed;

      const Value excess = measure_imbalance(gap);
      if (!any(excess > 1)) return true;
      const Value share = larger(kOvershoot / excess, Value{} + (changed ? kRoughShare : kSettledShare));
      conjugate_gradients(share * share, excess > 1, budget);
      take_steps();
    }
    return false;
  }

  void read(const Indices& order, Eigen::Ref<MatrixXd> coef) const {
    for (Index i = 0; i < size_of(order); ++i) {
      for (int k = 0; k < coef.cols(); ++k) coef(order[i], k) = lane(columns_[i].coef, k);
    }
  }

 private:
  using Mask = decltype(Value{} > 0);

  struct Column {
    Value coef;
    Index index;
    double offset;
    double squared_norm;
    double l1;
    double l2;
  };

  /// A column that is in the support of some lane.
  struct Member {
    Column* column;
    /// One over the curvature, or zero in the lanes where the coefficient is held at zero.
    Value compliance{};
    Value first_imbalance{};
    Value imbalance{};
    Value direction{};
    Value curved{};
    Value step{};
  };

  // The true residual is residual_ + level_ * roots, which keeps its updates sparse.
  [[nodiscard]] Value correlation(const Column& column) const {
    return design_->dot(column.index, residual_.data()) +
           column.offset * design_->weight_sum() * level_;
  }

  void move(Column& column, Value coef) {
    const Value step = coef - column.coef;
    design_->add(column.index, -step, residual_.data());
    level_ += column.offset * step;
    column.coef = coef;
  }

  /// Minimises over one coefficient. Returns whether its sign changed.
  bool update(Column& column) {
    const Value pull = correlation(column) + column.squared_norm * column.coef;
    const Value threshold = column.l1 * alpha_;
    Value best = larger(pull - threshold, Value{});
    if (!positive_) best += smaller(pull + threshold, Value{});
    if (!any((best != 0) | (column.coef != 0))) return false;
    best /= column.squared_norm + column.l2 * alpha_;
    const bool changed = any((best * column.coef <= 0) & (best != column.coef));
    move(column, best);
    return changed;
  }

  /// Returns the worst violation of an optimality condition, over what the gap allows.
  Value measure_imbalance(double gap) {
    Value penalty{};
    Value size{};
    for (const Member& member : face_) {
      size += magnitude(member.column->coef);
      penalty += member.column->l1 * magnitude(member.column->coef);
    }
    const Value allowed_share = gap / larger(penalty * alpha_, Value{} + std::sqrt(gap) + kEpsilon);
    const Value rounding = gradient_rounding(0.5) * (1 + size);

    Value excess{};
    for (Member& member : face_) {
      const Column& column = *member.column;
      const Value gradient = correlation(column) - column.l2 * alpha_ * column.coef;
      const Value threshold = column.l1 * alpha_;
      const Mask is_free = column.coef != 0;
      const Value imbalance = gradient - (column.coef > 0 ? threshold : -threshold);
      const Value violation =
          is_free ? magnitude(imbalance) : (positive_ ? gradient : magnitude(gradient)) - threshold;
      excess = larger(excess, violation / (allowed_share * threshold + rounding));
      member.compliance = is_free ? 1 / (column.squared_norm + column.l2 * alpha_) : Value{};
      member.first_imbalance = member.imbalance = is_free ? imbalance : Value{};
    }
    return excess;
  }

  /// Sets product_ to Z times the members' directions, less the multiple of the roots returned.
  Value multiply() {
    std::fill(product_.begin(), product_.end(), Value{});
    Value level{};
    for (const Member& member : face_) {
      design_->add(member.column->index, member.direction, product_.data());
      level += member.column->offset * member.direction;
    }
    return level;
  }

  [[nodiscard]] bool is_smooth(const Column& column) const { return column.l1 == 0 && !positive_; }

  /// The part of a step that would carry a coefficient past zero.
  [[nodiscard]] Value overshoot(const Column& column, Value step) const {
    const Value reached = column.coef + step;
    return !is_smooth(column) ? (reached * column.coef < 0 ? reached : Value{}) : Value{};
  }

  /// Finds steps that bring the squared imbalance of the needy lanes down to this share.
  void conjugate_gradients(Value share, Mask needy, Budget& budget) {
    Value size{};
    for (Member& member : face_) {
      member.direction = member.compliance * member.imbalance;
      size += member.direction * member.imbalance;
    }
    const Value goal = share * size;
    Mask moving = size > 0;
    for (int count = 0; count < kMaxSteps && any(needy & moving) && budget.spend(); ++count) {
      const Value level = multiply() * design_->weight_sum();
      Value curvature{};
      for (Member& member : face_) {
        const Column& column = *member.column;
        member.curved = design_->dot(column.index, product_.data()) - column.offset * level +
                        column.l2 * alpha_ * member.direction;
        curvature += member.curved * member.direction;
      }
      moving &= curvature > 0;
      const Value length = moving ? size / curvature : Value{};

      Value next_size{};
      Value travelled{};
      Value crossed{};
      for (Member& member : face_) {
        member.step += length * member.direction;
        member.imbalance -= length * member.curved;
        next_size += member.compliance * member.imbalance * member.imbalance;
        const Value beyond = overshoot(*member.column, member.step);
        travelled += member.step * member.step;
        crossed += beyond * beyond;
      }
      // Once clipping would undo more than is left to gain, the signs are the thing to improve.
      if (count >= 3) moving &= (crossed <= 4 * next_size) | (100 * crossed <= travelled);
      moving &= next_size > kEpsilon * goal;
      needy &= next_size > goal;
      const Value momentum = moving ? next_size / size : Value{};
      for (Member& member : face_) {
        member.direction = member.compliance * member.imbalance + momentum * member.direction;
      }
      size = next_size;
    }
  }

  /// Takes the steps, stopping each coefficient at zero, and shortened until the objective falls.
  void take_steps() {
    Value length = Value{} + 1;
    for (int count = 0; count <= kMaxShortenings && any(length > 0); ++count) {
      Value change{};
      for (Member& member : face_) {
        const Column& column = *member.column;
        const Value step = length * member.step;
        member.direction = overshoot(column, step) != 0 ? -column.coef : step;
        change += member.direction *
                  (column.l2 / 2 * alpha_ * member.direction - member.first_imbalance);
      }
      const Value level = multiply();
      Value squares = -design_->weight_sum() * level * level;
      for (const Value& entry : product_) squares += entry * entry;

      const Mask falls = change + squares / 2 < 0;
      for (Index i = 0; i < design_->rows(); ++i) residual_[i] -= falls ? product_[i] : Value{};
      level_ += falls ? level : Value{};
      for (Member& member : face_) member.column->coef += falls ? member.direction : Value{};
      length = (falls | (change == 0)) ? Value{} : length / 3;
    }
  }

  const SparseDesign* design_;
  bool positive_;
  Value alpha_{};
  Value level_{};
  std::vector<Column> columns_;
  std::vector<Member> face_;
  std::vector<Value> residual_;
  std::vector<Value> product_;
};

}  // namespace

bool solve_by_sweeps(const RowRegression& rows, const Penalty& penalty, const VectorXd& alphas,
                     double gap, Index patience, MatrixXd& coef, Budget* budgets) {
  const Indices& chosen = rows.chosen();
  Indices order = all_indices(size_of(chosen));
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return chosen[a] < chosen[b]; });

  constexpr double kUsualPasses = 50;
  Team& team = budgets->team();
  const Range all{0, alphas.size()};
  const Index groups = all.pieces(kLanes);
  std::atomic<bool> solved = true;
  team.parallel_for(groups, kUsualPasses * rows.sparse()->work(chosen), [&](Index task) {
    const Range group = all.piece(groups - 1 - task, kLanes);
    Index limit = patience;
    for (Index k = group.first; k < group.end(); ++k) limit = std::min(limit, budgets[k].left());
    Budget budget(limit, team);
    auto own = coef.middleCols(group.first, group.size);
    const auto solve = [&](auto sweeper) {
      if (!sweeper.solve(gap, budget)) solved = false;
      sweeper.read(order, own);
    };
    if (group.size == 1) {
      solve(Sweeper<double>(rows, penalty, order, &alphas[group.first], own));
    } else {
      solve(Sweeper<Lanes>(rows, penalty, order, &alphas[group.first], own));
    }
    for (Index k = group.first; k < group.end(); ++k) budgets[k].charge(budget.spent());
  });
  return solved;
}

}  // namespace snapline::internal
