#include <Eigen/SVD>
#include <stdexcept>

#include "solvers/spectrum.h"

namespace snapline::internal {

Spectrum spectrum_by_svd(const MatrixXd& square) {
  constexpr int kVectors = Eigen::ComputeFullU | Eigen::ComputeFullV;
#if EIGEN_VERSION_AT_LEAST(5, 0, 0)
  const Eigen::BDCSVD<MatrixXd, kVectors> svd(square);
#else
  const Eigen::BDCSVD<MatrixXd> svd(square, kVectors);
#endif
  if (svd.info() != Eigen::Success) throw std::runtime_error("The SVD did not converge.");
  return {svd.singularValues(), svd.matrixV(), svd.matrixU()};
}

}  // namespace snapline::internal
