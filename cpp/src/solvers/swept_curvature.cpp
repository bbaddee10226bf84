#include "solvers/swept_curvature.h"

#include <limits>

#include "data/checks.h"
#include "data/scored_rows.h"

namespace snapline::internal {
namespace {

/// Columns times the roots of their rows' curvatures.
struct WeightedRuns : ColumnRuns {
  WeightedRuns(const ColumnRuns& plain, const MatrixXd& of_rows)
      : ColumnRuns(plain),
        rows(of_rows),
        storage(allocate(entries, 1, "the columns in use")),
        squares(size_of(columns)) {
    double* next = storage.data();
    for (Index k = 0; k < size_of(runs); ++k) {
      for (Index j = runs[k].first; j < runs[k].end(); ++j) {
        columns[j] = columns[j].times(&rows.roots(0, k), next);
        squares[j] = columns[j].entries().squaredNorm();
        next += columns[j].size;
      }
    }
  }

  RowCurvatures rows;
  MatrixXd storage;
  VectorXd squares;
};

/// The search for one step.
class StepSearch {
 public:
  StepSearch(const WeightedRuns& runs, const VectorXd& coef, const VectorXd& gradient,
             const Penalty& penalty)
      : runs_(&runs),
        start_(&coef),
        gradient_(&gradient),
        penalty_(&penalty),
        curvatures_((runs.squares + penalty.l2).cwiseMax(DiagonalCurvature::kLeastCurvature)),
        compliances_(curvatures_.cwiseInverse()),
        step_(VectorXd::Zero(coef.size())),
        moved_(MatrixXd::Zero(runs.depth, size_of(runs.runs))) {}

  VectorXd run(Aim aim, Index& passes_left, Team& team) {
    constexpr double kCrawling = 0.6;
    constexpr Index kFewChanges = 50;
    constexpr int kMaxSweepsInARow = 6;
    double imbalance = sweep();
    const double goal = imbalance * aim.share_of(imbalance);
    for (int in_a_row = 1; imbalance > goal && --passes_left > 0; ++in_a_row) {
      team.poll();
      const double before = std::exchange(imbalance, sweep());
      if (imbalance <= goal || imbalance < kCrawling * before) continue;
      const bool has_settled = kFewChanges * sign_changes_ <= step_.size();
      if (!has_settled && in_a_row < kMaxSweepsInARow) continue;
      const double share = goal / imbalance / 2;
      descend_on_face(sign_changes_ == 0 ? share : std::max(share, 0.1), passes_left, team);
      in_a_row = 0;
    }
    return std::move(step_);
  }

 private:
  /// Minimises over each coefficient in turn, and returns the size of those changes.
  double sweep() {
    const MatrixXd& links = runs_->rows.links;
    if (links.size() > 0) total_ = links.cwiseProduct(moved_).rowwise().sum();
    double squares = 0;
    sign_changes_ = 0;
    for (Index k = 0; k < moved_.cols(); ++k) {
      // While a run is swept, the other outputs' share of its gradients is held in with its own.
      auto own = moved_.col(k);
      if (links.size() > 0) {
        total_ -= links.col(k).cwiseProduct(own);
        own -= links.col(k).cwiseProduct(total_);
      }
      for (Index j = runs_->runs[k].first; j < runs_->runs[k].end(); ++j)
        squares += update(j, own.data());
      if (links.size() > 0) {
        own += links.col(k).cwiseProduct(total_);
        total_ += links.col(k).cwiseProduct(own);
      }
    }
    return std::sqrt(squares);
  }

  double update(Index j, double* moved) {
    const ColumnView& column = runs_->columns[j];
    const double start = (*start_)[j];
    const double now = start + step_[j];
    const double slope = (*gradient_)[j] - column.dot(moved) - penalty_->l2[j] * now;
    const double l1 = penalty_->l1[j];
    const double best = std::clamp(-start, step_[j] + (slope - l1) * compliances_[j],
                                   step_[j] + (slope + l1) * compliances_[j]);
    const double change = best - std::exchange(step_[j], best);
    if (change == 0) return 0;
    sign_changes_ += l1 > 0 && !(now * (start + best) > 0) ? 1 : 0;
    column.add_to(change, moved);
    return change * change * curvatures_[j];
  }

  void multiply(const VectorXd& direction, const VectorXd& face, VectorXd& product) {
    runs_->times(direction, scores_);
    runs_->rows.couple(scores_);
    product = runs_->transpose_times(scores_, &face) + penalty_->l2.cwiseProduct(direction);
  }

  /// Coefficients that would cross zero stop there, as long as the objective still falls.
  void descend_on_face(double share, Index& passes_left, Team& team) {
    constexpr int kMaxShortenings = 8;
    const VectorXd now = *start_ + step_;
    const auto is_smooth = penalty_->l1.array() == 0;
    const VectorXd face = (is_smooth || now.array() != 0).select(compliances_, 0);
    scores_ = moved_;
    runs_->rows.couple(scores_);
    const VectorXd slope =
        imbalance_of(now, *gradient_ - runs_->transpose_times(scores_, &face), *penalty_);
    VectorXd direction = solve_by_products(
        [&](const VectorXd& vector, VectorXd& product) {
          team.poll();
          multiply(vector, face, product);
        },
        face, slope, share, passes_left);

    MatrixXd extra;
    for (int shortenings = 0; shortenings < kMaxShortenings; ++shortenings, direction /= 3) {
      const auto stays = is_smooth || (now + direction).array() * now.array() > 0;
      const VectorXd change = stays.select(direction, -now);
      runs_->times(change, extra);
      scores_ = extra;
      runs_->rows.couple(scores_);
      const double curved =
          extra.cwiseProduct(scores_).sum() + penalty_->l2.dot(change.cwiseAbs2());
      if (slope.dot(change) <= curved / 2) continue;
      step_ = stays.select(step_ + change, -*start_);
      moved_ += extra;
      return;
    }
  }

  const WeightedRuns* runs_;
  const VectorXd* start_;
  const VectorXd* gradient_;
  const Penalty* penalty_;
  VectorXd curvatures_;
  VectorXd compliances_;
  VectorXd step_;
  /// The runs times the step.
  MatrixXd moved_;
  Index sign_changes_ = 0;
  VectorXd total_;
  MatrixXd scores_;
};

class SweptCurvature : public DiagonalCurvature {
 public:
  SweptCurvature(std::unique_ptr<WeightedRuns> runs, double& passes, Team& team)
      : DiagonalCurvature(runs->squares), runs_(std::move(runs)), passes_(&passes), team_(&team) {}

  VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                Aim aim) override {
    Index passes_left = kMaxPasses;
    VectorXd result = StepSearch(*runs_, coef, gradient, penalty).run(aim, passes_left, *team_);
    // One Hessian would serve for several steps.
    *passes_ = passes_left > 0
                   ? std::max(*passes_, 2 * static_cast<double>(kMaxPasses - passes_left))
                   : *passes_ + 2 * kMaxPasses;
    return result;
  }

 private:
  std::unique_ptr<WeightedRuns> runs_;
  double* passes_;
  Team* team_;
};

}  // namespace

std::unique_ptr<Curvature> swept_curvature(const ColumnRuns& columns, const MatrixXd& of_rows,
                                           double& passes, Team& team) {
  return std::make_unique<SweptCurvature>(std::make_unique<WeightedRuns>(columns, of_rows), passes,
                                          team);
}

}  // namespace snapline::internal
