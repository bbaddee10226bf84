// Minimises J(x) = |Ax - b|^2 / |x|^2 by Dinkelbach's alternation: with x fixed, t = J(x); with t
// fixed, x minimises |Ax - b|^2 - t |x|^2, which is convex while t < sigma_min(A)^2. In the basis
// of A's singular vectors, each of the two steps takes one pass over p numbers.
#include <algorithm>
#include <cmath>

#include "kernels/block.h"
#include "solvers/errors_in_variables.h"

namespace snapline::internal {
namespace {

/// The problem in that basis. Its unknown is the margin 1 - t / sigma_min^2, which keeps its digits
/// as t nears the limit.
struct Secular {
  /// sigma_min^2 / sigma_i^2, and b's coordinates.
  Eigen::ArrayXd ratios;
  Eigen::ArrayXd coordinates;
  double remainder = 0;

  /// The coordinates of Ax for the best x at this margin.
  [[nodiscard]] Eigen::ArrayXd fitted(double margin) const {
    return (coordinates != 0).select(coordinates / (1 - ratios + margin * ratios), 0);
  }

  /// The minimum of |Ax - b|^2 - t |x|^2. It rises with the margin, and is zero at the solution.
  [[nodiscard]] double surplus(double margin) const {
    return remainder * remainder - (1 - margin) * (ratios * coordinates * fitted(margin)).sum();
  }

  /// The margin of t = J(x), for the best x at this margin.
  [[nodiscard]] double alternate(double margin) const {
    return margin - surplus(margin) / (ratios * fitted(margin).square()).sum();
  }
};

/// From a margin below the solution's, every step stays below it and comes nearer.
double iterate(const Secular& secular, double margin, double tol, Index max_iter,
               CorrectedFit& fit) {
  double ceiling = 1;
  fit.converged = false;
  while (!fit.converged && fit.iterations < max_iter) {
    ++fit.iterations;
    double next = std::clamp(secular.alternate(margin), margin, ceiling);
    fit.converged = next - margin <= tol * next;
    // Close to the limit a step can do no more than double the margin, so bisect its logarithm too.
    if (next > 1.5 * margin) {
      const double middle = std::sqrt(next * ceiling);
      (secular.surplus(middle) <= 0 ? next : ceiling) = middle;
    }
    margin = next;
  }
  return margin;
}

}  // namespace

CorrectedFit solve_dls(const FactoredRegression& problem, double tol, Index max_iter, Team& team) {
  const Triangle& predictors = problem.predictors;
  CorrectedFit fit;
  fit.coef = predictors.solve(problem.projection);
  if (problem.remainder == 0) return fit;

  const Spectrum spectrum = problem.spectrum_of(predictors.inverse(team), false, team);
  const Cluster cluster(spectrum.values, problem.error);
  Secular secular{spectrum.values.array().square(), spectrum.right.transpose() * problem.projection,
                  problem.remainder};
  secular.ratios.head(cluster.size) = 1;

  // A solution is certain if b has a part along the weakest directions of A. If it has none, J
  // tends to sigma_min^2 along them, and the other directions must do better than that.
  const double weak = secular.coordinates.head(cluster.size).matrix().norm();
  // What the relative error of the weakest singular value is multiplied by to give that of this
  // part: b's own noise, and the other coordinates, which leak less the stronger they are.
  const double own =
      predictors.smallest() * std::hypot(problem.projection.norm(), problem.remainder);
  const double leak = (secular.coordinates * spectrum.values.array()).matrix().norm();
  const double reach = own + (problem.remainder + leak) / cluster.gap;
  const double weak_sensitivity = reach / weak;
  double margin = std::pow(weak / std::hypot(weak, problem.remainder), 2);
  if (weak_sensitivity * problem.error >= 1) {
    Secular without = secular;
    without.coordinates.head(cluster.size) = 0;
    const double surplus = without.surplus(0);
    const double unclear = problem.error * problem.remainder * reach;
    if (surplus >= -unclear && problem.remainder > problem.error * own) {
      fit.failure =
          surplus > unclear ? NoSolution::Cause::kDoesNotExist : NoSolution::Cause::kNotUnique;
      return fit;
    }
  }

  margin = iterate(secular, margin, tol, max_iter, fit);
  const VectorXd excess = (1 - margin) * secular.ratios * secular.fitted(margin);
  fit.coef += predictors.solve(spectrum.right * excess);
  fit.rss = problem.remainder * problem.remainder + excess.squaredNorm();
  fit.sensitivity = std::min(1 / margin, weak_sensitivity);
  return fit;
}

// From elsewhere, a descent can run off to infinity. Below the alternation's start, J is less than
// its limit in every direction, and has no other stationary point.
CorrectedFit descend_to_dls(const FactoredRegression& problem, const DescentRule& rule,
                            Team& team) {
  CorrectedFit fit = solve_dls(problem, 0, 0, team);
  if (fit.failure) return fit;
  const auto noise = problem.noise_scale.head(fit.coef.size());
  const Descent descent =
      descend(problem.predictors.upper(), problem.projection, problem.remainder * problem.remainder,
              noise / noise.maxCoeff(), fit.coef, rule, team);
  fit.coef = descent.coef;
  fit.rss = descent.rss;
  fit.converged = descent.converged;
  fit.iterations = size_of(descent.losses) - 1;
  fit.losses = VectorXd::Map(descent.losses.data(), fit.iterations + 1);
  if (descent.losses.back() > 0) fit.losses /= descent.losses.back();
  return fit;
}

}  // namespace snapline::internal
