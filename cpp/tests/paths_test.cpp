// Paths, cross-validation and sparse input, on shapes that take every solver.
#include <doctest/doctest.h>

#include <array>
#include <vector>

#include "snapline/snapline.h"
#include "support.h"

namespace snapline::testing {
namespace {

/// About one entry in `rarity` is kept.
Problem thinned_problem(Index rows, Index cols, Index rarity) {
  Problem problem(rows, cols);
  std::minstd_rand engine(rows);
  for (double& value : problem.x.rightCols(cols - 1).reshaped()) {
    if (engine() % rarity != 0) value = 0;
  }
  return problem;
}

void check_optimal(const Problem& problem, const ElasticNetFit& fit, double tolerance) {
  const MatrixXd pull =
      (problem.gradient(fit) / problem.weights.sum() / fit.alpha - (1 - fit.l1_ratio) * fit.coef) /
      fit.l1_ratio;
  CHECK(fit.converged);
  CHECK(pull.cwiseAbs().maxCoeff() < 1 + tolerance);
  CHECK(pull.cwiseProduct(fit.coef).sum() ==
        doctest::Approx(fit.coef.lpNorm<1>()).epsilon(tolerance));
}

TEST_CASE("every point of a path meets its optimality conditions") {
  constexpr std::array<std::array<Index, 2>, 4> kPathShapes{
      {{7, 1}, {400, 70}, {21, 900}, {130, 300}}};
  for (const auto& [rows, cols] : kPathShapes) {
    Problem problem(rows, cols);
    problem.x.col(cols - 1) = problem.x.col(cols / 2);
    for (const double l1_ratio : {1.0, 0.02}) {
      ElasticNetPathOptions options;
      options.alphas.count = 30;
      options.l1_ratio = l1_ratio;
      const ElasticNetPath path = elastic_net_path(problem.data(), options);
      CHECK(path.df(0) == 0);
      for (Index k = 0; k < path.size(); ++k) check_optimal(problem, path[k], 1e-7);
      CHECK(relative_error(path.predict(problem.x).col(29), path[29].predict(problem.x)) < 1e-13);
    }
  }
}

TEST_CASE("so does a sparse path, whose support is too large for a Gram matrix") {
  const Problem problem = thinned_problem(500, 700, 60);
  const Eigen::SparseMatrix<double, Eigen::RowMajor> x = problem.x.sparseView();
  LassoPathOptions options;
  options.alphas = {19, 1e-4};
  const ElasticNetPath path = lasso_path({x, problem.y, problem.weights}, options);
  CHECK(path.df(18) > 300);
  for (Index k = 0; k < path.size(); ++k) check_optimal(problem, path[k], 1e-3);
  CHECK(relative_error(path.predict(x), path.predict(problem.x)) < 1e-13);
}

TEST_CASE("sparse least squares solves its normal equations at any width") {
  for (const Index cols : {40, 2100}) {
    const Problem problem = thinned_problem(400, cols, 30);
    const SparseMatrix x = problem.x.sparseView();
    const Data data{x, problem.y, problem.weights};
    const double size = problem.x.norm() * problem.y.norm();
    CHECK(problem.gradient(ols(data)).norm() < 1e-11 * size);
    const RidgeFit fit = ridge(data, {2.5});
    CHECK((problem.gradient(fit) - 2.5 * fit.coef).norm() < 1e-11 * size);
    CHECK(fit.method == (cols > 2000 ? Method::kConjugateGradients : Method::kCholesky));
  }
}

TEST_CASE("a malformed sparse matrix is refused") {
  const Eigen::Vector3d y{1, 2, 4};
  const Eigen::Vector2d values{1, 2};
  const auto fault = [&](const Eigen::Vector3i& starts, const Eigen::Vector2i& indices) {
    SparseView x;
    x.rows = 3;
    x.cols = 2;
    x.starts = starts;
    x.indices = indices;
    x.values = values;
    return thrown_by<InvalidInput>([&] { ridge({x, y}); }).argument;
  };
  CHECK(fault({0, 1, 2}, {0, 3}) == "X");
  CHECK(fault({0, 1, 2}, {-1, 1}) == "X");
  CHECK(fault({0, 1, 3}, {0, 1}) == "X");
  CHECK(fault({0, 2, 1}, {0, 1}) == "X");
}

TEST_CASE("cross-validation equals refitting each fold") {
  for (const Index cols : {6, 90}) {
    const Problem problem(60, cols);
    LassoCvOptions options;
    options.alphas.count = 15;
    std::vector<Split>& splits = options.cv.splits.emplace(3);
    for (Index row = 0; row < 60; ++row) {
      for (Index k = 0; k < 3; ++k)
        (row % 3 == k ? splits[k].test : splits[k].train).push_back(row);
    }
    const ElasticNetCvFit fit = lasso_cv(problem.data(), options);

    double mean = 0;
    for (const Split& split : splits) {
      VectorXd weights = problem.weights;
      weights(split.test).setZero();
      const ElasticNetFit refit = lasso({problem.x, problem.y, weights}, {{}, fit.alpha});
      weights = problem.weights - weights;
      mean +=
          (problem.y - refit.predict(problem.x)).col(0).cwiseAbs2().dot(weights) / weights.sum();
    }
    CHECK(fit.curve().mean[fit.curve().at_min] == doctest::Approx(mean / 3).epsilon(1e-10));
  }
}

TEST_CASE("a bound, positivity and penalty factors hold together") {
  const Problem problem(50, 80);
  LassoOptions options;
  options.bound = 0.4;
  options.positive = true;
  const VectorXd& factors = options.penalty_factor.emplace(VectorXd::LinSpaced(80, 0, 2));
  const ElasticNetFit fit = lasso(problem.data(), options);
  CHECK(fit.coef.minCoeff() == 0);
  CHECK(factors.dot(fit.coef.col(0)) == doctest::Approx(0.4).epsilon(1e-12));
  const VectorXd excess = problem.gradient(fit) / problem.weights.sum() - fit.alpha * factors;
  CHECK(excess.maxCoeff() < 1e-13);
  CHECK(std::abs(excess.dot(fit.coef.col(0))) < 1e-13);
}

}  // namespace
}  // namespace snapline::testing
