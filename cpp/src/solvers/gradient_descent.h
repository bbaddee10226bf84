#pragma once

#include <optional>
#include <vector>

#include "kernels/team.h"
#include "snapline/eigen.h"

namespace snapline::internal {

struct DescentRule {
  /// If unset, each step is fitted to the curvature that the last one met.
  std::optional<double> step_size;
  /// It stops at a gradient this small beside the target.
  double tol = 0;
  Index max_iter = 0;
};

struct Descent {
  VectorXd coef;
  /// |target - factor coef|^2 + remainder.
  double rss = 0;
  /// The objective at the start and after each step. It never rises.
  std::vector<double> losses;
  bool converged = false;
};

/// Minimises that RSS, or if there are `noise_scale`s, the RSS over |noise_scale coef|^2. The steps
/// are taken on columns of unit norm, along the gradient of half the RSS, or of half that ratio
/// times its present denominator.
///
/// Throws `NoSolution` if a fixed step makes the objective rise.
Descent descend(const MatrixXd& factor, const VectorXd& target, double remainder,
                const VectorXd& noise_scale, const VectorXd& start, const DescentRule& rule,
                Team& team);

}  // namespace snapline::internal
