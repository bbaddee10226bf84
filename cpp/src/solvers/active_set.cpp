// With the signs of the non-zero coefficients fixed, the objective is a quadratic. Each step goes
// to its minimum, or as far as the first coefficient that reaches zero; at a minimum, the column
// that most violates its optimality condition joins.
#include <algorithm>
#include <limits>
#include <vector>

#include "solvers/updated_factor.h"
#include "solvers/working_set.h"

namespace snapline::internal {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Below this, a squared remainder from the Gram matrix has lost too many digits.
constexpr double kMinGramRemainder = 1e-6;
// A remainder this small, relative to the terms that cancelled, is rounding.
constexpr double kDependentRemainder = 64 * kEpsilon;
// Columns that tie to within rounding could otherwise replace each other for ever.
constexpr int kMaxEntries = 8;

class ActiveSet {
 public:
  ActiveSet(WorkingSet& set, Budget& budget)
      : set_(&set), budget_(&budget), signs_(set.coef.cwiseSign()), factor_(set.coef.size()) {}

  void run() {
    Indices support = support_of(set_->coef);
    std::stable_sort(support.begin(), support.end(), [this](Index a, Index b) {
      return std::abs(set_->coef[a]) > std::abs(set_->coef[b]);
    });
    for (const Index j : support) admit(j);

    std::vector<int> entries(signs_.size());
    for (Index j = -1; descend();) {
      if (j >= 0) entries[j] += set_->coef[j] == 0 ? kMaxEntries / 2 : 1;
      j = worst_violator(entries);
      if (j < 0 || !budget_->spend()) return;
      signs_[j] = set_->gradient[j] > 0 ? 1 : -1;
      admit(j);
    }
  }

 private:
  /// A column in terms of the members.
  struct Projection {
    /// Its column of the factor.
    VectorXd above;
    double remainder = 0;
    /// If it depends on them: the direction, over the whole set, that leaves the fit unchanged.
    VectorXd null_direction;
  };

  [[nodiscard]] VectorXd of_members(const VectorXd& values) const { return values(members_); }

  [[nodiscard]] VectorXd over_set(const VectorXd& member_values) const {
    VectorXd values = VectorXd::Zero(signs_.size());
    values(members_) = member_values;
    return values;
  }

  /// How far the members are from their optimality conditions.
  [[nodiscard]] VectorXd imbalance() const {
    return of_members(set_->gradient - set_->l1.cwiseProduct(signs_));
  }

  [[nodiscard]] double rounding() const {
    return gradient_rounding(set_->residual.norm() + set_->l2.cwiseProduct(set_->coef).norm());
  }

  [[nodiscard]] Projection project(Index j) const {
    Projection result{factor_.solve_transposed(of_members(set_->gram.col(j))), 0, {}};
    const double squared = set_->gram(j, j) - result.above.squaredNorm();
    if (squared > kMinGramRemainder) {
      result.remainder = std::sqrt(squared);
      return result;
    }

    // Gram-Schmidt on the columns themselves, repeated while that still removes anything.
    VectorXd direction = -over_set(factor_.solve(result.above));
    direction[j] = 1;
    VectorXd left = set_->columns * direction;
    for (double before = kInfinity;; before = result.remainder) {
      const VectorXd pull = set_->l2.cwiseProduct(direction);
      const VectorXd part =
          factor_.solve_transposed(of_members(set_->columns.transpose() * left + pull));
      const VectorXd correction = over_set(factor_.solve(part));
      result.above += part;
      direction -= correction;
      left.noalias() -= set_->columns * correction;
      result.remainder = std::sqrt(left.squaredNorm() + set_->l2.dot(direction.cwiseAbs2()));
      const bool negligible = result.remainder <= kDependentRemainder * direction.norm();
      if (negligible) result.null_direction = direction;
      if (negligible || !(part.norm() > result.remainder / 8 && result.remainder < before / 2))
        break;
    }
    return result;
  }

  /// Makes j a member. If it depends on the members, then either it or one of them is first brought
  /// to zero, in the direction that changes no fitted value and does not raise the penalty.
  void admit(Index j) {
    for (;;) {
      budget_->team().poll();
      Projection projection = project(j);
      if (projection.null_direction.size() == 0) {
        factor_.append(projection.above, projection.remainder);
        members_.push_back(j);
        return;
      }
      VectorXd& direction = projection.null_direction;
      const double slope = set_->l1.cwiseProduct(signs_).dot(direction);
      const double unclear = kDependentRemainder * set_->l1.dot(direction.cwiseAbs());
      direction *= signs_[j] * slope < -unclear ? signs_[j] : -signs_[j];
      const Index zeroed = advance(direction, kInfinity);
      if (zeroed == j) return;
      if (zeroed < 0) {
        advance(-direction, kInfinity);
        if (signs_[j] == 0) return;
      }
    }
  }

  /// Moves by up to `limit` times `direction`. Returns the column that stopped the move by reaching
  /// zero, which then leaves, or -1.
  Index advance(const VectorXd& direction, double limit) {
    Index blocker = -1;
    for (Index j = 0; j < direction.size(); ++j) {
      if (direction[j] * signs_[j] >= 0) continue;
      const double room = std::max(0.0, -set_->coef[j] / direction[j]);
      if (room > limit) continue;
      limit = room;
      blocker = j;
    }
    if (limit == kInfinity) return -1;

    VectorXd step = limit * direction;
    if (blocker >= 0) step[blocker] = -set_->coef[blocker];
    set_->move(step);
    if (blocker < 0) return -1;

    signs_[blocker] = 0;
    const auto member = std::find(members_.begin(), members_.end(), blocker);
    if (member != members_.end()) {
      factor_.remove(member - members_.begin());
      members_.erase(member);
    }
    return blocker;
  }

  /// Reaches the minimum over the members, or returns false if the budget runs out.
  bool descend() {
    double last_size = kInfinity;
    while (!members_.empty()) {
      const VectorXd remaining = imbalance();
      if (remaining.lpNorm<Eigen::Infinity>() <= rounding()) break;
      const VectorXd half = factor_.solve_transposed(remaining);
      if (!(half.norm() < last_size / 2)) break;
      if (!budget_->spend()) return false;
      const bool blocked = advance(over_set(factor_.solve(half)), 1) >= 0;
      last_size = blocked ? kInfinity : half.norm();
    }
    return true;
  }

  [[nodiscard]] Index worst_violator(const std::vector<int>& entries) const {
    Index worst = -1;
    double excess = rounding() + (members_.empty() ? 0 : imbalance().lpNorm<Eigen::Infinity>());
    for (Index j = 0; j < signs_.size(); ++j) {
      const double violation = std::abs(set_->gradient[j]) - set_->l1[j];
      if (signs_[j] != 0 || entries[j] >= kMaxEntries || violation <= excess) continue;
      excess = violation;
      worst = j;
    }
    return worst;
  }

  WorkingSet* set_;
  Budget* budget_;
  /// Zero for a column that is held at zero.
  VectorXd signs_;
  Indices members_;
  UpdatedFactor factor_;
};

}  // namespace

void finish_by_active_set(WorkingSet& set, Budget& budget) { ActiveSet(set, budget).run(); }

}  // namespace snapline::internal
