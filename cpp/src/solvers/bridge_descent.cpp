#include "solvers/bridge_descent.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/reduce.h"
#include "data/sparse.h"
#include "solvers/coordinate_descent.h"
#include "solvers/dual_newton.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

constexpr int kSweepsPerStep = 4;
// Near q = 1, steps overshoot zero and the descent crawls. The dual then takes over.
constexpr Index kPrimalRounds = 25;
constexpr Index kEndlessRounds = std::numeric_limits<Index>::max();
// Newton's method converges quadratically, so a step this short leaves only rounding errors.
constexpr double kLastNewtonStep = 1e-7;
constexpr int kMaxBridgeHalvings = 40;
// A coefficient with more curvature than this is as good as fixed.
constexpr double kRigid = 1e100;
constexpr double kMaxStepError = 1e-3;
// Columns with a smaller singular value are dependent, and get at least that curvature, so that
// rounding errors do not move them along their null space.
constexpr double kDependent = 1e-13;
constexpr double kNullCurvature = 1e-10;
constexpr double kResolvedCurvature = 1e-6;
constexpr Index kLeastNewcomers = 10;

double coef_rounding(const VectorXd& coef) { return gradient_rounding(1 + coef.lpNorm<1>()); }

/// Of the Gram matrix of some slots plus a diagonal, unless that would be inaccurate.
std::optional<Triangle> factor_by_cholesky(const WorkingSet& set, const Indices& slots,
                                           const VectorXd& diagonal, Team& team) {
  MatrixXd hessian(diagonal.size(), diagonal.size());
  for (Index k = 0; k < hessian.cols(); ++k) hessian.col(k) = set.gram(slots[k])(at(slots));
  hessian.diagonal() += diagonal;
  if (!(hessian.diagonal().minCoeff() > 0)) return std::nullopt;
  std::optional<Triangle> factor = Triangle::of_gram(std::move(hessian), team);
  if (factor && !(factor->gram_error(kEpsilon) <= kMaxStepError)) factor.reset();
  return factor;
}

/// The same from the columns, for a diagonal that is not negative, which it may raise.
Triangle factor_by_qr(WorkingSet& set, const Indices& slots, VectorXd& diagonal, bool& is_dependent,
                      Team& team) {
  set.make_precise();
  const Index size = diagonal.size();
  const Triangle plain(
      reduce(set.regression().rows(team).columns(slots, team), Form::kFactor, team));
  if (plain.smallest() < kDependent) {
    is_dependent = true;
    diagonal = diagonal.cwiseMax(kNullCurvature);
  }
  MatrixXd stack(2 * size, size);
  stack << plain.upper(), MatrixXd(diagonal.cwiseSqrt().asDiagonal());
  return Triangle(reduce(stack, Form::kFactor, team));
}

/// A power penalty as the dual solver takes it.
class ProximalPower : public ProximalPenalty {
 public:
  ProximalPower(const PowerPenalty& penalty, Index size, Team& team)
      : penalty_(&penalty), scaled_(penalty), last_(VectorXd::Zero(size)), team_(&team) {}

  VectorXd raise_to(double floor) override {
    floor_ = floor;
    scaled_ = penalty_->scaled(-std::log(floor));
    return VectorXd::Constant(last_.size(), floor);
  }

  VectorXd coef_at(VectorXd pull) override {
    for_each([&](Index j) { last_[j] = scaled_.shrink(j, pull[j] / floor_, last_[j]); });
    return last_;
  }

  VectorXd compliance(const VectorXd& coef) override {
    compliance_.resize(coef.size());
    for_each([&](Index j) {
      compliance_[j] = coef[j] == 0 ? 0 : 1 / (floor_ + penalty_->curvature(j, coef[j]));
    });
    return compliance_;
  }

  bool is_linear(const VectorXd& from, const VectorXd& to, const VectorXd& change,
                 double size) override {
    constexpr double kSlightBend = 0.02;
    return (to - from - compliance_.cwiseProduct(change)).norm() <= kSlightBend * size;
  }

 private:
  template <typename Body>
  void for_each(const Body& body) {
    constexpr Index kTogether = 1024;
    constexpr double kPowerWork = 1000;
    const Range all{0, last_.size()};
    team_->parallel_for(all.pieces(kTogether), kPowerWork * static_cast<double>(all.size),
                        [&](Index task) {
                          const Range some = all.piece(task, kTogether);
                          for (Index j = some.first; j < some.end(); ++j) body(j);
                        });
  }

  const PowerPenalty* penalty_;
  PowerPenalty scaled_;
  double floor_ = 1;
  VectorXd last_;
  VectorXd compliance_;
  Team* team_;
};

}  // namespace

