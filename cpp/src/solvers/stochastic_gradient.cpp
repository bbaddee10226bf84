// Gradients are divided by a running guess at the Hessian: the covariance of the columns, with each
// row weighted by its curvature and recent rows the most. A row's step falls as one over the root
// of the rows so far, which forgets a poor start quickly, and averaging the points removes the
// noise that this leaves.
#include "solvers/stochastic_gradient.h"

#include <algorithm>
#include <cmath>

#include "data/design.h"
#include "data/stream_rows.h"
#include "kernels/cholesky.h"
#include "kernels/logit.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

// How far a step may go past the least loss of its own rows, with 2 for as far again.
constexpr double kOvershoot = 1.5;
// The length that a step aims for, by the number of its rows, in Newton steps.
constexpr double kStepLength = 0.25;
// The average weighs each point, and the Hessian each row, by these powers of the row's number.
constexpr double kAveragePower = 3;
constexpr double kHessianPower = 2.5;
// The Hessian is renewed whenever the rows have grown by this share.
constexpr double kRenewalShare = 0.1;
constexpr double kFlattestRows = 1e-6;
constexpr double kMaxRidge = 1e100;

class Stepper {
 public:
  Stepper(const Response& response, double mean_weight, OnlineState& state, Team& team)
      : response_(&response),
        mean_weight_(mean_weight),
        state_(&state),
        team_(&team),
        is_correlated_(state.correlations.size() > 0),
        rows_(*response.table, !is_correlated_),
        buffer_(rows_.most(), 3 * response.outputs + 3) {}

  void run() {
    for (Index first = 0, total = response_->table->rows(); first < total;) {
      const double before = seen();
      begin_stretch();
      while (first < total && seen() <= (1 + kRenewalShare) * before) {
        team_->poll();
        const auto wanted =
            static_cast<Index>(std::min(kStepLength / rate(), static_cast<double>(total)));
        const Index count =
            std::min({padded(std::max(wanted, rows_.least())), rows_.most(), total - first});
        step({first, count});
        first += count;
      }
      if (seen() > before) end_stretch(seen() - before);
    }
  }

 private:
  [[nodiscard]] double seen() const { return static_cast<double>(state_->rows); }
  [[nodiscard]] double width() const { return static_cast<double>(state_->coef.rows()); }
  /// The length of the step that each row adds.
  [[nodiscard]] double rate() const {
    return std::sqrt(4 * state_->curvature / (width() * state_->unevenness * (seen() + width())));
  }

  void begin_stretch() {
    const Eigen::ArrayXd spreads = state_->spreads;
    rows_.standardize(state_->means, state_->spreads);
    l2_.resize(1 + spreads.size());
    l2_ << 0, (spreads > 0).select((std::sqrt(state_->alpha) / spreads).square().min(kMaxRidge), 0);
    totals_.setZero(l2_.size());
    squares_.setZero(l2_.size(), is_correlated_ ? l2_.size() : 1);
    curvature_sum_ = 0;
    for (double damping = 16 * kEpsilon; is_correlated_; damping *= 16) {
      factor_ = state_->curvature * state_->correlations;
      factor_.diagonal() = l2_.tail(spreads.size()).array() + state_->curvature * (1 + damping);
      if (cholesky_in_place(factor_, *team_)) return;
    }
  }

  void step(Range some) {
    const Index outputs = response_->outputs;
    const Block scores = buffer_.block(some.size, outputs);
    const Block curvatures = scores.columns({outputs, outputs});
    const Block spare = scores.columns({2 * outputs, 3});
    auto weights = spare.vector(0, scores.depth);
    auto influences = spare.vector(1, scores.depth);
    double* labels = spare.col(2);
    response_->read_labels(some, labels);
    response_->table->read_weights(some, weights.data());
    const Index count = (weights.array() > 0).count();
    if (count == 0) return;
    const auto size = static_cast<double>(count);
    weights /= mean_weight_;
    state_->unevenness += (weights.squaredNorm() - size * state_->unevenness) / (seen() + size);
    state_->unevenness = std::max(state_->unevenness, 1.0);

    rows_.load(some, weights.data());
    rows_.times(state_->coef, scores);
    clear_unweighted(weights.data(), scores);
    auto values = scores.matrix(scores.depth).array();
    auto distances = spare.columns({spare.cols, outputs}).matrix(scores.depth).array();
    distances = values.abs();
    state_->loss += apply_logit(scores, labels, weights.data(), curvatures) * mean_weight_;
    // A row that is far on the wrong side has no curvature, but must not be stepped far past zero.
    auto of_rows = curvatures.matrix(scores.depth).array();
    if (outputs > 1) of_rows *= 1 - of_rows;
    of_rows = of_rows.max(values.abs() / (distances + 4));
    of_rows.colwise() *= weights.array();
    influences = of_rows.rowwise().mean();
    values.colwise() *= weights.array() / size;
    const MatrixXd gradient = rows_.transpose_times(scores) - l2_.asDiagonal() * state_->coef;

    double length = std::min(1.0, rate() * size);
    const MatrixXd direction = precondition(gradient, length / size, spare.columns({1, 1}));
    rows_.times(direction, scores);
    clear_unweighted(influences.data(), scores);
    const double curved =
        (of_rows * values.square()).sum() / size + l2_.dot(direction.rowwise().squaredNorm());
    if (curved > 0)
      length = std::min(length, kOvershoot * gradient.cwiseProduct(direction).sum() / curved);
    state_->coef += length * direction;

    curvature_sum_ += influences.sum();
    if (is_correlated_) rows_.add_gram(influences.data(), squares_, *team_);
    state_->rows += count;
    ++state_->steps;
    const double share = (kAveragePower + 1) * size / (seen() + kAveragePower * size);
    state_->average += share * (state_->coef - state_->average);
  }

