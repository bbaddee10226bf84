#pragma once

#include "solvers/working_set.h"

namespace snapline::internal {

/// Coordinate descent on a working set's Gram matrix, under any penalty that is a sum over the
/// coefficients. It works on a copy of the set's point.
class CoordinateDescent {
 public:
  explicit CoordinateDescent(const WorkingSet& set)
      : set_(&set), coef_(set.coef), gradient_(set.gradient + set.penalty.l2.cwiseProduct(coef_)) {}

  /// Sets each coefficient in turn to minimiser(slot, pull, coefficient), which is to minimise
  /// |column|^2 b^2 / 2 - pull b plus the penalty.
  template <typename Minimiser>
  void sweep(const Minimiser& minimiser) {
    for (Index j = 0; j < coef_.size(); ++j) {
      const double best = minimiser(j, gradient_[j] + set_->gram(j)[j] * coef_[j], coef_[j]);
      if (best == coef_[j]) continue;
      gradient_ -= (best - coef_[j]) * set_->gram(j);
      coef_[j] = best;
    }
  }

  /// What takes the set to this point.
  [[nodiscard]] VectorXd step() const { return coef_ - set_->coef; }
  [[nodiscard]] const VectorXd& coef() const { return coef_; }

 private:
  const WorkingSet* set_;
  VectorXd coef_;
  VectorXd gradient_;
};

/// For the elastic net: sweeps until hardly any coefficient changes its sign, or leaves or reaches
/// zero.
void find_support_by_coordinate_descent(WorkingSet& set, Budget& budget);

}  // namespace snapline::internal
