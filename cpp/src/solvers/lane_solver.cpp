#include "solvers/lane_solver.h"

#include <cmath>
#include <limits>

#include "data/checks.h"
#include "data/scaling.h"

namespace snapline::internal {
namespace {

// As in `ols`: exactly dependent columns leave remainders of a few times the arithmetic error.
constexpr double kLaneNoise = 16 * kEpsilon;
// That error grows like a random walk, by about this many of itself for each row.
constexpr double kNoiseGrowth = 1.0 / 256;

// Rows that have decayed this far are forgotten, before their squares underflow.
constexpr double kLeastShares = 1e-100;
// Beside typical values and weights, those below this have squares that are about to.
constexpr double kLeastLaneValue = 1e-130;

constexpr double kNoFit = std::numeric_limits<double>::quiet_NaN();

SNAPLINE_INLINE Lanes larger_of(Lanes a, Lanes b) { return a > b ? a : b; }

/// Of column j of the centred part, down to the diagonal.
Lanes column_squares(const LaneFactor& factor, Index j) {
  Lanes sum{};
  for (Index i = 1; i <= j; ++i) sum = multiply_add(factor.row(i)[j], factor.row(i)[j], sum);
  return sum;
}

}  // namespace

void make_room(BatchFit& fit, const BatchTable& batch, Index count) {
  const Index p = batch.table.predictors();
  fit.coefs = allocate(p, count, "the coefficients");
  if (batch.root_penalty == 0) {
    fit.stderrs = allocate(p, count, "the standard errors");
    fit.intercept_stderrs.resize(count);
  }
  fit.intercepts.resize(count);
  fit.r2.resize(count);
  fit.n_samples.resize(count);
  fit.status.resize(count);
}

Index least_rows(const BatchTable& batch) {
  return batch.root_penalty > 0 ? 1
                                : batch.table.predictors() + (batch.table.has_intercept() ? 1 : 0);
}

LaneSolver::LaneSolver(const BatchTable& batch, BatchFit& fit)
    : batch_(&batch),
      fit_(&fit),
      p_(batch.table.predictors()),
      penalty_roots_(batch.root_penalty * batch.scale.head(p_)),
      penalised_(p_, batch.table.has_intercept()),
      inverse_(p_ * p_),
      coef_(p_),
      errors_(p_),
      anchor_(p_ + 1),
      offset_(p_ + 1) {}

void LaneSolver::invert(const LaneFactor& factor) {
  for (Index i = p_ - 1; i >= 0; --i) {
    const Lanes* upper = factor.row(1 + i) + 1;
    Lanes* own = inverse_.data() + i * p_;
    const Lanes reciprocal = own[i] = 1 / upper[i];
    Lanes rest = upper[p_];
    for (Index j = i + 1; j < p_; ++j) {
      rest = multiply_add(-upper[j], coef_[j], rest);
      Lanes sum{};
      for (Index k = i + 1; k <= j; ++k) sum = multiply_add(upper[k], inverse_[k * p_ + j], sum);
      own[j] = -sum * reciprocal;
    }
    coef_[i] = rest * reciprocal;
  }
}

// A column's error, over what is left of it beside the others, adds up to 1 where `ols` would find
// a dependence.
Lanes LaneSolver::assess(const LaneFactor& factor) {
  const Lanes floor = kLaneNoise * square_root(1 + kNoiseGrowth * factor.effective_samples());
  const Lanes root_weight = factor.row(0)[0];
  Lanes doubt{};
  for (Index j = 0; j < p_; ++j) {
    Lanes variance{};
    for (Index k = j; k < p_; ++k)
      variance = multiply_add(inverse_[j * p_ + k], inverse_[j * p_ + k], variance);
    errors_[j] = square_root(variance);
    const Lanes norm = square_root(column_squares(factor, 1 + j));
    const Lanes size = larger_of(norm, larger_of(mean(j), -mean(j)) * root_weight);
    doubt = multiply_add(larger_of(floor * norm, batch_->rounding[j] * size), errors_[j], doubt);
  }
  return doubt;
}

Lanes LaneSolver::residual_squares(const LaneFactor& plain) const {
  const Lanes last = plain.row(1 + p_)[1 + p_];
  Lanes sum = last * last;
  for (Index i = 0; i < p_ && batch_->root_penalty > 0; ++i) {
    const Lanes* upper = plain.row(1 + i) + 1;
    Lanes misfit = upper[p_];
    for (Index j = i; j < p_; ++j) misfit = multiply_add(-upper[j], coef_[j], misfit);
    sum = multiply_add(misfit, misfit, sum);
  }
  return sum;
}

Lanes LaneSolver::intercept_variance(Lanes root_weight) const {
  if (!batch_->table.has_intercept()) return Lanes{};
  Lanes variance = 1 / (root_weight * root_weight);
  for (Index k = 0; k < p_; ++k) {
    Lanes sum{};
    for (Index j = 0; j <= k; ++j) sum = multiply_add(mean(j), inverse_[j * p_ + k], sum);
    variance = multiply_add(sum, sum, variance);
  }
  return variance;
}

Lanes LaneSolver::take_means(const LaneFactor& factor) {
  const Lanes root_weight = factor.row(0)[0];
  const Lanes inverse_root = root_weight > 0 ? 1 / root_weight : Lanes{};
  Lanes size{};
  for (Index j = 0; j <= p_; ++j) {
    anchor_[j] = factor.anchor()[1 + j];
    offset_[j] = factor.row(0)[1 + j] * inverse_root;
    const Lanes level = larger_of(anchor_[j], -anchor_[j]);
    size += level > 0 && level < kLeastLaneValue ? broadcast(kNoFit) : factor.row(1 + j)[1 + j];
  }
  if (!batch_->table.has_intercept()) return size;
  return root_weight < kLeastLaneValue ? broadcast(kNoFit) : size;
}

void LaneSolver::write_scaled(const std::vector<Lanes>& values, int lane, double factor,
                              MatrixXd::ColXpr target) const {
  for (Index j = 0; j < p_; ++j) target[j] = values[j][lane] * batch_->scale[j] * factor;
}

void LaneSolver::solve(const LaneFactor& factor, const Places& places, Index min_rows,
                       Index first_allowed) {
  const bool is_penalised = batch_->root_penalty > 0;
  const Lanes root_weight = factor.row(0)[0];
  const Lanes size = take_means(factor);
  if (is_penalised) (penalised_ = factor).penalise(penalty_roots_, spare_);
  invert(is_penalised ? penalised_ : factor);
  const Lanes doubt = assess(is_penalised ? penalised_ : factor);

  const VectorXd& scale = batch_->scale;
  const double unit = 1 / scale[p_];
  const Lanes rss = residual_squares(factor);
  const Lanes total = column_squares(factor, 1 + p_);
  const Lanes r2 = total > 0 ? 1 - rss / total : broadcast(1);
  const Lanes df = factor.effective_samples() - static_cast<double>(least_rows(*batch_));
  const Lanes sigma = df > 0 ? square_root(rss / df) * unit : broadcast(kNoFit);
  const Lanes intercept_error =
      is_penalised ? Lanes{} : sigma * square_root(intercept_variance(root_weight));
  Lanes intercept = mean(p_);
  Lanes overflow = 0 * (r2 + size);
  for (Index j = 0; j < p_; ++j) {
    intercept = multiply_add(-coef_[j], mean(j), intercept);
    overflow += 0 * (coef_[j] * scale[j] * unit);
  }
  overflow += 0 * (intercept *= unit);

  for (int lane = 0; lane < kLanes; ++lane) {
    const Index place = places[lane];
    if (place < 0) continue;
    const auto samples = static_cast<Index>(factor.samples()[lane]);
    FitStatus status = overflow[lane] == 0 ? FitStatus::kOk : FitStatus::kOutOfRange;
    if (std::isfinite(size[lane]) && !(doubt[lane] < 1)) status = FitStatus::kRankDeficient;
    if (samples < min_rows || place < first_allowed || factor.shares()[lane] < kLeastShares)
      status = FitStatus::kTooFewRows;
    const double blank = failure_[lane] = status == FitStatus::kOk ? 0 : kNoFit;

    fit_->status[place] = status;
    fit_->n_samples[place] = samples;
    fit_->intercepts[place] = intercept[lane] + blank;
    fit_->r2[place] = r2[lane] + blank;
    write_scaled(coef_, lane, unit + blank, fit_->coefs.col(place));
    if (is_penalised) continue;
    fit_->intercept_stderrs[place] = intercept_error[lane] + blank;
    write_scaled(errors_, lane, sigma[lane] + blank, fit_->stderrs.col(place));
  }
}

Lanes LaneSolver::forecast(const Lanes* row) const {
  Lanes sum = offset_[p_] + failure_;
  for (Index j = 0; j < p_; ++j)
    sum = multiply_add(coef_[j], (row[1 + j] - anchor_[j]) - offset_[j], sum);
  return (anchor_[p_] + sum) / batch_->scale[p_];
}

}  // namespace snapline::internal
