// Gradients are divided by a guess at the Hessian: the columns' covariance times the rows' mean
// curvature. A row's step then falls as one over the root of the rows so far, which forgets a poor
// start quickly, and averaging the points removes the noise that this leaves.
#include "solvers/stochastic_gradient.h"

#include <algorithm>
#include <cmath>

#include "data/stream_rows.h"
#include "kernels/cholesky.h"
#include "kernels/logit.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

constexpr double kRate = 2.5;
// The length that a step aims for, by the number of its rows, in Newton steps.
constexpr double kStepLength = 0.25;
// No step changes a score by more.
constexpr double kMaxScoreChange = 8;
// The average weighs each point by this power of its row's number.
constexpr double kAveragePower = 3;
constexpr double kFlattestRows = 1e-5;
constexpr double kMaxRidge = 1e100;

class Stepper {
 public:
  Stepper(const Response& response, double mean_weight, OnlineState& state, Team& team)
      : response_(&response),
        mean_weight_(mean_weight),
        state_(&state),
        team_(&team),
        rows_(*response.table, state.means, state.spreads, state.correlations.size() == 0),
        buffer_(rows_.most(), 2 * response.outputs + 2),
        l2_(state.coef.rows()) {
    const Eigen::ArrayXd roots = std::sqrt(state.alpha) / state.spreads.array();
    l2_ << 0, (state.spreads.array() > 0).select(roots.square().min(kMaxRidge), 0);
  }

  void run() {
    const Index total = response_->table->rows();
    for (Index first = 0; first < total;) {
      team_->poll();
      const auto wanted = static_cast<Index>(kStepLength / rate());
      const Index count =
          std::min({padded(std::max(wanted, rows_.least())), rows_.most(), total - first});
      step({first, count});
      first += count;
    }
  }

 private:
  [[nodiscard]] double seen() const { return static_cast<double>(state_->rows); }
  [[nodiscard]] double width() const { return static_cast<double>(l2_.size()); }
  /// The length of the step that each row adds.
  [[nodiscard]] double rate() const {
    return kRate * std::sqrt(4 * state_->curvature / width() / (seen() + width()));
  }

  void step(Range some) {
    const Index outputs = response_->outputs;
    const Block scores = buffer_.block(some.size, outputs);
    const Block curvatures = scores.columns({outputs, outputs});
    double* labels = scores.col(2 * outputs);
    auto weights = scores.vector(2 * outputs + 1, scores.depth);
    response_->read_labels(some, labels);
    response_->table->read_weights(some, weights.data());
    const Index count = (weights.array() > 0).count();
    if (count == 0) return;
    const auto size = static_cast<double>(count);
    weights /= mean_weight_ * size;

    rows_.load(some, weights.data());
    const auto score = [&](const MatrixXd& coef) {
      rows_.times(coef, scores);
      clear_unweighted(weights.data(), scores);
    };
    score(state_->coef);
    state_->loss += apply_logit(scores, labels, weights.data(), curvatures) * size * mean_weight_;
    auto values = scores.matrix(scores.depth).array();
    values.colwise() *= weights.array();
    const MatrixXd gradient = rows_.transpose_times(scores) - l2_.asDiagonal() * state_->coef;
    auto of_rows = curvatures.matrix(scores.depth).array();
    if (outputs > 1) of_rows *= 1 - of_rows;

    double length = std::min(1.0, rate() * size);
    const MatrixXd direction = precondition(gradient, length, weights.data());
    // It stops where these rows' own loss would rise again.
    score(direction);
    const double curved =
        ((of_rows + state_->curvature) * values.square()).matrix().rowwise().sum().dot(weights) +
        l2_.dot(direction.rowwise().squaredNorm());
    if (curved > 0) {
      length = std::min({length, 2 * gradient.cwiseProduct(direction).sum() / curved,
                         kMaxScoreChange / values.abs().maxCoeff()});
    }
    state_->coef += length * direction;

    const double mean_curvature = of_rows.matrix().rowwise().mean().dot(weights) / weights.sum();
    state_->rows += count;
    ++state_->steps;
    const double recent = std::min(1.0, 2 * size / (seen() + 10 * width()));
    state_->curvature =
        std::max(kFlattestRows, state_->curvature + recent * (mean_curvature - state_->curvature));
    const double share = (kAveragePower + 1) * size / (seen() + kAveragePower * size);
    state_->average += share * (state_->coef - state_->average);
  }

  MatrixXd precondition(MatrixXd gradient, double length, const double* weights) {
    const double curvature = state_->curvature;
    if (state_->correlations.size() == 0) {
      // A column that is rarely non-zero is huge where it is, which this makes up for.
      const Eigen::ArrayXd own = 1 + length * rows_.squares(weights).array();
      return (curvature * own + l2_.array()).inverse().matrix().asDiagonal() * gradient;
    }
    if (factor_.size() == 0 || seen() > kRefactorGrowth * factored_at_) factor();
    gradient.row(0) /= curvature;
    for (auto column : gradient.bottomRows(factor_.cols()).colwise()) {
      solve_upper_transposed(factor_, column);
      solve_upper(factor_, column);
    }
    return gradient;
  }

  void factor() {
    // Few rows show correlations that are not there.
    constexpr double kLeastDoubt = 1e-10;
    factored_at_ = seen();
    for (double doubt = kLeastDoubt + std::pow(width() / (seen() + width()), 2);; doubt *= 16) {
      factor_ = state_->curvature * state_->correlations;
      factor_.diagonal() = l2_.tail(factor_.cols()).array() + state_->curvature * (1 + doubt);
      if (cholesky_in_place(factor_, *team_)) return;
    }
  }

  static constexpr double kRefactorGrowth = 1.25;

  const Response* response_;
  double mean_weight_;
  OnlineState* state_;
  Team* team_;
  StreamRows rows_;
  BlockBuffer buffer_;
  VectorXd l2_;
  MatrixXd factor_;
  double factored_at_ = 0;
};

}  // namespace

void take_stochastic_steps(const Response& response, double mean_weight, OnlineState& state,
                           Team& team) {
  Stepper(response, mean_weight, state, team).run();
}

}  // namespace snapline::internal
