#pragma once

#include <array>
#include <vector>

#include "data/lane_rows.h"
#include "solvers/lane_factor.h"

namespace snapline::internal {

/// Gives a batch room for so many fits, without touching it.
void make_room(BatchFit& fit, const BatchTable& batch, Index count);

/// The fewest rows that can determine a fit.
Index least_rows(const BatchTable& batch);

/// Solves the problem in each lane, and writes the results in the user's units.
class LaneSolver {
 public:
  /// Where each lane's fit goes; -1 for nowhere.
  using Places = std::array<Index, kLanes>;

  LaneSolver(const BatchTable& batch, BatchFit& fit);

  /// A fit before the place `first_allowed` has too few rows in any case.
  void solve(const LaneFactor& factor, const Places& places, Index min_rows,
             Index first_allowed = 0);
  /// What the last fits predict for a row, as `LaneRows` has it; NaN where there was none.
  [[nodiscard]] Lanes forecast(const Lanes* row) const;

 private:
  /// Returns a sum that is finite where the values are in range.
  Lanes take_means(const LaneFactor& factor);
  void invert(const LaneFactor& factor);
  /// Sets the variances, and returns how far noise could go towards making the columns dependent.
  Lanes assess(const LaneFactor& factor);
  [[nodiscard]] Lanes residual_squares(const LaneFactor& plain) const;
  [[nodiscard]] Lanes intercept_variance(Lanes root_weight) const;
  void write_scaled(const std::vector<Lanes>& values, int lane, double factor,
                    MatrixXd::ColXpr target) const;
  [[nodiscard]] Lanes mean(Index j) const { return anchor_[j] + offset_[j]; }

  const BatchTable* batch_;
  BatchFit* fit_;
  Index p_;
  VectorXd penalty_roots_;
  LaneFactor penalised_;
  std::vector<Lanes> spare_;
  /// By rows.
  std::vector<Lanes> inverse_;
  /// These have an entry for each predictor, and the last two one more for y.
  std::vector<Lanes> coef_;
  std::vector<Lanes> errors_;
  std::vector<Lanes> anchor_;
  std::vector<Lanes> offset_;
  /// 0, or NaN in the lanes that failed.
  Lanes failure_{};
};

}  // namespace snapline::internal
