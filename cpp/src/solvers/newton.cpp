#include "solvers/newton.h"

#include <limits>
#include <vector>

namespace snapline::internal {
namespace {

constexpr std::size_t kMaxNewtonSecants = 30;
// The relative error of a loss, under which a line search can tell nothing.
constexpr double kLossRounding = 1e-14;
// Exact steps whose gains are this small, and have stopped falling, are rounding errors.
constexpr double kSettledGain = 1e-7;
constexpr int kMaxIdleSteps = 4;

/// The fall of the objective if the loss were straight, without the cancellation in a difference.
double gain_of(const VectorXd& coef, const VectorXd& step, const VectorXd& gradient,
               const Penalty& penalty) {
  double gain = 0;
  for (Index j = 0; j < coef.size(); ++j) {
    const double side = std::copysign(1.0, coef[j] + step[j]);
    gain += (gradient[j] - penalty.l2[j] * coef[j] - penalty.l1[j] * side) * step[j] +
            penalty.l1[j] * (std::abs(coef[j]) - side * coef[j]);
  }
  return gain;
}

double root_share(double gain, double unit) { return gain > 0 ? std::sqrt(gain) / unit : 0; }

double stride_of(const VectorXd& coef, const VectorXd& step) {
  return step.lpNorm<Eigen::Infinity>() / (1 + coef.lpNorm<Eigen::Infinity>());
}

/// What the steps so far say of those to come. A step is exact if its curvature was fresh.
class Headway {
 public:
  void record(const VectorXd& step, double size, double relative_gain, bool is_exact) {
    if (is_exact || steps_since_ < 0) {
      first_size_ = size;
      steps_since_ = 0;
      rate_ = std::min(is_exact ? 2 * size : 0.1, 0.9);
    } else {
      rate_ = std::pow(size / first_size_, 1 / ++steps_since_);
    }

    // A stale curvature can understate a gain, so an exact one is compared only with its like.
    bool has_gained = relative_gain > kSettledGain ||
                      relative_gain < 0.9 * (is_exact ? least_exact_gain_ : least_gain_);
    least_gain_ = std::min(least_gain_, relative_gain);
    is_creeping_ = false;
    if (is_exact && last_exact_.size() > 0) {
      const double length = step.lpNorm<Eigen::Infinity>();
      is_creeping_ = length > last_exact_.lpNorm<Eigen::Infinity>() / 2;
      // Long steps that keep their direction are no noise: a far row may be hiding a large gain.
      has_gained = has_gained || (size > kLongStep &&
                                  step.dot(last_exact_) > 0.99 * step.norm() * last_exact_.norm());
    }
    if (is_exact) {
      least_exact_gain_ = std::min(least_exact_gain_, relative_gain);
      last_exact_ = step;
    }
    idle_steps_ = has_gained ? 0 : idle_steps_ + 1;
  }

  /// The share of its size that each step on this curvature is expected to keep.
  [[nodiscard]] double rate() const { return rate_; }
  /// Whether the last step was exact, and not much shorter than the one before.
  [[nodiscard]] bool is_creeping() const { return is_creeping_; }
  /// How many in a row have been down to rounding errors.
  [[nodiscard]] int idle_steps() const { return idle_steps_; }

 private:
  static constexpr double kLongStep = 1e-4;

