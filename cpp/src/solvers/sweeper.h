// Sweeps of coordinate descent on the residual choose the signs, and conjugate gradients then go
// towards the minimum for those.
#pragma once

#include <utility>
#include <vector>

#include "kernels/lanewise.h"
#include "kernels/sparse_columns.h"
#include "solvers/budget.h"

namespace snapline::internal {

/// Finds the change to a point that minimises an elastic net on sparse columns Z = S - u offsets',
/// where u has unit norm. Working on the change, it needs only as many digits as it is to gain.
/// `Value` is a double, or `Floats` for that many problems on the same columns.
template <typename Value>
class Sweeper {
 public:
  using Scalar = ScalarOf<Value>;

  struct Column {
    Value start;
    /// The sign of `start`, or where that is zero, the sign that the gradient favours.
    Value side;
    /// The gradient at the start, less `side` times `threshold`.
    Value imbalance;
    Value threshold;
    /// One over the violation of its optimality condition that is acceptable.
    Value strictness;
    Scalar l2;
    Scalar offset;
    Scalar squared_norm;
    /// Whether it may cross zero freely.
    bool is_smooth;
    Value change{};
    /// Its imbalance before conjugate gradients.
    Value measured{};
  };

  /// Each lane's L2 penalty is the columns' times `l2_share`.
  Sweeper(const Eigen::SparseMatrix<Scalar>& stored, std::vector<Column> columns, Value l2_share,
          bool positive)
      : l2_share_(l2_share),
        stored_(&stored),
        positive_(positive),
        columns_(std::move(columns)),
        residual_(stored.rows()),
        product_(padded(stored.rows())) {}

  /// Returns false if the budget, or that many rounds, ran out first.
  bool solve(Index max_rounds, Budget& budget) {
    bool sweep_all = true;
    for (Index round = 0; round < max_rounds && budget.spend(); ++round) {
      const Index newcomers = sweep_all ? renew_face() : 0;
      bool changed = newcomers > 0;
      for (int sweep = 0; sweep < kFaceSweeps && (changed || sweep == 0); ++sweep) {
        for (const Member& member : face_) changed = update(member.index) || changed;
      }

      const Value excess = measure_imbalance();
      if (!any(excess > 1)) {
        if (std::exchange(sweep_all, true)) return true;
        continue;
      }
      const Value least = Value{} + (changed ? kRoughShare : kSettledShare);
      const Value share = larger(kOvershoot / excess, least);
      conjugate_gradients(share * share, excess > 1, budget);
      take_steps();
      sweep_all = newcomers > 0 || !any(share <= least);
    }
    return false;
  }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

 private:
  using Mask = decltype(Value{} > 0);

  // While signs still change, conjugate gradients only bring the imbalance down to this share.
  static constexpr auto kRoughShare = static_cast<Scalar>(0.15);
  static constexpr auto kSettledShare = static_cast<Scalar>(1e-3);
  // They aim this far below the goal, since the next sweep stirs the imbalance up a little.
  static constexpr auto kOvershoot = static_cast<Scalar>(0.3);
  static constexpr auto kSpentShare = static_cast<Scalar>(1e-3);
  static constexpr int kFaceSweeps = 3;
  static constexpr int kMaxSteps = 200;
  static constexpr int kMaxShortenings = 6;

  /// A column that is in the support of some lane: no more than conjugate gradients need, so that
  /// they stay in a cache.
  struct Member {
    Index index;
    Scalar offset;
    Scalar l2;
    /// One over the curvature, or zero in the lanes where the coefficient is held at zero.
    Value compliance{};
    Value imbalance{};
    Value direction{};
    Value step{};
  };

  /// The gradient of column j, less `side` times `threshold`.
  [[nodiscard]] SNAPLINE_INLINE Value imbalance(Index j) const {
    const Column& column = columns_[j];
    return column.imbalance + column_dot(*stored_, j, residual_.data()) + column.offset * level_ -
           column.l2 * l2_share_ * column.change;
  }

  /// Minimises over one coefficient. Returns whether its sign changed.
  bool update(Index j) {
    Column& column = columns_[j];
    const Value curvature = column.squared_norm + column.l2 * l2_share_;
    const Value compliance = 1 / curvature;
    const Value pull = imbalance(j) + curvature * column.change;
    Value best = larger((pull + (column.side - 1) * column.threshold) * compliance, -column.start);
    if (!positive_)
      best = smaller(best, (pull + (column.side + 1) * column.threshold) * compliance);
    if (!any(best != column.change)) return false;

    const Value step = best - column.change;
    add_column(*stored_, j, -step, residual_.data());
    level_ += column.offset * step;
    const Value before = column.start + std::exchange(column.change, best);
    return any((before * (column.start + best) <= 0) & (step != 0));
  }

  /// Offers every column that is outside the face to join it, and returns how many did.
  Index renew_face() {
    face_.clear();
    Index newcomers = 0;
    for (Index j = 0; j < size_of(columns_); ++j) {
      const Column& column = columns_[j];
      if (!any(column.start + column.change != 0)) {
        if (!update(j)) continue;
        ++newcomers;
      }
      face_.push_back({j, column.offset, column.l2});
    }
    return newcomers;
  }

