#include <cmath>
#include <limits>

#include "solvers/active_set.h"

namespace snapline::internal {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
// A squared remainder from the Gram matrix that is this small a part of the terms that cancelled
// would leave the coefficients under nine digits.
constexpr double kMinGramRemainder = 1e-7;
// One that is this small a part is all rounding. If it hides a real difference that matters, the
// duality gap will show that.
constexpr double kGramNoise = 1e-13;
// A remainder this small, relative to the terms that cancelled, has too few digits to build on.
constexpr double kDependentRemainder = 1e-12;

}  // namespace

ActiveSet::Projection ActiveSet::project(Index j) {
  Projection result;
  result.above = factor_.solve_transposed(set_->gram(j)(at(members_)));
  const VectorXd coef = factor_.solve(result.above);
  const double squared = set_->curvature(j) - result.above.squaredNorm();
  const double terms = 1 + coef.squaredNorm();
  if (squared > kMinGramRemainder * terms) {
    result.remainder = std::sqrt(squared);
    return result;
  }

  VectorXd& trade = result.trade = -over_set(coef);
  trade[j] = 1;
  const VectorXd& l2 = set_->penalty.l2;
  Regression& regression = set_->regression();
  if (!regression.has_rows() && squared <= kGramNoise * terms && l2[j] == 0) return result;

  // Gram-Schmidt on the columns themselves, repeated while that still removes anything.
  const RowRegression& rows = regression.rows(team());
  VectorXd& left_over = result.left_over = rows.times(trade, team());
  for (double before = kNoLimit;; before = result.remainder) {
    const VectorXd overlap = rows.transpose_times(left_over, team()) + l2.cwiseProduct(trade);
    const VectorXd part = factor_.solve_transposed(overlap(at(members_)));
    const VectorXd correction = over_set(factor_.solve(part));
    result.above += part;
    trade -= correction;
    left_over -= rows.times(correction, team());
    result.remainder = std::sqrt(left_over.squaredNorm() + l2.dot(trade.cwiseAbs2()));
    if (result.remainder <= kDependentRemainder * trade.norm()) result.remainder = 0;
    const bool shrinking = result.remainder > 0 && result.remainder < before / 2;
    if (!shrinking || part.norm() <= result.remainder / 8) return result;
  }
}

/// Makes j a member. If it nearly depends on the members, it is first traded against them for as
/// long as that pays. That mostly brings it or one of them to zero, so the factor is no worse
/// conditioned than the solution demands.
void ActiveSet::admit(Index j) {
  while (signs_[j] != 0) {
    team().poll();
    const Projection projection = project(j);
    if (projection.trade.size() > 0) {
      if (trade_reaches_zero(j, projection)) continue;
      set_->make_precise();
    }
    factor_.append(projection.above, projection.remainder);
    members_.push_back(j);
    return;
  }
}

bool ActiveSet::trade_reaches_zero(Index j, const Projection& projection) {
  const VectorXd& trade = projection.trade;
  const Penalty& penalty = set_->penalty;
  double slope = penalty.l1.cwiseProduct(signs_).dot(trade);
  if (projection.remainder > 0) {
    slope +=
        penalty.l2.cwiseProduct(set_->coef).dot(trade) - projection.left_over.dot(set_->residual());
    return advance(-slope / (projection.remainder * projection.remainder) * trade, 1, true);
  }
  // The fit cannot change. If the penalty does not either, j is the one to go.
  const bool pays = signs_[j] * slope < -kDependentRemainder * penalty.l1.dot(trade.cwiseAbs());
  return (pays && advance(signs_[j] * trade, kNoLimit, true)) ||
         advance(-signs_[j] * trade, kNoLimit, true);
}

}  // namespace snapline::internal