BridgeDescent::BridgeDescent(Regression& regression, const PowerPenalty& penalty, double tol,
                             Budget& budget)
    : regression_(&regression),
      penalty_(&penalty),
      tol_(tol),
      budget_(&budget),
      capacity_(regression.sparse() != nullptr ? std::min(regression.cols(), kMaxSparseMoments)
                                               : regression.gram_capacity()),
      is_dependent_(regression.max_rank() < regression.cols()) {}

void BridgeDescent::choose(const Indices& columns) {
  const Indices before = regression_->chosen();
  std::vector<bool> is_chosen(coef_.size());
  for (const Index j : before) is_chosen[j] = true;
  Indices added;
  std::copy_if(columns.begin(), columns.end(), std::back_inserter(added),
               [&](Index j) { return !is_chosen[j]; });
  const bool has_room = size_of(before) + size_of(added) <= capacity_;
  const Indices kept = all_indices(has_room ? size_of(before) : 0);
  regression_->rearrange(kept, has_room ? added : columns, budget_->team());
  if (set_) {
    set_->rearrange(kept);
  } else {
    set_ = std::make_unique<WorkingSet>(*regression_, capacity_, budget_->team());
  }
  const VectorXd zeros = VectorXd::Zero(set_->size());
  set_->restart(coef_(at(regression_->chosen())), {zeros, zeros});
}

double BridgeDescent::newton_step() {
  WorkingSet& set = *set_;
  Team& team = budget_->team();
  const auto each = [&](const Indices& slots, auto derivative) {
    return VectorXd(VectorXd::NullaryExpr(size_of(slots), [&](Index k) {
      return (penalty_->*derivative)(regression_->chosen()[slots[k]], set.coef[slots[k]]);
    }));
  };
  const Indices support = support_of(set.coef);
  const VectorXd all_curvatures = each(support, &PowerPenalty::curvature);
  const Indices movable =
      support_of((all_curvatures.array().abs() < kRigid).cast<double>().matrix());
  if (movable.empty()) return 0;
  Indices slots = movable;
  for (Index& slot : slots) slot = support[slot];

  // Where a concave penalty outweighs the loss, its tangent, which lies above it, stands in.
  VectorXd diagonal = all_curvatures(at(movable));
  std::optional<Triangle> factor = factor_by_cholesky(set, slots, diagonal, team);
  if (!factor && !penalty_->is_convex())
    factor = factor_by_cholesky(set, slots, diagonal.setZero(), team);
  if (!factor) factor = factor_by_qr(set, slots, diagonal, is_dependent_, team);

  const VectorXd coef = set.coef(at(slots));
  const VectorXd gradient = set.gradient(at(slots));
  const VectorXd half = factor->solve_transposed(gradient - each(slots, &PowerPenalty::slope));
  const VectorXd direction = factor->solve(half);
  const double fit_squares =
      std::max(half.squaredNorm() - diagonal.dot(direction.cwiseAbs2()), 0.0);

  const Eigen::ArrayXd to_zero = -coef.array() / direction.array();
  double length =
      penalty_->is_convex() ? 1 : (to_zero > 0).select(to_zero, 1.0).min(1.0).minCoeff();
  for (int count = 0; count < kMaxBridgeHalvings; ++count, length /= 2) {
    const VectorXd step = (to_zero == length).select(-coef, length * direction);
    double change = length * length * fit_squares / 2 - gradient.dot(step);
    for (Index k = 0; k < step.size(); ++k)
      change += penalty_->rise(regression_->chosen()[slots[k]], coef[k], step[k]);
    if (!(change < 0)) continue;
    VectorXd whole = VectorXd::Zero(set.size());
    whole(at(slots)) = step;
    set.move(whole);
    return length * half.norm();
  }
  return 0;
}

double BridgeDescent::newton_steps() {
  const auto used = [&] { return (set_->coef.array() != 0).count(); };
  for (;;) {
    const Index before = used();
    const double step = newton_step();
    if (used() == before || !budget_->spend()) return step;
  }
}

