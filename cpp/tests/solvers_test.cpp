#include <doctest/doctest.h>

#include "data/design.h"
#include "data/reduce.h"
#include "solvers/eigensystem.h"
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
  const Eigensystem system(gram_of(square), team);
  CHECK(relative_error(product(square, by_svd.right), by_svd.left * by_svd.values.asDiagonal()) <
        1e-13);
  CHECK(relative_error(system.values().head(10).cwiseSqrt(), by_svd.values.head(10)) < 1e-13);
  CHECK(std::abs(system.vectors(1, team).col(0).dot(by_svd.right.col(0))) > 1 - 1e-13);
}

TEST_CASE("a factor that gains and loses columns solves the system of those that it has") {
  const Execution execution;
  Team team(execution);
  MatrixXd matrix = random_matrix(90, 70);
  matrix.col(60) = matrix.col(3) + matrix.col(55);
  const MatrixXd gram = gram_of(matrix);
  for (const Indices& removed : {Indices{0}, Indices{68}, Indices{2, 3, 20, 41, 67, 68}}) {
    UpdatedFactor factor(70);
    factor.reset(53, 1e-9, team, [&](Strided<double> out) {
      MatrixXd::Map(out.data, out.stride, 53).topRows(53) = gram.topLeftCorner(53, 53);
    });
    const MatrixXd above = with_padding(gram.topRightCorner(53, 17));
    Indices members = all_indices(53);
    for (const Index k :
         factor.append(as_block(above), gram.bottomRightCorner(17, 17), 1e-9, team)) {
      members.push_back(53 + k);
    }
    REQUIRE(members.size() == 69);
    CHECK(members[60] == 61);

    factor.remove(removed);
    for (auto position = removed.rbegin(); position != removed.rend(); ++position) {
      members.erase(members.begin() + *position);
    }
    const VectorXd right = random_matrix(size_of(members), 1);
    const VectorXd solution = factor.solve(factor.solve_transposed(right));
    CHECK(relative_error(product(gram(members, members), solution), right) < 1e-12);
  }
}

}  // namespace
}  // namespace snapline::testing
