// From the Hessians of maximum-likelihood fits to what `Inference` works on.
#pragma once

#include <optional>
#include <vector>

#include "models/retained.h"
#include "solvers/row_likelihood.h"

namespace snapline::internal {

struct Information {
  /// From the Hessian of a mean log-loss. Nothing if rounding errors hide a direction of it.
  static std::optional<Information> of(const MatrixXd& hessian, Index outputs, Team& team);

  /// The sum of the Hessian's blocks for each output.
  MatrixXd summed;
  /// A matrix V, with a run of rows for each output, such that V V' is the inverse. That of a
  /// multinomial model is for coefficients that add up to zero.
  MatrixXd root;
};

/// `plain` and `whitening` are those of least squares on the table. The result's means and factor
/// weigh each row by its curvature, so rows that are predicted with certainty cost it no digits.
RetainedMoments retain_information(const Table& table, const RetainedMoments& plain,
                                   const Whitening& whitening, const Coordinates& coordinates,
                                   const std::vector<Information>& informations, Index scores,
                                   Team& team);

}  // namespace snapline::internal