  /// Without correlations, this also adds the rows to the sums of the stretch.
  MatrixXd precondition(MatrixXd gradient, double length, const Block& influences) {
    if (!is_correlated_) {
      const VectorXd own = rows_.squares(influences.data);
      squares_ += own;
      totals_ += rows_.transpose_times(influences);
      // A column that is rarely non-zero is huge where it is, which its own squares make up for.
      return (state_->curvature + (length * own + l2_).array()).inverse().matrix().asDiagonal() *
             gradient;
    }
    gradient.row(0) /= state_->curvature;
    for (Index k = 0; k < gradient.cols(); ++k) {
      solve_upper_transposed(factor_, gradient.col(k).tail(factor_.cols()));
      solve_upper(factor_, gradient.col(k).tail(factor_.cols()));
    }
    return gradient;
  }

  /// Merges the stretch's sums into the Hessian, and standardises the columns by that.
  void end_stretch(double count) {
    const Index p = state_->means.size();
    const double kept = std::pow(1 - count / (seen() + 4 * width()), kHessianPower);
    const double old = kept * state_->curvature;
    const double curvature = old + (1 - kept) * curvature_sum_ / count;
    const double of_sums = (1 - kept) / count / curvature;
    state_->curvature = std::max(curvature, kFlattestRows);
    // One far row must not set a column's deviation for long, so a stretch counts for only so much.
    constexpr double kMaxGrowth = 1000;
    const VectorXd& factors = rows_.factors();
    const VectorXd growth =
        of_sums * (is_correlated_ ? VectorXd(squares_.diagonal().cwiseProduct(factors.cwiseAbs2()))
                                  : squares_.col(0));
    const VectorXd limits = (growth / kMaxGrowth).array().max(1.0).rsqrt();
    if (is_correlated_) {
      const VectorXd units = factors.cwiseProduct(limits);
      squares_ = units.asDiagonal() * squares_ * units.asDiagonal();
      totals_ = squares_.row(0);
    } else {
      totals_.array() *= limits.array();
    }

    // The new means and deviations, in units of the old deviations.
    const VectorXd moved =
        response_->table->has_intercept() ? VectorXd(of_sums * totals_.tail(p)) : VectorXd::Zero(p);
    const VectorXd widths =
        (old / curvature +
         (growth.tail(p).cwiseMin(kMaxGrowth) - moved.cwiseAbs2()).array().max(0.0))
            .sqrt();
    for (Index j = 0; j < p && is_correlated_; ++j) {
      auto column = state_->correlations.col(j).head(j);
      column = (old / curvature * column + of_sums * squares_.col(1 + j).segment(1, j) -
                moved[j] * moved.head(j))
                   .cwiseQuotient(widths[j] * widths.head(j));
    }
    // A coefficient that was learnt on a far narrower column would be wild on the wider one.
    constexpr double kMaxWidening = 2;
    const VectorXd widening = widths.cwiseMin(kMaxWidening);
    for (MatrixXd* coef : {&state_->coef, &state_->average}) {
      for (Index k = 0; k < coef->cols(); ++k) {
        auto own = coef->col(k).tail(p);
        own.array() *= widening.array();
        (*coef)(0, k) += own.dot(moved.cwiseQuotient(widths));
      }
    }
    state_->means += moved.cwiseProduct(state_->spreads);
    state_->spreads.array() *= widths.array();
  }

  const Response* response_;
  double mean_weight_;
  OnlineState* state_;
  Team* team_;
  bool is_correlated_;
  StreamRows rows_;
  BlockBuffer buffer_;

  // These last for a stretch of rows that are standardised alike.
  VectorXd l2_;
  MatrixXd factor_;
  /// The sums of the rows' curvatures, and of those times z, and times z z' or its diagonal.
  double curvature_sum_ = 0;
  VectorXd totals_;
  MatrixXd squares_;
};

}  // namespace

void take_stochastic_steps(const Response& response, double mean_weight, OnlineState& state,
                           Team& team) {
  Stepper(response, mean_weight, state, team).run();
}

}  // namespace snapline::internal
