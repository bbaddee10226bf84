#include "solvers/swept_curvature.h"

#include <algorithm>
#include <utility>

#include "data/scored_rows.h"
#include "solvers/product_solver.h"

namespace snapline::internal {
namespace {

/// The search for one step.
class StepSearch {
 public:
  StepSearch(const ColumnRuns& runs, const RowCurvatures& rows, const VectorXd& diagonal,
             const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty, Team& team)
      : runs_(&runs),
        rows_(&rows),
        start_(&coef),
        gradient_(&gradient),
        penalty_(&penalty),
        team_(&team),
        brakes_(brakes()),
        curvatures_((diagonal + penalty.l2 + brakes_)),
        compliances_(curvatures_.cwiseInverse()),
        step_(VectorXd::Zero(coef.size())),
        fall_(MatrixXd::Zero(runs.depth, size_of(runs.runs))) {}

  VectorXd run(Aim aim, Index& passes_left) {
    constexpr double kCrawling = 0.6;
    // Sweeps alone do for the first digit.
    constexpr double kFirstDigit = 0.1;
    constexpr Index kFewChanges = 100;
    constexpr int kMaxSweepsInARow = 6;
    constexpr Index kShortDescent = 12;
    constexpr Index kLongDescent = 200;
    double imbalance = sweep();
    const double goal = imbalance * aim.share_of(imbalance);
    bool is_slow = goal < kFirstDigit * imbalance;
    for (int in_a_row = 1; imbalance > goal && --passes_left > 0; ++in_a_row) {
      team_->poll();
      if (is_slow &&
          (kFewChanges * sign_changes_ <= step_.size() || in_a_row >= kMaxSweepsInARow)) {
        // While signs change, the face may be singular, with no minimum to reach.
        const bool is_settled = sign_changes_ == 0;
        Index allowed = std::min(passes_left, is_settled ? kLongDescent : kShortDescent);
        passes_left -= allowed;
        const bool is_whole =
            descend_on_face(std::max(goal / imbalance, is_settled ? 0 : kFirstDigit / 2), allowed);
        passes_left += allowed;
        if (is_settled && is_whole && allowed > 0) break;
        in_a_row = 0;
      }
      const double before = std::exchange(imbalance, sweep());
      is_slow = imbalance > kCrawling * before || goal < kFirstDigit * imbalance;
    }
    return std::move(step_);
  }

 private:
  /// Curvature that keeps each coefficient from moving its rows' scores by more than a few units,
  /// which it could where they are badly predicted. It vanishes at the minimum.
  [[nodiscard]] VectorXd brakes() const {
    constexpr double kReach = 4;
    VectorXd result = imbalance_of(*start_, *gradient_, *penalty_).cwiseAbs();
    for (Index j = 0; j < result.size(); ++j) {
      const double start = std::abs((*start_)[j]);
      const double filled =
          static_cast<double>(1 + runs_->columns[j].size) / static_cast<double>(runs_->depth);
      result[j] = std::max(0.0, result[j] - (start == 0 ? penalty_->l1[j] : 0)) /
                  (kReach * std::max(start, std::sqrt(filled)));
    }
    return result;
  }

  /// Minimises over each coefficient in turn, and returns the size of those changes.
  double sweep() {
    const MatrixXd& chances = rows_->chances;
    const bool is_coupled = chances.size() > 0;
    double squares = 0;
    sign_changes_ = 0;
    for (Index k = 0; k < fall_.cols(); ++k) {
      const auto diagonal = rows_->diagonal.col(k);
      if (is_coupled) before_ = fall_.col(k);
      for (Index j = runs_->runs[k].first; j < runs_->runs[k].end(); ++j)
        squares += update(j, diagonal.data(), &fall_(0, k));
      if (!is_coupled) continue;
      // The other outputs learn of this run's changes all at once.
      before_ = (fall_.col(k) - before_).array() * chances.col(k).array() /
                diagonal.array().max(DiagonalCurvature::kLeastCurvature);
      for (Index m = 0; m < fall_.cols(); ++m) {
        if (m != k) fall_.col(m) -= chances.col(m).cwiseProduct(before_);
      }
    }
    return std::sqrt(squares);
  }

