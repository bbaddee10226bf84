#include "solvers/gradient_descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "kernels/multiply.h"

namespace snapline::internal {
namespace {

/// The objective on columns of unit norm.
class DescentObjective {
 public:
  struct Point {
    VectorXd coef;
    VectorXd gradient;
    double rss = 0;
    double loss = 0;
    /// The rounding error of the loss.
    double slack = 0;
  };

  DescentObjective(MatrixXd columns, VectorXd target, double remainder, VectorXd noise)
      : columns_(std::move(columns)),
        target_(std::move(target)),
        remainder_(remainder),
        noise_(std::move(noise)) {}

  [[nodiscard]] double size() const { return std::sqrt(target_.squaredNorm() + remainder_); }

  [[nodiscard]] Point at(VectorXd coef, Team& team) const {
    VectorXd misfit = -target_;
    Point point{std::move(coef), VectorXd::Zero(columns_.cols())};
    if (misfit.size() > 0) {
      add_product(columns_, point.coef, misfit, team);
      add_product(columns_.transpose(), misfit, point.gradient, team);
    }
    point.loss = point.rss = remainder_ + misfit.squaredNorm();
    point.slack = 16 * kEpsilon * (point.rss + misfit.norm() * (size() + point.coef.lpNorm<1>()));
    if (noise_.size() == 0 || point.rss == 0) return point;
    const double denominator = noise_.cwiseProduct(point.coef).squaredNorm();
    point.loss /= denominator;
    point.slack /= denominator;
    point.gradient -= point.loss * noise_.cwiseProduct(noise_.cwiseProduct(point.coef));
    return point;
  }

 private:
  MatrixXd columns_;
  VectorXd target_;
  double remainder_;
  VectorXd noise_;
};

[[noreturn]] void refuse_step(double step_size, Index iteration) {
  throw NoSolution(
      NoSolution::Cause::kDiverged,
      text("Gradient descent diverges with step_size=", step_size, ": the loss rose at step ",
           iteration, ". Use a smaller step size, or leave it out for an automatic one."));
}

}  // namespace

// An automatic step is Barzilai and Borwein's, halved until the loss falls. Near the minimum the
// loss changes by less than its rounding, and the gradients at both ends of the step tell instead.
Descent descend(const MatrixXd& factor, const VectorXd& target, double remainder,
                const VectorXd& noise_scale, const VectorXd& start, const DescentRule& rule,
                Team& team) {
  constexpr int kMaxStepHalvings = 100;
  const VectorXd norms = factor.colwise().norm();
  const VectorXd factors = reciprocals(norms);
  const DescentObjective objective(factor * factors.asDiagonal(), target, remainder,
                                   noise_scale.cwiseProduct(factors.head(noise_scale.size())));
  DescentObjective::Point here = objective.at(start.cwiseProduct(norms), team);
  Descent result{{}, 0, {here.loss}};
  double step = rule.step_size.value_or(1);
  int halvings = 0;
  while (!(result.converged = here.gradient.norm() <= rule.tol * objective.size()) &&
         size_of(result.losses) <= rule.max_iter && halvings < kMaxStepHalvings) {
    team.poll();
    DescentObjective::Point next = objective.at(here.coef - step * here.gradient, team);
    const double rise = next.loss - result.losses.back();
    const bool is_level = std::abs(rise) <= here.slack + next.slack && std::isfinite(rise);
    const bool falls = is_level
                           ? rule.step_size || here.gradient.dot(here.gradient + next.gradient) > 0
                           : rise < 0;
    if (!falls) {
      if (rule.step_size) refuse_step(step, size_of(result.losses));
      step /= 2;
      ++halvings;
      continue;
    }
    const VectorXd change = here.gradient - next.gradient;
    const double curved = here.gradient.dot(change);
    if (!rule.step_size) step *= curved > 0 ? curved / change.squaredNorm() : 2;
    halvings = 0;
    here = std::move(next);
    result.losses.push_back(std::min(here.loss, result.losses.back()));
  }
  result.coef = here.coef.cwiseProduct(factors);
  result.rss = here.rss;
  return result;
}

}  // namespace snapline::internal
