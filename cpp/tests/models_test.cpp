// The public API, on shapes that take every route, so that the sanitizers see them all.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "snapline/snapline.h"
#include "support.h"

namespace snapline::testing {
namespace {

constexpr std::array<std::array<Index, 2>, 6> kShapes{
    {{5, 1}, {43, 9}, {9000, 30}, {300, 135}, {14, 600}, {135, 200}}};

TEST_CASE("ols and ridge solve their normal equations by every method") {
  for (const auto& [rows, cols] : kShapes) {
    const Problem problem(rows, cols, cols < 10 ? 40 : 2);
    const double size = problem.x.norm() * problem.y.norm();
    for (const Method method : kRidgeMethods) {
      CHECK(problem.gradient(ols(problem.data(), {true, method})).norm() < 1e-13 * size);
      const RidgeFit fit = ridge(problem.data(), {2.5, true, false, method});
      CHECK((problem.gradient(fit) - 2.5 * fit.coef).norm() < 1e-13 * size);
    }
  }
}

TEST_CASE("the elastic net meets its optimality conditions") {
  for (const auto& [rows, cols] : kShapes) {
    Problem problem(rows, cols);
    problem.x.col(cols - 1) = problem.x.col(0);
    for (const double l1_ratio : {1.0, 0.5, 0.001}) {
      const ElasticNetFit fit = elastic_net(problem.data(), {{}, 0.01, l1_ratio});
      const MatrixXd pull =
          (problem.gradient(fit) / problem.weights.sum() / 0.01 - (1 - l1_ratio) * fit.coef) /
          l1_ratio;
      CHECK(fit.converged);
      CHECK(pull.cwiseAbs().maxCoeff() < 1 + 1e-7);
      CHECK(pull.cwiseProduct(fit.coef).sum() ==
            doctest::Approx(fit.coef.lpNorm<1>()).epsilon(1e-7));
    }
  }
}

TEST_CASE("tls and dls are stationary: the gradient is minus the squared correction times coef") {
  for (const auto& [rows, cols] : kShapes) {
    if (rows < cols) continue;
    const Problem problem(rows, cols);
    const auto check = [&](const auto& fit) {
      const double squared = fit.correction_norm * fit.correction_norm;
      CHECK(relative_error(problem.gradient(fit), -squared * fit.coef) < 1e-9);
    };
    for (const Method method : kTlsMethods) check(tls(problem.data(), {true, method}));
    check(dls(problem.data()));
  }
}

TEST_CASE("a rank warning lists the columns") {
  Problem problem(50, 5);
  problem.x.col(3) = 2 * problem.x.col(1);
  const OlsFit fit = ols(problem.data());
  CHECK(fit.rank == 4);
  REQUIRE(fit.warnings.size() == 1);
  CHECK(fit.warnings[0].code == Warning::Code::kRankDeficient);
  CHECK(fit.warnings[0].columns == std::vector<Index>{1, 3});
  CHECK(fit.coef(3) == doctest::Approx(2 * fit.coef(1)).epsilon(1e-12));

  CHECK(thrown_by<NoSolution>([&] { tls(problem.data()); }).cause ==
        NoSolution::Cause::kDoesNotExist);
  CHECK(thrown_by<NoSolution>([&] { ols(problem.data(), {true, Method::kCholesky}); }).cause ==
        NoSolution::Cause::kIllConditioned);
}

TEST_CASE("degenerate tables have a least-norm fit") {
  for (const Index rows : {1, 2, 9}) {
    for (const Index cols : {1, 3, 70}) {
      const MatrixXd x = MatrixXd::Constant(rows, cols, 1e300);
      const VectorXd y = VectorXd::Constant(rows, 5);
      for (const Method method : {Method::kAuto, Method::kSvd}) {
        CHECK(ols({x, y}, {true, method}).rank == 0);
        CHECK(ridge({x, y}, {1, true, false, method}).coef.isZero(0));
        CHECK(ols({x, y}, {false, method}).coef.sum() * 1e300 == doctest::Approx(5));
      }
      CHECK(lasso({x, y}).intercept[0] == 5);
    }
  }
}

TEST_CASE("invalid input says where it is") {
  Problem problem(500, 4);
  problem.x(321, 2) = std::numeric_limits<double>::quiet_NaN();
  const auto error = thrown_by<InvalidInput>([&] { lasso(problem.data()); });
  CHECK(error.argument == "X");
  CHECK(error.row == 321);
  CHECK(error.column == 2);

  CHECK(thrown_by<InvalidInput>([&] { ols(problem.data(), {true, Method::kEigen}); }).argument ==
        "method");
  CHECK(thrown_by<InvalidInput>([&] { ols(problem.data(), {}, {-1}); }).argument == "threads");
  CHECK(thrown_by<InvalidInput>([] { ols({}); }).argument == "X");
}

TEST_CASE("blocks, maps and other element types are read in place") {
  const Eigen::MatrixXi whole = (10 * random_matrix(40, 6)).cast<int>();
  const MatrixXd x = whole.block(3, 1, 30, 4).cast<double>();
  const VectorXd y = whole.col(5).tail(30).cast<double>();
  const Eigen::MatrixXi flipped = whole.transpose();
  const OlsFit fit = ols({whole.block(3, 1, 30, 4), flipped.row(5).tail(30).transpose()});
  CHECK(fit.coef == ols({x, y}).coef);
}

TEST_CASE("the number of threads changes no bit") {
  const Problem problem(1400, 260);
  for (const Method method : {Method::kCholesky, Method::kQr}) {
    const MatrixXd alone = ols(problem.data(), {true, method}, {1}).coef;
    for (const int threads : {2, 5})
      CHECK(ols(problem.data(), {true, method}, {threads}).coef == alone);
  }
}

TEST_CASE("a stop callback ends a fit that would take days") {
  const MatrixXd row = MatrixXd::Ones(1, 40);
  MatrixView x(row);
  x.rows = Index{1} << 44U;
  x.row_stride = 0;
  MatrixView y = x;
  y.cols = 1;
  CHECK_THROWS_AS(ols({x, y}, {}, {2, [] { return true; }}), Interrupted);
}

}  // namespace
}  // namespace snapline::testing