  double update(Index j, const double* weights, double* fall) {
    const ColumnView& column = runs_->columns[j];
    const double start = (*start_)[j];
    const double now = start + step_[j];
    const double slope =
        (*gradient_)[j] - column.dot(fall) - penalty_->l2[j] * now - brakes_[j] * step_[j];
    const double l1 = penalty_->l1[j];
    const double best = std::clamp(-start, step_[j] + (slope - l1) * compliances_[j],
                                   step_[j] + (slope + l1) * compliances_[j]);
    const double change = best - std::exchange(step_[j], best);
    if (change == 0) return 0;
    sign_changes_ += l1 > 0 && !(now * (start + best) > 0) ? 1 : 0;
    column.add_to(change, weights, fall);
    return change * change * curvatures_[j];
  }

  void multiply(const VectorXd& direction, const VectorXd& face, VectorXd& product) {
    team_->poll();
    runs_->times(direction, scores_, *team_);
    rows_->apply(scores_);
    product = runs_->transpose_times(scores_, *team_, &face) +
              (penalty_->l2 + brakes_).cwiseProduct(direction);
  }

  /// Coefficients that would cross zero stop there, as long as the objective still falls. Returns
  /// whether none had to.
  bool descend_on_face(double share, Index& passes_left) {
    constexpr int kMaxShortenings = 8;
    const VectorXd now = *start_ + step_;
    const auto is_smooth = penalty_->l1.array() == 0;
    const VectorXd face = (is_smooth || now.array() != 0).select(compliances_, 0);
    const VectorXd slope = imbalance_of(
        now,
        *gradient_ - brakes_.cwiseProduct(step_) - runs_->transpose_times(fall_, *team_, &face),
        *penalty_);
    VectorXd overlaps;
    if (runs_->needs_centring)
      overlaps = runs_->transpose_times(runs_->columns[0].entries().asDiagonal() * rows_->diagonal,
                                        *team_, &face);
    VectorXd direction = solve_by_products(
        [&](const VectorXd& vector, VectorXd& product) { multiply(vector, face, product); },
        {face, std::move(overlaps), runs_->runs}, slope, [share](double) { return share; },
        passes_left);

    MatrixXd extra;
    for (int shortenings = 0; shortenings < kMaxShortenings; ++shortenings, direction /= 3) {
      const Eigen::ArrayX<bool> stays =
          is_smooth || (now + direction).array() * now.array() > 0 || direction.array() == 0;
      const VectorXd change = stays.select(direction, -now);
      runs_->times(change, extra, *team_);
      scores_ = extra;
      rows_->apply(scores_);
      const double curved =
          extra.cwiseProduct(scores_).sum() + (penalty_->l2 + brakes_).dot(change.cwiseAbs2());
      if (slope.dot(change) <= curved / 2) continue;
      step_ = stays.select(step_ + change, -*start_);
      fall_ += scores_;
      return shortenings == 0 && stays.all();
    }
    return false;
  }

  const ColumnRuns* runs_;
  const RowCurvatures* rows_;
  const VectorXd* start_;
  const VectorXd* gradient_;
  const Penalty* penalty_;
  Team* team_;
  VectorXd brakes_;
  VectorXd curvatures_;
  VectorXd compliances_;
  VectorXd step_;
  /// How far the step lowers each residual.
  MatrixXd fall_;
  Index sign_changes_ = 0;
  VectorXd before_;
  MatrixXd scores_;
};

class SweptCurvature : public DiagonalCurvature {
 public:
  SweptCurvature(const ColumnRuns& runs, RowCurvatures rows, double& passes, Team& team)
      : DiagonalCurvature(runs.squares(rows.diagonal, team)),
        runs_(&runs),
        rows_(std::move(rows)),
        passes_(&passes),
        team_(&team) {}

  VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                Aim aim) override {
    Index passes_left = kMaxPasses;
    VectorXd result = StepSearch(*runs_, rows_, diagonal(), coef, gradient, penalty, *team_)
                          .run(aim, passes_left);
    // One Hessian would serve for several steps.
    *passes_ = passes_left > 0
                   ? std::max(*passes_, 2 * static_cast<double>(kMaxPasses - passes_left))
                   : *passes_ + 2 * kMaxPasses;
    return result;
  }

 private:
  const ColumnRuns* runs_;
  RowCurvatures rows_;
  double* passes_;
  Team* team_;
};

}  // namespace

std::unique_ptr<Curvature> swept_curvature(const ColumnRuns& columns, const MatrixXd& of_rows,
                                           double& passes, Team& team) {
  return std::make_unique<SweptCurvature>(columns, RowCurvatures(of_rows), passes, team);
}

}  // namespace snapline::internal
