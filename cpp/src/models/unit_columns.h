#pragma once

#include <optional>
#include <utility>

#include "solvers/penalty.h"
#include "solvers/ridge_penalty.h"

namespace snapline::internal {

/// A table's predictors with norms of at most 1, and the elastic-net penalty in those units. The
/// table and the penalty factors must outlive it.
class UnitColumns {
 public:
  /// The norm of what the columns explain, in packed units, and the power of two in those.
  struct TargetSize {
    double norm = 1;
    int exponent = 0;
  };

  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] const Table& table() const { return scaling_.table(); }

 protected:
  UnitColumns(Scaling scaling, const std::optional<VectorXd>& penalty_factor)
      : scaling_(std::move(scaling)), penalty_factor_(&penalty_factor) {}

  /// Comes once the scaling is settled. A column is made shorter than 1 only to keep the curvature
  /// that `ridge` gives it in range.
  void choose_factors(const RidgePenalty& ridge);

  /// The solvers' penalty at their alpha of 1, for the user's l1_alpha |coef|_1 and this ridge.
  [[nodiscard]] Penalty penalty_for(TargetSize target, double l1_alpha,
                                    const RidgePenalty& ridge) const;
  /// An alpha of the user's that leaves out every penalised column, but only just if one of them is
  /// the target. With it as their 1, the solvers' alphas are of a moderate size.
  [[nodiscard]] double natural_alpha_for(TargetSize target) const;
  [[nodiscard]] double penalty_factor(Index j) const {
    return *penalty_factor_ ? (**penalty_factor_)[j] : 1;
  }

  Scaling scaling_;
  /// A unit column is the packed one times its factor.
  VectorXd factors_;

 private:
  const std::optional<VectorXd>* penalty_factor_;
};

/// Whether a table is best reduced to its Gram matrix.
bool is_tall(const Table& table);

void require_penalty_factor(const std::optional<VectorXd>& penalty_factor, const Table& table);
void require_l1_ratio(double l1_ratio);
void require_l1_ratios(const std::vector<double>& l1_ratios);

}  // namespace snapline::internal