  /// Returns the worst violation of an optimality condition, over what is acceptable.
  Value measure_imbalance() {
    Value excess{};
    for (Member& member : face_) {
      Column& column = columns_[member.index];
      const Value coef = column.start + column.change;
      const Value off_side = imbalance(member.index);
      const Value upwards = off_side + (column.side - 1) * column.threshold;
      const Value downwards = off_side + (column.side + 1) * column.threshold;
      const Mask is_free = coef != 0;
      const Value on_own_side = coef > 0 ? upwards : downwards;
      member.imbalance = is_free ? on_own_side : Value{};
      const Value held = positive_ ? upwards : larger(upwards, -downwards);
      excess = larger(excess, (is_free ? magnitude(member.imbalance) : held) * column.strictness);

      member.compliance = is_free ? 1 / (column.squared_norm + column.l2 * l2_share_) : Value{};
      column.measured = member.imbalance;
      member.step = member.direction = Value{};
    }
    return excess;
  }

  /// What the members' directions d do to the fit: Z d is `product_` less `level` times u.
  struct Product {
    Value level;
    /// |Z d|^2 and the L2 penalty.
    Value curvature;
  };

  /// Sets each member's direction to choose(member) first.
  template <typename Choose>
  Product multiply(const Choose& choose) {
    std::fill(product_.begin(), product_.end(), Value{});
    Value level{};
    Value ridge{};
    for (Member& member : face_) {
      const Value direction = member.direction = choose(member);
      add_column(*stored_, member.index, direction, product_.data());
      level += member.offset * direction;
      ridge += member.l2 * direction * direction;
    }
    std::array<Value, 4> squares{};
    for (std::size_t i = 0; i < product_.size(); i += squares.size()) {
      SNAPLINE_UNROLL
      for (std::size_t k = 0; k < squares.size(); ++k)
        squares[k] += product_[i + k] * product_[i + k];
    }
    const Value total = (squares[0] + squares[1]) + (squares[2] + squares[3]);
    return {level, total - level * level + ridge * l2_share_};
  }

  /// The part of a step that would carry a coefficient past zero.
  static Value overshoot(const Column& column, Value step) {
    const Value coef = column.is_smooth ? Value{} : column.start + column.change;
    return (coef + step) * coef < 0 ? coef + step : Value{};
  }

  /// Once clipping would undo more than is left to gain, the signs are the thing to improve.
  [[nodiscard]] Mask signs_still_serve(Value size) const {
    Value travelled{};
    Value crossed{};
    for (const Member& member : face_) {
      const Value beyond = overshoot(columns_[member.index], member.step);
      travelled += member.step * member.step;
      crossed += beyond * beyond;
    }
    return (crossed <= 10 * size) | (100 * crossed <= travelled);
  }

  /// Finds steps that bring the squared imbalance of the needy lanes down to this share.
  void conjugate_gradients(Value share, Mask needy, Budget& budget) {
    Value size{};
    for (const Member& member : face_)
      size += member.compliance * member.imbalance * member.imbalance;
    const Value goal = share * size;
    Mask moving = size > 0;
    Value momentum{};
    for (int count = 1; count <= kMaxSteps && any(needy & moving) && budget.spend(); ++count) {
      const auto [level, curvature] = multiply([&](const Member& member) {
        return member.compliance * member.imbalance + momentum * member.direction;
      });
      moving &= curvature > 0;
      const Value length = moving ? size / curvature : Value{};
      Value next_size{};
      for (Member& member : face_) {
        member.step += length * member.direction;
        member.imbalance -=
            length * (column_dot(*stored_, member.index, product_.data()) - member.offset * level +
                      member.l2 * l2_share_ * member.direction);
        next_size += member.compliance * member.imbalance * member.imbalance;
      }
      if (count % 4 == 0) moving &= signs_still_serve(next_size);
      moving &= next_size > kSpentShare * goal;
      needy &= next_size > goal;
      momentum = moving ? next_size / size : Value{};
      size = next_size;
    }
  }

  /// Takes the steps, stopping each coefficient at zero, and shortened until the objective falls.
  void take_steps() {
    Value length = Value{} + 1;
    for (int count = 0; count <= kMaxShortenings && any(length > 0); ++count) {
      Value gain{};
      const auto [level, curvature] = multiply([&](const Member& member) {
        const Column& column = columns_[member.index];
        const Value whole = length * member.step;
        const Value step = overshoot(column, whole) != 0 ? -(column.start + column.change) : whole;
        gain += step * column.measured;
        return step;
      });

      const Mask falls = gain > curvature / 2;
      for (Index i = 0; i < size_of(residual_); ++i) residual_[i] -= falls ? product_[i] : Value{};
      level_ += falls ? level : Value{};
      for (const Member& member : face_) {
        Column& column = columns_[member.index];
        const Mask stopped = member.direction == -(column.start + column.change);
        const Value change = stopped ? -column.start : column.change + member.direction;
        column.change = falls ? change : column.change;
      }
      length = (falls | (gain == 0)) ? Value{} : length / 3;
    }
  }

  Value l2_share_;
  Value level_{};
  const Eigen::SparseMatrix<Scalar>* stored_;
  bool positive_;
  std::vector<Column> columns_;
  std::vector<Member> face_;
  /// The change in the residual is this plus level_ times u, which keeps its updates sparse.
  std::vector<Value> residual_;
  std::vector<Value> product_;
};

}  // namespace snapline::internal
