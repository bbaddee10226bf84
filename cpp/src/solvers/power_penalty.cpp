#include "solvers/power_penalty.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/scaling.h"

namespace snapline::internal {
namespace {

// From the right of the root, each step of Newton's method gains at least a factor of e.
constexpr int kMaxRootSteps = 100;
// The error that is left after a step is about the square of the step.
constexpr double kLastRootStep = 1e-8;

}  // namespace

// At a threshold, zero ties with the minimum at (2 w (1 - q))^(1 / (2 - q)).
PowerPenalty::PowerPenalty(double q, VectorXd log_weights)
    : q_(q), log_q_(std::log(q)), log_weights_(std::move(log_weights)) {
  if (is_convex()) return;
  const double gap = 2 * (1 - q);
  thresholds_ = log_weights_.unaryExpr([=](double log_weight) {
    return std::exp((log_weight + std::log(gap)) / (2 - q)) * (2 - q) / gap;
  });
}

// With b = pull e^t, the slope is zero where e^t + e^(c + (q - 1) t) = 1. The left side is convex
// in t for every q, so Newton's method descends to the largest root, which is the minimiser.
double PowerPenalty::shrink(Index j, double pull, double guess) const {
  if (pull == 0 || (!is_convex() && std::abs(pull) <= thresholds_[j])) return 0;
  const double power = q_ - 1;
  const double c = log_weights_[j] + log_q_ + (q_ - 2) * std::log(std::abs(pull));
  const double highest = is_convex() ? std::min(0.0, -c / power) : 0;
  if (std::isinf(highest)) return 0;

  const bool is_guess_usable = is_convex() && guess / pull > kEpsilon;
  double t = is_guess_usable ? std::min(std::log(guess / pull), highest) : highest;
  for (int count = 0; count < kMaxRootSteps; ++count) {
    const double share = std::exp(t);
    const double rest = std::exp(c + power * t);
    const double excess = share + rest - 1;
    const double step = excess / (share + power * rest);
    t = std::min(t - step, highest);
    if (std::max(power, 1.0) * std::abs(step) <= kLastRootStep || std::abs(excess) <= kEpsilon)
      break;
  }
  return pull * std::exp(t);
}

double PowerPenalty::value(Index j, double b) const {
  return b == 0 ? 0 : std::exp(log_weights_[j] + q_ * std::log(std::abs(b)));
}

double PowerPenalty::curvature(Index j, double b) const {
  return (q_ - 1) * std::exp(log_weights_[j] + log_q_ + (q_ - 2) * std::log(std::abs(b)));
}

Eigen::ArrayXd PowerPenalty::log_curvatures(double size) const {
  return log_weights_.array() + log_q_ + std::log(q_ - 1) + (q_ - 2) * std::log(size);
}

double PowerPenalty::rise(Index j, double b, double step) const {
  const double growth = std::abs(step) < std::abs(b) ? q_ * std::log1p(step / b) : 1;
  return std::abs(growth) < 1 ? value(j, b) * std::expm1(growth) : value(j, b + step) - value(j, b);
}

}  // namespace snapline::internal