bool BridgeDescent::settle(Index max_rounds) {
  const Indices& chosen = regression_->chosen();
  double last_step = std::numeric_limits<double>::infinity();
  bool is_settled = false;
  for (Index round = 0; round < max_rounds && !budget_->is_spent(); ++round) {
    const double rounding = coef_rounding(set_->coef);
    CoordinateDescent descent(*set_);
    double change = std::numeric_limits<double>::infinity();
    // The check that follows finds each coefficient stirred by those after it, so this aims lower.
    const double goal = (tol_ + rounding) / 4;
    for (int sweep = 0; sweep < kSweepsPerStep && change > goal && budget_->spend(); ++sweep) {
      change = 0;
      descent.sweep([&](Index slot, double pull, double coef) {
        const double best = penalty_->shrink(chosen[slot], pull, coef);
        change = std::max(change, std::abs(best - coef));
        return best;
      });
    }
    // A step would round away a coefficient that has shrunk by more than 16 digits.
    const VectorXd swept = descent.coef();
    set_->move(descent.step());
    set_->coef = swept;
    is_settled = change <= goal && last_step <= std::max(kLastNewtonStep, goal);
    if (is_settled || !budget_->spend()) break;
    last_step = newton_steps();
  }
  coef_(at(chosen)) = set_->coef;
  return is_settled;
}

void BridgeDescent::solve_convex() {
  const Indices all = all_indices(coef_.size());
  Team& team = budget_->team();
  if (size_of(all) <= capacity_) {
    choose(all);
    if (settle(kPrimalRounds)) return;
  } else {
    set_.reset();
    regression_->rearrange({}, all, team);
  }
  if (budget_->is_spent()) return;
  ProximalPower proximal(*penalty_, coef_.size(), team);
  DualNewton(regression_->rows(team)).solve(proximal, 0, coef_, *budget_);
  // Near q = 1 the dual ends a few digits short, but most coefficients are then all but zero.
  const Indices sizeable =
      size_of(all) <= capacity_
          ? all
          : support_of((coef_.array().abs() > kEpsilon).cast<double>().matrix());
  if (sizeable.empty() || size_of(sizeable) > capacity_) return;
  choose(sizeable);
  settle(kEndlessRounds);
}

// Solving with the slight terms raised, in proportion as far as possible, decides the shares. The
// true penalty is then too weak to change them.
void BridgeDescent::share_among_dependent() {
  const double typical = coef_.stableNorm() / std::sqrt(static_cast<double>(coef_.size()));
  if (!is_dependent_ || typical == 0) return;
  const double low = std::log(kNullCurvature);
  const double high = std::log(kResolvedCurvature);
  const Eigen::ArrayXd own = penalty_->log_curvatures(typical);
  const auto is_slight = own < high && own.isFinite();
  if (!(is_slight && own < low).any()) return;

  const double lift =
      high - is_slight.select(own, std::numeric_limits<double>::lowest()).maxCoeff();
  const PowerPenalty raised = penalty_->scaled(is_slight.select((low - own).max(lift), 0));
  const PowerPenalty* given = std::exchange(penalty_, &raised);
  solve_convex();
  penalty_ = given;
  solve_convex();
}

Indices BridgeDescent::assess() {
  VectorXd gradient(coef_.size());
  VectorXd rss;
  regression_->evaluate(coef_(at(regression_->chosen())), gradient, rss, budget_->team());
  const double rounding = coef_rounding(coef_);
  const Indices support = support_of(coef_);
  point_ = {support, coef_(at(support)), rss[0] / 2, 0, budget_->spent()};

  std::vector<std::pair<double, Index>> ranked;
  for (Index j = 0; j < coef_.size(); ++j) {
    const double best = penalty_->shrink(j, gradient[j] + coef_[j], coef_[j]);
    const double gap = std::abs(best - coef_[j]) - rounding;
    point_.gap = std::max(point_.gap, gap);
    if (gap > tol_ && coef_[j] == 0)
      ranked.emplace_back(best * (best / 2 - gradient[j]) + penalty_->value(j, best), j);
  }
  std::sort(ranked.begin(), ranked.end());
  Indices newcomers;
  for (const auto& [change, j] : ranked) newcomers.push_back(j);
  return newcomers;
}

std::optional<PathPoint> BridgeDescent::solve(VectorXd start) {
  coef_ = std::move(start);
  if (penalty_->is_convex()) {
    solve_convex();
    share_among_dependent();
    assess();
    return std::move(point_);
  }
  for (Indices newcomers;;) {
    Indices wanted = support_of(coef_);
    const Index room = capacity_ - size_of(wanted);
    if (room < (newcomers.empty() ? 0 : 1)) return std::nullopt;
    newcomers.resize(std::min({size_of(newcomers), room, kLeastNewcomers + size_of(wanted)}));
    wanted.insert(wanted.end(), newcomers.begin(), newcomers.end());
    choose(wanted);
    if (set_->size() > 0) settle(kEndlessRounds);
    newcomers = assess();
    if (point_.gap <= tol_ || !budget_->spend()) return std::move(point_);
  }
}

}  // namespace snapline::internal
