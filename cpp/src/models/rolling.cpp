// The rows are cut into stretches, one for each lane. A window is the end of one stretch and the
// start of the next: the factors of all such ends are built backwards, those of the starts
// forwards, and each fit merges one of each. Without a window, a stretch starts from the merge of
// all before.
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "data/checks.h"
#include "snapline/batch.h"
#include "solvers/lane_solver.h"

namespace snapline {
namespace internal {
namespace {

constexpr Index kMaxRollingColumns = 200;
// The factors of a run of ends should stay in the cache.
constexpr Index kEndsBytes = 1 << 18;
constexpr Index kRollingAddedRows = 32;
constexpr Index kLeastStretch = 256;

struct RollingPlan {
  const BatchTable* batch;
  /// The rows in a stretch, and in a run: the part of it that is worked on at a time.
  Index stretch;
  Index run;
  double decay;
  Index min_rows;
  Index first_allowed;
  /// Whether any row leaves the window.
  bool has_window;

  [[nodiscard]] LaneFactor empty_factor() const {
    return {batch->table.predictors(), batch->table.has_intercept()};
  }
};

/// Works on the stretches from `first` on, one in each lane.
class Roller {
 public:
  Roller(const RollingPlan& plan, RollingFit& fit, Team& team)
      : solver_(*plan.batch, fit),
        plan_(&plan),
        fit_(&fit),
        team_(&team),
        rows_(*plan.batch, plan.run + 1, team),
        start_(plan.empty_factor()) {}

  /// The factor of all their rows.
  LaneFactor total(Index first) {
    LaneFactor whole = plan_->empty_factor();
    for (Index k = runs() - 1; k >= 0; --k) add_run(whole, first, k);
    return whole;
  }

  void fit_after(Index first, const LaneFactor& earlier) {
    start_ = earlier;
    for (Index k = 0; k < runs(); ++k) fit_run(first, k, false);
  }

  // Only the ends of one run are held at a time, with one more for each run to start them from.
  void fit_windows(Index first) {
    ends_.resize(plan_->run, start_);
    later_.resize(runs(), start_);
    later_.back().clear();
    for (Index k = runs() - 1; k > 0; --k) add_run(later_[k - 1] = later_[k], first - 1, k);

    start_.clear();
    for (Index k = 0; k < runs(); ++k) {
      read_aged(first - 1, k);
      const Index last = rows_.size() - 1;
      ends_[last] = later_[k];
      for (Index t = last; t > 0; --t) (ends_[t - 1] = ends_[t]).add(rows_[t], 1);
      fit_run(first, k, true);
    }
  }

 private:
  [[nodiscard]] Index runs() const { return divide_up(plan_->stretch, plan_->run); }
  [[nodiscard]] Range run_of(Index k) const {
    return Range{0, plan_->stretch}.piece(k, plan_->run);
  }

  void read(Index first, Range run) {
    team_->poll();
    for (int lane = 0; lane < kLanes; ++lane)
      rows_.read(lane, Range{(first + lane) * plan_->stretch + run.first, run.size});
    rows_.interleave(run.size);
  }

  /// With the weights that the rows have at the end of their stretch.
  void read_aged(Index first, Index k) {
    read(first, run_of(k));
    rows_.age(plan_->decay, plan_->stretch - run_of(k).end());
  }

  void add_run(LaneFactor& factor, Index first, Index k) {
    read_aged(first, k);
    const Range all{0, rows_.size()};
    for (Index piece = 0; piece < all.pieces(kRollingAddedRows); ++piece) {
      const Range some = all.piece(piece, kRollingAddedRows);
      factor.add(rows_[some.first], some.size);
    }
  }

  void fit_run(Index first, Index k, bool with_ends) {
    const Index count = plan_->batch->table.rows();
    const Range run = run_of(k);
    read(first, {run.first, run.size + 1});  // The last row is only forecast.
    for (Index t = 0; t < run.size; ++t) {
      start_.decay(plan_->decay);
      start_.add(rows_[t], 1);
      if (with_ends) {
        if (plan_->decay < 1) ends_[t].decay(std::pow(plan_->decay, run.first + t + 1));
        ends_[t].merge(start_, spare_);
      }
      LaneSolver::Places places;
      for (int lane = 0; lane < kLanes; ++lane) {
        const Index row = (first + lane) * plan_->stretch + run.first + t;
        places[lane] = row < count ? row : -1;
      }
      solver_.solve(with_ends ? ends_[t] : start_, places, plan_->min_rows, plan_->first_allowed);
      const Lanes forecast = solver_.forecast(rows_[t + 1]);
      for (int lane = 0; lane < kLanes; ++lane) {
        if (places[lane] >= 0 && places[lane] + 1 < count)
          fit_->forecast[places[lane] + 1] = forecast[lane];
      }
    }
  }

