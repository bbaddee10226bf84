#pragma once

#include <optional>

#include "data/scaling.h"
#include "snapline/best_subset.h"

namespace snapline::internal {

/// Weighs the RSS of subsets against their sizes.
class SizeChooser {
 public:
  /// Throws `InvalidInput` if the table cannot have the options' criterion.
  SizeChooser(const Scaling& scaling, const BestSubsetOptions& options, Team& team);

  /// Unset if alpha chooses.
  [[nodiscard]] std::optional<Criterion> criterion() const { return criterion_; }

  /// `shares` has each size's RSS as a share of the target's, and exactly 0 for an exact fit.
  [[nodiscard]] VectorXd values(const VectorXd& shares) const;
  /// The best size from `least` on, and of equals the smallest.
  [[nodiscard]] Index choose(const VectorXd& shares, Index least) const;

 private:
  [[nodiscard]] double value(Index size, double share) const;

  const Table* table_;
  std::optional<Criterion> criterion_;
  double alpha_;
  Index included_;
  /// The root of the target's sum of squares, and that over Cp's sigma.
  double norm_;
  double norm_in_sigmas_ = 0;
};

}  // namespace snapline::internal
