#include "solvers/errors_in_variables.h"

namespace snapline::internal {

Spectrum FactoredRegression::spectrum_of(MatrixXd inverse, Team& team) const {
  const auto scales = scale.head(inverse.rows());
  inverse = (scales / scales.maxCoeff()).asDiagonal() * inverse;
  inverse /= inverse.cwiseAbs().maxCoeff();
  Spectrum spectrum = with_svd ? spectrum_by_svd(inverse) : spectrum_by_eigensolver(inverse, team);
  spectrum.values /= double{spectrum.values[0]};
  return spectrum;
}

Cluster::Cluster(const VectorXd& values, double error) {
  while (size < values.size() && values[size] >= (1 - error) * values[0]) ++size;
  if (size < values.size()) gap = 1 - values[size] / values[0];
}

}  // namespace snapline::internal
