#include <doctest/doctest.h>

#include "data/reduce.h"
#include "solvers/spectrum.h"
#include "solvers/triangle.h"
#include "solvers/updated_factor.h"
#include "support.h"

namespace snapline::testing {
namespace {

using namespace internal;  // NOLINT(*-using-namespace)

TEST_CASE("the estimate of the smallest singular value is close, and ignores units") {
  const Execution execution;
  Team team(execution);
  for (const Index size : {1, 4, 30, 90}) {
    MatrixXd matrix = random_matrix(size + 3, size);
    matrix.colwise().normalize();
    const MatrixXd factor = reduce(matrix, Form::kFactor, team);
    const double smallest = spectrum_by_svd(factor).values[size - 1];
    const VectorXd units = (20 * random_matrix(size, 1)).array().exp();

    const double estimate = Triangle(factor * units.asDiagonal()).smallest();
    CHECK(estimate >= smallest * (1 - 1e-10));
    CHECK(estimate <= smallest * 3);
  }
  CHECK(Triangle(MatrixXd{{1, 1}, {0, 0}}).smallest() == 0);
}

TEST_CASE("the eigensolver and the SVD agree on the top of a spectrum") {
  const Execution execution;
  Team team(execution);
  const MatrixXd square = random_matrix(40, 40);
  const Spectrum by_svd = spectrum_by_svd(square);
  const Spectrum by_eigensolver = spectrum_by_eigensolver(square, team);
  CHECK(relative_error(product(square, by_svd.right), by_svd.left * by_svd.values.asDiagonal()) <
        1e-13);
  CHECK(relative_error(by_eigensolver.values.head(10), by_svd.values.head(10)) < 1e-13);
  CHECK(std::abs(by_eigensolver.right.col(0).dot(by_svd.right.col(0))) > 1 - 1e-13);
}

TEST_CASE("a factor that loses a column solves the system of the rest") {
  const Execution execution;
  Team team(execution);
  const MatrixXd matrix = random_matrix(20, 6);
  const MatrixXd upper = reduce(matrix, Form::kFactor, team);
  for (Index removed = 0; removed < 6; ++removed) {
    UpdatedFactor factor(6);
    for (Index j = 0; j < 6; ++j) factor.append(upper.col(j).head(j), upper(j, j));
    factor.remove(removed);

    MatrixXd rest(20, 5);
    for (Index j = 0; j < 5; ++j) rest.col(j) = matrix.col(j < removed ? j : j + 1);
    const VectorXd right = random_matrix(5, 1);
    const VectorXd solution = factor.solve(factor.solve_transposed(right));
    CHECK(relative_error(product(gram_of(rest), solution), right) < 1e-13);
  }
}

}  // namespace
}  // namespace snapline::testing
