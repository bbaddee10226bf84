#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "data/reduce.h"
#include "solvers/spectrum.h"

namespace snapline::internal {

Spectrum spectrum_by_eigensolver(const MatrixXd& square, Team& team) {
  // The solver reads the lower triangle, and sorts upwards.
  const MatrixXd gram = reduce(square, Form::kGram, team).transpose();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(gram);
  if (solver.info() != Eigen::Success)
    throw std::runtime_error("The eigensolver did not converge.");
  return {solver.eigenvalues().reverse().cwiseMax(0).cwiseSqrt(),
          solver.eigenvectors().rowwise().reverse(),
          {}};
}

}  // namespace snapline::internal
