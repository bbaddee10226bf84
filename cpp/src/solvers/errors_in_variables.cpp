#include "solvers/errors_in_variables.h"

#include "data/reduce.h"
#include "solvers/eigensystem.h"

namespace snapline::internal {

Spectrum FactoredRegression::spectrum_of(MatrixXd inverse, bool only_cluster, Team& team) const {
  const auto scales = noise_scale.head(inverse.rows());
  inverse = (scales / scales.maxCoeff()).asDiagonal() * inverse;
  inverse /= inverse.cwiseAbs().maxCoeff();
  Spectrum spectrum;
  if (with_svd) {
    spectrum = spectrum_by_svd(inverse);
  } else {
    const Eigensystem system(reduce(inverse, Form::kGram, team), team);
    spectrum.values = system.values().cwiseMax(0).cwiseSqrt();
    spectrum.right = system.vectors(
        only_cluster ? Cluster(spectrum.values, 2 * error).size : inverse.cols(), team);
  }
  spectrum.values /= double{spectrum.values[0]};
  return spectrum;
}

Cluster::Cluster(const VectorXd& values, double error) {
  while (size < values.size() && values[size] >= (1 - error) * values[0]) ++size;
  if (size < values.size()) gap = 1 - values[size] / values[0];
}

}  // namespace snapline::internal
