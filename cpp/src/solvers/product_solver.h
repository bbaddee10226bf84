#pragma once

#include <functional>
#include <vector>

#include "kernels/block.h"

namespace snapline::internal {

/// Stands for the inverse of a Hessian: that of its diagonal, once the columns are centred.
class Preconditioner {
 public:
  /// `compliances` has one over each diagonal entry, or zero for a coefficient that is left out. If
  /// there are `overlaps`, each run starts with an intercept, and they are the Hessian's entries
  /// with that. The runs must outlive the result.
  Preconditioner(VectorXd compliances, VectorXd overlaps, const std::vector<Range>& runs);

  void apply(const VectorXd& vector, VectorXd& result) const;

 private:
  VectorXd compliances_;
  VectorXd means_;
  const std::vector<Range>* runs_;
};

/// Solves A x = right by conjugate gradients. `share_of` takes the first imbalance to the share of
/// it that may be left.
VectorXd solve_by_products(const std::function<void(const VectorXd&, VectorXd&)>& multiply,
                           const Preconditioner& preconditioner, VectorXd right,
                           const std::function<double(double)>& share_of, Index& steps_left);

}  // namespace snapline::internal
