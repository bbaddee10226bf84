// Given a residual r, the best coefficients b(r) are those at which the penalty's slope is Z'r, and
// the solution is the r with r = target - Z b(r). That equation is the gradient of a convex
// function of r, so Newton's method with a line search reaches it; exactly, for the elastic net,
// whose function is piecewise quadratic.
//
// A penalty with little curvature would make b(r) too steep. A proximal term, centred on the last
// solution, raises the curvature to a floor, which falls from one round to the next.
#include "solvers/dual_newton.h"

#include <limits>
#include <optional>

#include "data/reduce.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

constexpr double kColdFloor = 1e-3;
constexpr double kWarmFloor = 1e-6;
constexpr double kLastFloor = 1e-10;
constexpr double kFloorRatio = 10;
// Columns that tie to within rounding can keep a round from ever settling on one piece.
constexpr int kMaxRoundSteps = 200;
constexpr double kSlowProgress = 0.9;
constexpr int kBisections = 40;
constexpr double kSameWeight = 1e-13;

class ProximalElasticNet : public ProximalPenalty {
 public:
  explicit ProximalElasticNet(const Penalty& penalty) : penalty_(&penalty) {}

  VectorXd raise_to(double floor) override {
    compliance_ = penalty_->l2.cwiseMax(floor).cwiseInverse();
    return (floor - penalty_->l2.array()).max(0.0);
  }
  VectorXd coef_at(VectorXd pull) override {
    for (Index j = 0; j < pull.size(); ++j) pull[j] = penalty_->shrink(j, pull[j]) * compliance_[j];
    return pull;
  }
  VectorXd compliance(const VectorXd& coef) override {
    return (coef.array() != 0).select(compliance_, 0);
  }
  bool is_linear(const VectorXd& from, const VectorXd& to, const VectorXd& /*change*/,
                 double /*size*/) override {
    return from.cwiseSign() == to.cwiseSign();
  }

 private:
  const Penalty* penalty_;
  VectorXd compliance_;
};

}  // namespace

/// One proximal round.
class DualNewton::Round {
 public:
  Round(DualNewton& solver, ProximalPenalty& penalty, VectorXd& coef, VectorXd& residual,
        const VectorXd& added)
      : solver_(&solver),
        penalty_(&penalty),
        coef_(&coef),
        residual_(&residual),
        pull_(added.cwiseProduct(coef)) {}

  /// Returns false if it could not finish.
  bool solve(Budget& budget) {
    const RowRegression& rows = *solver_->rows_;
    Team& team = budget.team();
    pull_ += rows.transpose_times(*residual_, team);
    double last_size = std::numeric_limits<double>::infinity();
    std::optional<Triangle> hessian;
    for (int count = 0;; ++count) {
      *coef_ = penalty_->coef_at(pull_);
      VectorXd step = rows.target() - *residual_ - rows.times(*coef_, team);
      const double size = step.norm();
      if (size <= gradient_rounding(1) || size > last_size / 2 || count == kMaxRoundSteps) {
        return true;
      }
      if (!budget.spend()) return false;

      if (std::isinf(last_size)) hessian = factor_hessian(team);
      if (!hessian) return false;
      step = hessian->solve(hessian->solve_transposed(step));
      const VectorXd change = rows.transpose_times(step, team);

      const bool same_piece =
          penalty_->is_linear(*coef_, penalty_->coef_at(pull_ + change), change, size);
      const double length = same_piece ? 1 : line_search(step, change);
      if (length == 0) return true;
      *residual_ += length * step;
      pull_ += length * change;
      last_size = same_piece ? size : std::numeric_limits<double>::infinity();
    }
  }

 private:
  /// I + Z diag(compliance) Z'.
  [[nodiscard]] std::optional<Triangle> factor_hessian(Team& team) const {
    MatrixXd hessian = solver_->row_gram(penalty_->compliance(*coef_), team);
    hessian.diagonal().array() += 1;
    return Triangle::of_gram(std::move(hessian), team);
  }

