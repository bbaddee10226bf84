#include <doctest/doctest.h>

#include <cstdint>

#include "data/reduce.h"
#include "kernels/cholesky.h"
#include "kernels/compensated.h"
#include "kernels/multiply.h"
#include "kernels/pack.h"
#include "support.h"

namespace snapline::testing {
namespace {

using namespace internal;  // NOLINT(*-using-namespace)

template <typename Scalar, int Order>
void check_pack(Index rows, Index cols) {
  const MatrixXd values = (10 * random_matrix(rows, cols)).array().abs().round();
  Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Order> source(rows, cols);
  source = values.cast<Scalar>();
  const VectorXd scale = VectorXd::Constant(cols, 4);
  const VectorXd shift = random_matrix(cols, 1, 2);
  const VectorXd factor = random_matrix(padded(rows), 1, 3);

  MatrixXd found = MatrixXd::Constant(padded(rows), cols, 99);
  pack(source, {scale.data(), shift.data(), factor.data()}, as_block(found));

  MatrixXd expected = MatrixXd::Zero(padded(rows), cols);
  expected.topRows(rows) =
      factor.head(rows).asDiagonal() * ((4 * values).rowwise() - shift.transpose());
  CHECK(found == expected);
}

TEST_CASE_TEMPLATE("packing reads every shape in either order", Scalar, double, float, Eigen::half,
                   std::int8_t, std::uint64_t) {
  for (const Index rows : {1, 7, 8, 21}) {
    for (Index cols = 1; cols <= 20; ++cols) {
      check_pack<Scalar, Eigen::RowMajor>(rows, cols);
      check_pack<Scalar, Eigen::ColMajor>(rows, cols);
    }
  }
}

TEST_CASE("both forms of the reduce give the cross products, at every edge of a tile") {
  const Execution execution{3};
  Team team(execution);
  const auto check = [&](Index rows, Index cols) {
    CAPTURE(rows);
    CAPTURE(cols);
    const MatrixXd matrix = random_matrix(rows, cols);
    const MatrixXd expected = gram_of(matrix);
    CHECK(relative_error(reduce(matrix, Form::kGram, team), upper_of(expected)) < 1e-14);
    const MatrixXd factor = reduce(matrix, Form::kFactor, team);
    CHECK(factor == upper_of(factor));
    CHECK(relative_error(gram_of(factor), expected) < 1e-14);
  };
  for (Index cols = 1; cols <= 26; ++cols) {
    for (const Index rows : {1, 9, 300}) check(rows, cols);
  }
  check(30'000, 15);
  check(1200, 140);
  check(270, 263);
}

TEST_CASE("Cholesky factors what is positive definite, and only that") {
  const Execution execution{2};
  Team team(execution);
  for (const Index size : {1, 5, 24, 25, 49, 131}) {
    const MatrixXd gram = gram_of(random_matrix(size + 10, size));
    MatrixXd factor = upper_of(gram);
    REQUIRE(cholesky_in_place(factor, team));
    CHECK(relative_error(gram_of(upper_of(factor)), gram) < 1e-14);

    factor = gram;
    factor(size - 1, size - 1) = 0;
    CHECK_FALSE(cholesky_in_place(factor, team));
  }
}

TEST_CASE("a product is the same in place and packed") {
  const MatrixXd matrix = random_matrix(301, 77);
  const MatrixXd stored_by_rows = matrix.transpose();
  for (const Index targets : {1, 5}) {
    const MatrixXd right = random_matrix(77, targets, 2);
    for (const MatrixView& view : {MatrixView(matrix), MatrixView(stored_by_rows.transpose())}) {
      MatrixXd found = MatrixXd::Zero(301, targets);
      add_product(view, right, found);
      CHECK(relative_error(found, product(matrix, right)) < 1e-14);
    }
  }
}

TEST_CASE("compensated kernels keep what a double would round away") {
  // (1 + e)^2 - (1 + 2e) is e^2, sixty bits below the terms.
  constexpr double kSmall = 0x1p-30;
  MatrixXd column = MatrixXd::Constant(kLine, 1, 1 + kSmall);
  VectorXd high = VectorXd::Constant(kLine, 1 + 2 * kSmall);
  VectorXd low = VectorXd::Zero(kLine);
  const DoubleDouble coef{1 + kSmall, 0};

  subtract_extended(as_block(column), &coef, {high.data(), low.data()});
  CHECK(high[0] + low[0] == -kSmall * kSmall);

  DoubleDouble sum{-kLine * (1 + 2 * kSmall), 0};
  low.setZero();
  add_extended_products(as_block(column), {column.data(), low.data()}, &sum);
  CHECK(rounded(sum) == kLine * kSmall * kSmall);
}

}  // namespace
}  // namespace snapline::testing
