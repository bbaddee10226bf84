// The solution is the right singular vector v of [A b] for its smallest singular value, scaled to
// end in -1. With u the matching left vector of the factor F, v is F^-1 u: a back substitution,
// which keeps each entry accurate in its own units.
#include <cmath>

#include "solvers/errors_in_variables.h"

namespace snapline::internal {

CorrectedFit solve_tls(const FactoredRegression& problem, Team& team) {
  const Triangle& predictors = problem.predictors;
  const Index p = predictors.size();
  CorrectedFit fit;
  fit.coef = predictors.solve(problem.projection);
  if (problem.remainder == 0) return fit;

  // rho F^-1, which stays finite as the fit becomes exact.
  MatrixXd inverse = MatrixXd::Identity(p + 1, p + 1);
  inverse.topLeftCorner(p, p) = problem.remainder * predictors.inverse(team);
  inverse.col(p).head(p) = -fit.coef;
  const Spectrum spectrum = problem.spectrum_of(std::move(inverse), true, team);

  const Cluster cluster(spectrum.values, problem.error);
  const double share_of_b = spectrum.right.row(p).head(cluster.size).norm();
  fit.sensitivity = 1 / (cluster.gap * share_of_b);
  if (fit.sensitivity * problem.error >= 1) {
    fit.failure = NoSolution::Cause::kDoesNotExist;
  } else if (cluster.size > 1) {
    fit.failure = NoSolution::Cause::kNotUnique;
  } else {
    const auto vector = spectrum.right.col(0);
    const double residual_norm = problem.remainder / vector[p];
    fit.coef -= predictors.solve(residual_norm * vector.head(p));
    fit.rss = residual_norm * residual_norm;
  }
  return fit;
}

}  // namespace snapline::internal