  double first_size_ = 0;
  double steps_since_ = -1;
  double rate_ = 0;
  double least_gain_ = std::numeric_limits<double>::infinity();
  double least_exact_gain_ = least_gain_;
  VectorXd last_exact_;
  bool is_creeping_ = false;
  int idle_steps_ = 0;
};

}  // namespace

Ties ties_between(Index outputs, const Penalty& penalty) {
  if (outputs == 1) return {};
  const Index width = penalty.l1.size() / outputs;
  Ties ties(outputs, (penalty.l1.head(width).array() == 0).count());
  for (Index j = 0, count = 0; j < width; ++j) {
    if (penalty.l1[j] != 0) continue;
    for (Index k = 0; k < outputs; ++k) ties(k, count) = k * width + j;
    ++count;
  }
  return ties;
}

void Newton::adopt(Expansion expansion) {
  here_ = std::move(expansion);
  is_fresh_ = here_.curvature != nullptr;
  age_ = is_fresh_ ? 0 : age_ + 1;
  if (!is_fresh_) return;
  curvature_ = std::move(here_.curvature);
  secants_.clear();
}

VectorXd Newton::by_secants(const VectorXd& coef, const Penalty& penalty) {
  VectorXd result = imbalance_of(coef, here_.gradient, penalty);
  std::vector<double> shares(secants_.size());
  for (std::size_t k = secants_.size(); k-- > 0;) {
    shares[k] = secants_[k].step.dot(result) / secants_[k].product;
    result -= shares[k] * secants_[k].fall;
  }
  const Secant& last = secants_.back();
  const double stretch = last.product / last.fall.dot(curvature_->solve(coef, penalty, last.fall));
  result = stretch * curvature_->solve(coef, penalty, result);
  for (std::size_t k = 0; k < secants_.size(); ++k) {
    result += (shares[k] - secants_[k].fall.dot(result) / secants_[k].product) * secants_[k].step;
  }
  return result;
}

VectorXd Newton::propose(const VectorXd& coef, const Penalty& penalty, Aim aim) {
  VectorXd step = curvature_->step(coef, here_.gradient, penalty, aim);
  if (!keeps_signs(coef, step, penalty)) secants_.clear();
  if (!secants_.empty()) {
    VectorXd better = by_secants(coef, penalty);
    if (better.allFinite() && keeps_signs(coef, better, penalty)) step = std::move(better);
  }
  return untied(coef, std::move(step));
}

VectorXd Newton::untied(const VectorXd& coef, VectorXd step) const {
  for (const auto& tied : ties_.colwise())
    step(tied).array() -= step(tied).mean() + coef(tied).mean();
  return step;
}

// Where the loss is nearly straight, a step is far too long in a few directions, and cutting it
// would leave nothing of the others. A ridge about this point shortens just those.
VectorXd Newton::restrained(const VectorXd& coef, const Penalty& penalty, Aim aim) {
  const Eigen::ArrayXd radii = coef.array().abs().max(1.0);
  const Eigen::ArrayXd pulls = imbalance_of(coef, here_.gradient, penalty).array().abs() -
                               (coef.array() == 0).select(penalty.l1.array(), 0);
  const VectorXd ridge = std::max((pulls * radii).maxCoeff(), 0.0) / reach_ / radii.square();
  return untied(coef, curvature_->step(coef, here_.gradient + ridge.cwiseProduct(coef),
                                       {penalty.l1, penalty.l2 + ridge}, aim));
}

// Before it pays for a dear curvature, it spends a part of that on seeing how it does without.
bool Newton::wants_curvature(double size, double rate, double tol) const {
  constexpr double kStepsAfterwards = 2;
  constexpr double kTrialShare = 0.25;
  const double cost = objective_->curvature_cost();
  if (cost == 0) return true;
  if (ends_with_curvature && size * rate <= tol) return true;
  const double steps_left =
      std::log(std::max(tol, kEpsilon) / size) / std::log(std::min(rate, 0.99));
  return steps_left > cost + kStepsAfterwards &&
         static_cast<double>(age_ + 1) >= kTrialShare * cost;
}

bool Newton::search(VectorXd& coef, const VectorXd& step, const Penalty& penalty, double gain,
                    bool with_curvature) {
  constexpr int kMaxTrials = 40;
  constexpr double kKeptGain = 1e-3;
  const double objective = here_.loss + penalty.value(coef);
  const double stride = stride_of(coef, step);
  double length = std::min(1.0, kMaxReach / stride);
  for (int trial = 0; trial < kMaxTrials; ++trial) {
    VectorXd reached = coef + length * step;
    Expansion there = objective_->expand(reached, with_curvature && trial == 0);
    const double fall = objective - there.loss - penalty.value(reached);
    if (fall + kLossRounding * objective >= kKeptGain * length * gain) {
      if (with_curvature && trial > 0) there = objective_->expand(reached, true);
      if (!keeps_signs(coef, length * step, penalty)) {
        secants_.clear();
      } else if (!there.curvature) {
        Secant secant{length * step, here_.gradient - there.gradient, 0};
        secant.fall += penalty.l2.cwiseProduct(secant.step);
        secant.product = secant.step.dot(secant.fall);
        if (secant.product > 0) secants_.push_back(std::move(secant));
        if (secants_.size() > kMaxNewtonSecants) secants_.pop_front();
      }
      reach_ = std::clamp(trial > 1 ? 2 * length * stride : 4 * reach_, kMinReach, kMaxReach);
      coef = std::move(reached);
      adopt(std::move(there));
      return true;
    }
    ++age_;
    const double by_parabola = length * gain / (length * gain - fall) / 2;
    length *= by_parabola > 0.1 ? std::min(by_parabola, 0.5) : 0.1;
  }
  return false;
}

Newton::Outcome Newton::minimise(VectorXd& coef, const Penalty& penalty, double tol, Budget& budget,
                                 Expansion first) {
  secants_.clear();
  const bool has_first = first.gradient.size() > 0 && (first.curvature || !needs_curvature());
  adopt(has_first ? std::move(first) : expand(coef));

  Headway progress;
  for (;;) {
    const bool may_go_on = budget.spend();
    const double unit = std::sqrt(here_.loss + penalty.value(coef));
    const Aim aim{unit, tol * unit / 2};
    VectorXd step = propose(coef, penalty, aim);
    double gain = gain_of(coef, step, here_.gradient, penalty);
    const double relative_gain = root_share(gain, unit);
    const double change = (step.array() / coef.array().abs().max(1.0)).abs().maxCoeff();
    const double size = std::max(relative_gain, change);
    if (size <= std::max(tol, kEpsilon) && (is_fresh_ || !ends_with_curvature)) {
      coef += step;
      return {here_.loss - here_.gradient.dot(step), size, true};
    }

    if (!may_go_on) return {here_.loss, size, false};

    progress.record(step, size, relative_gain, is_fresh_);
    if (progress.is_creeping() && on_creeping) on_creeping(coef, step);
    if (is_fresh_ && progress.idle_steps() >= kMaxIdleSteps) return {here_.loss, size, true};

    const bool is_doubted = reach_ < kMaxReach || !(relative_gain < 1);
    if (is_doubted && !(stride_of(coef, step) <= reach_)) {
      step = restrained(coef, penalty, aim);
      gain = gain_of(coef, step, here_.gradient, penalty);
    }
    const bool renews =
        progress.idle_steps() >= kMaxIdleSteps - 1 || wants_curvature(size, progress.rate(), tol);
    if (search(coef, step, penalty, gain, renews)) continue;
    if (is_fresh_) return {here_.loss, size, relative_gain <= kSettledGain};
    adopt(objective_->expand(coef, true));
  }
}

}  // namespace snapline::internal
