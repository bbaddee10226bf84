// Given a residual r, the best coefficients are b(r) = soft_threshold(Z'r, l1) / l2, and the
// solution is the r with r = target - Z b(r). That equation is the gradient of a convex, piecewise
// quadratic function of r, so Newton's method with a line search ends at it exactly.
//
// A tiny l2 would make the pieces too steep. A proximal term, centred on the last solution, raises
// each l2 to a floor, which falls from one round to the next.
#include "solvers/dual_newton.h"

#include <limits>
#include <optional>

#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

constexpr double kFirstFloor = 1e-3;
constexpr double kLastFloor = 1e-10;
constexpr double kFloorRatio = 10;
// Columns that tie to within rounding can keep a round from ever settling on one piece.
constexpr int kMaxRoundSteps = 200;
constexpr double kSlowProgress = 0.9;
constexpr int kBisections = 40;

/// One proximal round.
class Round {
 public:
  Round(const SparseProblem& problem, Iterate& point, const VectorXd& correlation, double floor)
      : problem_(&problem),
        point_(&point),
        curvature_(problem.l2.cwiseMax(floor)),
        pull_(correlation + (curvature_ - problem.l2).cwiseProduct(point.coef)) {}

  /// Returns false if it could not finish. Keeps `correlation` equal to Z' residual.
  bool solve(VectorXd& correlation, Budget& budget) {
    const Design& design = *problem_->design;
    VectorXd& residual = point_->residual;
    double last_size = std::numeric_limits<double>::infinity();
    for (int count = 0;; ++count) {
      point_->coef = coef_at(pull_);
      VectorXd step = problem_->target - residual - design.times(point_->coef, budget.team());
      const double size = step.norm();
      if (size <= gradient_rounding(1) || size > last_size / 2 || count == kMaxRoundSteps)
        return true;
      if (!budget.spend()) return false;

      const std::optional<Triangle> hessian = factor_hessian(budget.team());
      if (!hessian) return false;
      auto head = step.head(design.rows());
      head = hessian->solve(hessian->solve_transposed(head));
      VectorXd change = design.transpose_times(step, budget.team());

      const bool same_piece = coef_at(pull_ + change).cwiseSign() == point_->coef.cwiseSign();
      const double length = same_piece ? 1 : line_search(step, change);
      if (length == 0) return true;
      change *= length;
      residual += length * step;
      correlation += change;
      pull_ += change;
      last_size = same_piece ? size : std::numeric_limits<double>::infinity();
    }
  }

 private:
  [[nodiscard]] VectorXd coef_at(VectorXd pull) const {
    for (Index j = 0; j < pull.size(); ++j) {
      pull[j] = soft_threshold(pull[j], problem_->l1[j]) / curvature_[j];
    }
    return pull;
  }

  /// I + Z diag(1 / curvature) Z' over the support.
  [[nodiscard]] std::optional<Triangle> factor_hessian(Team& team) const {
    const Design& design = *problem_->design;
    const Design weighted =
        design.with_factors(design.factors().cwiseQuotient(curvature_.cwiseSqrt()));
    MatrixXd hessian = weighted.row_gram(support_of(point_->coef), team);
    hessian.diagonal().array() += 1;
    return Triangle::of_gram(std::move(hessian), team);
  }

  /// The length, up to 1, at which the slope along `step` turns positive.
  [[nodiscard]] double line_search(const VectorXd& step, const VectorXd& change) const {
    const double start = (point_->residual - problem_->target).dot(step);
    const auto descends = [&](double length) {
      return start + length * step.squaredNorm() + coef_at(pull_ + length * change).dot(change) < 0;
    };
    if (descends(1)) return 1;
    double low = 0;
    double high = 1;
    for (int count = 0; count < kBisections && high - low > low / 1024; ++count) {
      const double middle = (low + high) / 2;
      (descends(middle) ? low : high) = middle;
    }
    return low;
  }

  const SparseProblem* problem_;
  Iterate* point_;
  VectorXd curvature_;
  /// What is thresholded: Z' residual, and the pull towards the centre.
  VectorXd pull_;
};

}  // namespace

void solve_by_dual_newton(const SparseProblem& problem, Iterate& point, Budget& budget) {
  VectorXd correlation = problem.design->transpose_times(point.residual, budget.team());
  double last_bias = std::numeric_limits<double>::infinity();
  for (double floor = kFirstFloor;; floor = std::max(floor / kFloorRatio, kLastFloor)) {
    const VectorXd centre = point.coef;
    if (!Round(problem, point, correlation, floor).solve(correlation, budget)) break;
    // What the proximal term adds to the optimality conditions.
    const double bias =
        ((floor - problem.l2.array()).max(0.0) * (point.coef - centre).array()).abs().maxCoeff();
    if (bias <= gradient_rounding(point.residual.norm())) break;
    if ((floor == kLastFloor && bias > kSlowProgress * last_bias) || !budget.spend()) break;
    last_bias = bias;
  }
  point.residual = problem.target - problem.design->times(point.coef, budget.team());
}

}  // namespace snapline::internal
