// What total and data least squares share.
#pragma once

#include <optional>
#include <vector>

#include "snapline/inference.h"

namespace snapline {

/// What to add to X and to y for the model to hold exactly.
template <typename Scalar>
struct Corrections {
  Eigen::MatrixX<Scalar> x;
  Eigen::VectorX<Scalar> y;
};

struct ErrorsInVariablesFit : LinearFit {
  /// The Frobenius norm of the weighted correction, with each column over its noise scale.
  double correction_norm = 0.0;
  /// For each column of [X y], the size of its errors beside the others'; 0 if it is exact.
  VectorXd noise_scale;
  RetainedMoments retained;

  /// The smallest corrections for these rows, whose weights do not matter.
  [[nodiscard]] Corrections<double> corrections(const Data& data,
                                                const Execution& execution = {}) const;

  /// By the large-sample formula of Fuller (1987, Measurement Error Models, section 2.3), for
  /// independent, normal errors whose variances are inverse to the weights.
  [[nodiscard]] Inference inference(const Execution& execution = {}) const;
};

}  // namespace snapline
