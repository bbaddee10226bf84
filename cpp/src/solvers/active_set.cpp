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
// A squared remainder from the Gram matrix that is this small a part of the terms that cancelled
// has lost too many digits.
constexpr double kMinGramRemainder = 1e-9;
// A remainder this small, relative to the terms that cancelled, has too few digits to build on.
constexpr double kDependentRemainder = 1e-12;
// Columns that tie to within rounding could otherwise replace each other for ever.
constexpr int kMaxEntries = 8;

class ActiveSet {
 public:
  ActiveSet(WorkingSet& set, Budget& budget)
      : set_(&set), budget_(&budget), signs_(set.coef.cwiseSign()), factor_(set.coef.size()) {}

  void run() {
    Indices support = support_of(set_->coef);
    std::sort(support.begin(), support.end(), [this](Index a, Index b) {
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
    /// Its column of the factor, down to the diagonal entry, which is zero if it depends on them.
    VectorXd above;
    double remainder = 0;
    /// If it nearly depends on them: the step, over the whole set, that trades them for it, and
    /// the little that this step adds to the fitted values.
    VectorXd trade;
    VectorXd left_over;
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
    Projection result;
    result.above = factor_.solve_transposed(of_members(set_->gram.col(j)));
    const VectorXd coef = factor_.solve(result.above);
    const double squared = set_->gram(j, j) - result.above.squaredNorm();
    if (squared > kMinGramRemainder * (1 + coef.squaredNorm())) {
      result.remainder = std::sqrt(squared);
      return result;
    }

    // Gram-Schmidt on the columns themselves, repeated while that still removes anything.
    VectorXd& trade = result.trade = -over_set(coef);
    trade[j] = 1;
    VectorXd& left_over = result.left_over = set_->columns * trade;
    for (double before = kInfinity;; before = result.remainder) {
      const VectorXd overlap = set_->columns.transpose() * left_over + set_->l2.cwiseProduct(trade);
      const VectorXd part = factor_.solve_transposed(of_members(overlap));
      const VectorXd correction = over_set(factor_.solve(part));
      result.above += part;
      trade -= correction;
      left_over.noalias() -= set_->columns * correction;
      result.remainder = std::sqrt(left_over.squaredNorm() + set_->l2.dot(trade.cwiseAbs2()));
      if (result.remainder <= kDependentRemainder * trade.norm()) result.remainder = 0;
      const bool shrinking = result.remainder > 0 && result.remainder < before / 2;
      if (!shrinking || part.norm() <= result.remainder / 8) return result;
    }
  }

  /// Makes j a member. If it nearly depends on the members, it is first traded against them for as
  /// long as that pays. That mostly brings it or one of them to zero, so the factor is no worse
  /// conditioned than the solution demands.
  void admit(Index j) {
    while (signs_[j] != 0) {
      budget_->team().poll();
      const Projection projection = project(j);
      if (projection.trade.size() > 0 && trade_reaches_zero(j, projection)) continue;
      factor_.append(projection.above, projection.remainder);
      members_.push_back(j);
      return;
    }
  }

  bool trade_reaches_zero(Index j, const Projection& projection) {
    const VectorXd& trade = projection.trade;
    double slope = set_->l1.cwiseProduct(signs_).dot(trade);
    if (projection.remainder > 0) {
      slope +=
          set_->l2.cwiseProduct(set_->coef).dot(trade) - projection.left_over.dot(set_->residual);
      return advance(-slope / (projection.remainder * projection.remainder) * trade, 1);
    }
    // The fit cannot change. If the penalty does not either, j is the one to go.
    const bool pays = signs_[j] * slope < -kDependentRemainder * set_->l1.dot(trade.cwiseAbs());
    return (pays && advance(signs_[j] * trade, kInfinity)) ||
           advance(-signs_[j] * trade, kInfinity);
  }

  /// Moves by up to `limit` times `direction`. Returns whether a coefficient stopped the move by
  /// reaching zero, in which case its column leaves.
  bool advance(const VectorXd& direction, double limit) {
    Index blocker = -1;
    for (Index j = 0; j < direction.size(); ++j) {
      if (direction[j] * signs_[j] >= 0) continue;
      const double room = std::max(0.0, -set_->coef[j] / direction[j]);
      if (room > limit) continue;
      limit = room;
      blocker = j;
    }
    if (limit == kInfinity) return false;

    VectorXd step = limit * direction;
    if (blocker >= 0) step[blocker] = -set_->coef[blocker];
    set_->move(step);
    if (blocker < 0) return false;

    signs_[blocker] = 0;
    const auto member = std::find(members_.begin(), members_.end(), blocker);
    if (member != members_.end()) {
      factor_.remove(member - members_.begin());
      members_.erase(member);
    }
    return true;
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
      const bool blocked = advance(over_set(factor_.solve(half)), 1);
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