  /// The length, up to 1, at which the slope along `step` turns positive.
  [[nodiscard]] double line_search(const VectorXd& step, const VectorXd& change) const {
    const double start = (*residual_ - solver_->rows_->target()).dot(step);
    const auto descends = [&](double length) {
      return start + length * step.squaredNorm() +
                 penalty_->coef_at(pull_ + length * change).dot(change) <
             0;
    };
    if (descends(1)) return 1;
    double low = 0;
    double high = 1;
    for (int count = 0; count < kBisections && high - low > low / 64; ++count) {
      const double middle = (low + high) / 2;
      (descends(middle) ? low : high) = middle;
    }
    return low;
  }

  DualNewton* solver_;
  ProximalPenalty* penalty_;
  VectorXd* coef_;
  VectorXd* residual_;
  /// Z' residual, and the pull towards the centre.
  VectorXd pull_;
};

void DualNewton::rearrange(const Indices& kept, Index added, Team& team) {
  if (weights_.size() == 0) return;
  VectorXd leaving = -weights_;
  leaving(at(kept)).setZero();
  add_to_gram(leaving, team);
  rearrange_rows(weights_, kept, added);
}

void DualNewton::add_to_gram(const VectorXd& weights, Team& team) {
  constexpr Index kTogether = 768;
  for (const double sign : {1.0, -1.0}) {
    const Indices slots = support_of((sign * weights).cwiseMax(0));
    const Range all{0, size_of(slots)};
    for (Index k = 0; k < all.pieces(kTogether); ++k) {
      const Range part = all.piece(k, kTogether);
      const Indices some = slice_of(slots, part);
      MatrixXd columns = rows_->columns(some, team);
      for (Index j = 0; j < part.size; ++j) columns.col(j) *= std::sqrt(sign * weights[some[j]]);
      gram_ += sign * reduce(columns.transpose(), Form::kGram, team);
    }
  }
}

MatrixXd DualNewton::row_gram(const VectorXd& weights, Team& team) {
  VectorXd change;
  double ratio = 1;
  if (weights_.size() > 0) {
    Index typical = 0;
    const double shared = weights.cwiseMin(weights_).maxCoeff(&typical);
    if (shared > 0) ratio = weights[typical] / weights_[typical];
    change = weights - ratio * weights_;
    change = (change.array().abs() > kSameWeight * weights.array()).select(change, 0);
  }
  if (change.size() > 0 && 2 * (change.array() != 0).count() < (weights.array() != 0).count()) {
    gram_ *= ratio;
    add_to_gram(change, team);
  } else {
    gram_.setZero(rows_->target().size(), rows_->target().size());
    add_to_gram(weights, team);
  }
  weights_ = weights;
  return gram_;
}

void DualNewton::solve(const Penalty& penalty, double ratio, VectorXd& coef, Budget& budget) {
  ProximalElasticNet proximal(penalty);
  solve(proximal, ratio, coef, budget);
}

void DualNewton::solve(ProximalPenalty& penalty, double ratio, VectorXd& coef, Budget& budget) {
  VectorXd residual = rows_->target() - rows_->times(coef, budget.team());
  // A residual that shrinks with the penalty stands for the same coefficients.
  if (ratio > 0) residual /= ratio;
  double last_bias = std::numeric_limits<double>::infinity();
  for (double floor = ratio > 0 ? kWarmFloor : kColdFloor;;
       floor = std::max(floor / kFloorRatio, kLastFloor)) {
    const VectorXd centre = coef;
    const VectorXd added = penalty.raise_to(floor);
    if (!Round(*this, penalty, coef, residual, added).solve(budget)) break;
    // What the proximal term adds to the optimality conditions.
    const double bias = added.cwiseProduct(coef - centre).cwiseAbs().maxCoeff();
    if (bias <= gradient_rounding(residual.norm())) break;
    if ((floor == kLastFloor && bias > kSlowProgress * last_bias) || !budget.spend()) break;
    last_bias = bias;
  }
}

}  // namespace snapline::internal
