#include "solvers/refinement.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace snapline::internal {
namespace {

constexpr int kMaxSteps = 30;
// A term this far below the whole fit is not worth a pass of its own: it may well be zero.
constexpr double kNegligibleShare = 1e-8;

/// The gradient for the centred predictors, less that of the penalty.
void centre_gradient(const Scaling& scaling, const VectorXd& penalty, const ExtendedTerms& terms,
                     const ExtendedTerms& gradient, Eigen::Ref<VectorXd> result) {
  const DoubleDouble minus_total{-gradient[0].high, -gradient[0].low};
  for (Index j = 0; j < result.size(); ++j) {
    DoubleDouble entry = gradient[1 + j] + mean_times(scaling, j, minus_total);
    if (penalty[j] != 0) entry = entry + terms[1 + j] * -penalty[j];
    // What is left of a constant column's entry is rounding, in units that may be huge.
    result[j] = scaling.norm()[j] > 0 ? entry.high : 0;
  }
}

/// Takes a step, and returns the new RSS. `decrease` is what the step gains in the objective.
double advance(const Scaling& scaling, const VectorXd& penalty, const ResidualSums& sums,
               const Eigen::Ref<const VectorXd>& step, double decrease, ExtendedTerms& terms) {
  double rss = sums.rss - decrease;
  if (scaling.table().has_intercept()) {
    const double mean_residual = sums.gradient[0].high / scaling.table().weight_sum();
    terms[0] = terms[0] + DoubleDouble{mean_residual, 0};
    rss -= mean_residual * sums.gradient[0].high;
  }
  for (Index j = 0; j < step.size(); ++j) {
    rss -= penalty[j] * step[j] * (2 * terms[1 + j].high + step[j]);
    terms[1 + j] = terms[1 + j] + DoubleDouble{step[j], 0};
    terms[0] = terms[0] + mean_times(scaling, j, {-step[j], 0});
  }
  return std::max(rss, 0.0);
}

/// The error in the coefficients of unit columns that would change no term's last digit.
double harmless_error(const Scaling& scaling, const VectorXd& penalty, const ExtendedTerms& terms) {
  double largest = 0;
  double least = std::numeric_limits<double>::infinity();
  double leverage = 0;
  for (Index j = 0; j < penalty.size(); ++j) {
    const double norm = std::sqrt(scaling.norm()[j] * scaling.norm()[j] + penalty[j]);
    if (scaling.norm()[j] == 0) continue;
    const double size = std::abs(terms[1 + j].high) * norm;
    largest = std::max(largest, size);
    least = std::min(least, size);
    leverage = std::max(leverage, std::abs(scaling.shift()[j] + scaling.offset()[j]) / norm);
  }
  if (leverage > 0) least = std::min(least, std::abs(terms[0].high) / leverage);
  return kEpsilon * std::max(least, kNegligibleShare * largest);
}

}  // namespace

void refine(const Scaling& scaling, const NormalEquations& equations, Solution& solution,
            Team& team) {
  const VectorXd& penalty = *equations.penalty;
  const Triangle& triangle = *equations.triangle;
  const Index targets = solution.rss.size();
  const double error_per_size = std::min(equations.contraction, 1.0) / triangle.smallest();

  // How much the last step changed the fitted values; zero for a target that is finished.
  VectorXd last_size = VectorXd::Constant(targets, std::numeric_limits<double>::infinity());
  for (int count = 0; count < kMaxSteps && last_size.maxCoeff() > 0; ++count) {
    const std::vector<ResidualSums> sums = sum_residuals(scaling, solution.terms, team);
    MatrixXd steps(penalty.size(), targets);
    for (Index k = 0; k < targets; ++k) {
      centre_gradient(scaling, penalty, solution.terms[k], sums[k].gradient, steps.col(k));
    }
    if (equations.basis != nullptr) steps = equations.basis->basic_rows(steps);
    steps = triangle.solve_transposed(std::move(steps));
    const VectorXd sizes = steps.colwise().norm();
    steps = triangle.solve(std::move(steps));
    if (equations.basis != nullptr) steps = equations.basis->spread(steps, team);

    for (Index k = 0; k < targets; ++k) {
      if (!(sizes[k] < last_size[k])) {
        solution.rss[k] = sums[k].rss;
        last_size[k] = 0;
        continue;
      }
      ExtendedTerms& terms = solution.terms[k];
      solution.rss[k] =
          advance(scaling, penalty, sums[k], steps.col(k), sizes[k] * sizes[k], terms);
      const bool stalled = sizes[k] > 0.9 * last_size[k];
      const bool exact = sizes[k] * error_per_size <= harmless_error(scaling, penalty, terms);
      last_size[k] = stalled || exact ? 0 : sizes[k];
    }
  }
}

}  // namespace snapline::internal
