#include <algorithm>
#include <limits>

#include "solvers/active_set.h"

namespace snapline::internal {
namespace {

constexpr int kMaxHalvings = 3;
// A step that is clipped must keep this share of the gain that it would otherwise bring.
constexpr double kKeptGain = 0.25;
constexpr double kNegligibleGain = 1e-13;

}  // namespace

/// Reaches the minimum over the members, or returns false if the budget runs out.
bool ActiveSet::descend() {
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  double last_size = kUnknown;
  stalled_ = false;
  while (!members_.empty()) {
    const VectorXd remaining = imbalance();
    if (remaining.lpNorm<Eigen::Infinity>() <= set_->rounding()) break;
    const VectorXd half = factor_.solve_transposed(remaining);
    const double size = half.norm();
    if (!(size < last_size / 2)) {
      stalled_ = size * size > kNegligibleGain;
      break;
    }
    if (!budget_->spend()) return false;
    const VectorXd direction = factor_.solve(half);
    const bool blocked = set_->is_precise() ? advance(over_set(direction), 1, false)
                                            : step_and_clip(direction, remaining, size * size);
    last_size = blocked ? kUnknown : size;
    for (const Index j : members_) {
      if (set_->coef[j] * signs_[j] < 0) signs_[j] = -signs_[j];  // Only a smooth one crosses.
    }
  }
  return true;
}

/// Takes as much of a Newton step as pays when every coefficient that would cross zero stops there.
/// Returns whether any did. `gain` is the step times the imbalance that it removes.
bool ActiveSet::step_and_clip(const VectorXd& direction, const VectorXd& remaining, double gain) {
  const auto reached = [&](Index k, double length) {
    return set_->coef[members_[k]] + length * direction[k];
  };
  const auto crosses = [&](Index k, double length) {
    return reached(k, length) * signs_[members_[k]] <= 0 && !set_->penalty.is_smooth(members_[k]);
  };

  Indices clipped;
  Indices unmoved;
  Index blocker = -1;
  double room = 2;
  for (Index k = 0; k < direction.size(); ++k) {
    if (!crosses(k, 1)) continue;
    clipped.push_back(k);
    const double coef = set_->coef[members_[k]];
    if (coef == 0) {
      unmoved.push_back(k);
    } else if (-coef / direction[k] < room) {
      room = -coef / direction[k];
      blocker = k;
    }
  }
  if (clipped.empty()) {
    take_step(direction, remaining, 1, {});
    return false;
  }

  for (int halvings = 0; halvings <= kMaxHalvings; ++halvings) {
    const double length = 1.0 / (1 << halvings);
    if (length <= room) break;
    const auto stays = [&](Index k) { return !crosses(k, length); };
    clipped.erase(std::remove_if(clipped.begin(), clipped.end(), stays), clipped.end());
    double loss = 0;
    for (const Index k : clipped) {
      const auto column = set_->gram(members_[k]);
      double curved = set_->penalty.l2[members_[k]] * reached(k, length);
      for (const Index i : clipped) curved += column[members_[i]] * reached(i, length);
      loss += reached(k, length) * ((1 - length) * remaining[k] + curved / 2);
    }
    if (loss < (1 - kKeptGain) * length * (1 - length / 2) * gain) {
      take_step(direction, remaining, length, clipped);
      return true;
    }
  }
  if (unmoved.empty()) {
    take_step(direction, remaining, room, {blocker});
  } else {
    dismiss(unmoved);
  }
  return true;
}

/// Updates only the members' gradients, which a Newton step changes in a known way.
void ActiveSet::take_step(const VectorXd& direction, const VectorXd& remaining, double length,
                          const Indices& clipped) {
  for (Index k = 0; k < direction.size(); ++k) {
    const Index j = members_[k];
    set_->coef[j] += length * direction[k];
    set_->gradient[j] = set_->penalty.l1[j] * signs_[j] + (1 - length) * remaining[k];
  }
  if (clipped.empty()) return;
  for (const Index k : clipped) {
    set_->gradient += std::exchange(set_->coef[members_[k]], 0) * set_->gram(members_[k]);
  }
  dismiss(clipped);
}

/// Moves by up to `limit` times `direction`, which is over the whole set. Returns whether a
/// coefficient stopped the move by reaching zero, in which case its column leaves.
bool ActiveSet::advance(const VectorXd& direction, double limit, bool smooth_ones_block) {
  Index blocker = -1;
  for (Index j = 0; j < direction.size(); ++j) {
    if (direction[j] * signs_[j] >= 0) continue;
    if (!smooth_ones_block && set_->penalty.is_smooth(j)) continue;
    const double room = std::max(0.0, -set_->coef[j] / direction[j]);
    if (room > limit) continue;
    limit = room;
    blocker = j;
  }
  if (std::isinf(limit)) return false;

  VectorXd step = limit * direction;
  for (Index j = 0; j < step.size(); ++j) {
    // One that ties with the blocker could pass zero by a rounding error.
    const bool passes = (set_->coef[j] + step[j]) * signs_[j] < 0 && !set_->penalty.is_smooth(j);
    if (j == blocker || passes) step[j] = -set_->coef[j];
  }
  if (limit > 0) set_->move(step);
  if (blocker < 0) return false;

  signs_[blocker] = 0;
  const auto member = std::find(members_.begin(), members_.end(), blocker);
  if (member != members_.end()) dismiss({member - members_.begin()});
  return true;
}

}  // namespace snapline::internal