  LaneSolver solver_;
  const RollingPlan* plan_;
  RollingFit* fit_;
  Team* team_;
  LaneRows rows_;
  LaneFactor start_;
  /// Of the stretch before: the rows after each of this run's, and those after each run.
  std::vector<LaneFactor> ends_;
  std::vector<LaneFactor> later_;
  std::vector<Lanes> spare_;
};

RollingPlan plan_rolling(const BatchTable& batch, const RollingOptions& options) {
  const Index least = least_rows(batch);
  if (options.window) {
    const std::string enough =
        text("be at least ", least, least > 1 ? ", a row for each parameter" : "");
    require(*options.window >= least, "window", enough.c_str(), *options.window);
  }
  if (options.min_rows)
    require(*options.min_rows >= 0, "min_rows", "be at least 0", *options.min_rows);
  if (options.window && options.min_rows)
    require(*options.min_rows <= *options.window, "min_rows", "be at most window",
            *options.min_rows);
  if (options.halflife) require(*options.halflife > 0, "halflife", "be above 0", *options.halflife);

  const Index rows = batch.table.rows();
  const bool has_window = options.window && *options.window < rows;
  const Index stretch =
      has_window ? *options.window
                 : std::max(std::min(rows, kLeastStretch), divide_up(rows, kMaxSegments));
  const Index width = batch.table.cols() + 2;
  const Index cached = kEndsBytes / (width * width * static_cast<Index>(sizeof(Lanes)));
  const Index balanced = has_window ? static_cast<Index>(std::sqrt(stretch)) : 1;
  return {&batch,
          stretch,
          std::min(stretch, std::max(cached, balanced)),
          options.halflife ? std::exp2(-1 / *options.halflife) : 1,
          std::max(least, options.min_rows.value_or(0)),
          options.window && !options.min_rows ? *options.window - 1 : 0,
          has_window};
}

/// For each vector of stretches, the factors of all the rows before each.
std::vector<LaneFactor> factors_before(const RollingPlan& plan, RollingFit& fit, Index vectors,
                                       double work, Team& team) {
  std::vector<LaneFactor> factors(vectors, plan.empty_factor());
  team.parallel_for(vectors, work,
                    [&](Index k) { factors[k] = Roller(plan, fit, team).total(k * kLanes); });
  LaneFactor so_far = plan.empty_factor();
  LaneFactor own = so_far;
  std::vector<Lanes> spare;
  for (LaneFactor& factor : factors) {
    for (int lane = 0; lane < kLanes; ++lane) {
      team.poll();
      own.copy_lane(0, factor, lane);
      factor.copy_lane(lane, so_far, 0);
      so_far.decay(std::pow(plan.decay, plan.stretch));
      so_far.merge(own, spare);
    }
  }
  return factors;
}

}  // namespace
}  // namespace internal

RollingFit rolling_ols(const Data& data, const RollingOptions& options,
                       const Execution& execution) {
  using namespace internal;
  Team team(execution);
  const BatchTable batch(data, options, "rolling_ols", kMaxRollingColumns, team);
  const RollingPlan plan = plan_rolling(batch, options);
  const Index rows = batch.table.rows();
  RollingFit fit;
  make_room(fit, batch, rows);
  fit.forecast.resize(rows);
  fit.forecast[0] = std::numeric_limits<double>::quiet_NaN();

  const Range vectors{0, divide_up(rows, plan.stretch * kLanes)};
  const auto width = static_cast<double>(batch.table.cols() + 1);
  const double work = static_cast<double>(rows) * width * (width * width + 200);
  if (!plan.has_window) {
    const std::vector<LaneFactor> before =
        factors_before(plan, fit, vectors.size, work / width, team);
    team.parallel_for(vectors.size, work,
                      [&](Index k) { Roller(plan, fit, team).fit_after(k * kLanes, before[k]); });
    return fit;
  }
  const Index together = std::max<Index>(1, vectors.size / kMaxSegments);
  team.parallel_for(vectors.pieces(together), work, [&](Index task) {
    Roller roller(plan, fit, team);
    const Range some = vectors.piece(task, together);
    for (Index k = some.first; k < some.end(); ++k) roller.fit_windows(k * kLanes);
  });
  return fit;
}

}  // namespace snapline
