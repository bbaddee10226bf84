// Best subsets and the bridge penalty, on shapes that take every solver.
#include <doctest/doctest.h>

#include <bitset>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "snapline/snapline.h"
#include "support.h"

namespace snapline::testing {
namespace {

TEST_CASE("each best subset has the least RSS of the fits to all subsets") {
  constexpr int kColumns = 9;
  for (const Index rows : {8, 40}) {
    Problem problem(rows, kColumns);
    problem.x.col(4) = problem.x.col(1) - problem.x.col(2);
    BestSubsetOptions options;
    options.include = {3};
    options.max_size = 5;
    const BestSubsetFit fit = best_subset(problem.data(), options);
    CHECK(fit.proven);

    VectorXd least = VectorXd::Constant(kColumns + 1, std::numeric_limits<double>::infinity());
    for (unsigned mask = 0; mask < (1U << kColumns); ++mask) {
      const std::bitset<kColumns> has(mask);
      if (!has[3]) continue;
      std::vector<MatrixView> columns;
      for (int j = 0; j < kColumns; ++j) {
        if (has[j]) columns.emplace_back(problem.x.col(j));
      }
      double& record = least[static_cast<Index>(has.count())];
      record = std::min(record, ols({Predictors(columns), problem.y, problem.weights}).rss[0]);
    }
    CHECK(relative_error(fit.rss_by_size.tail(5), least.segment(1, 5)) < 1e-10);
  }
}

TEST_CASE("a search for subsets gives the same result on any number of threads") {
  const Problem problem(60, 26);
  const BestSubsetFit serial = best_subset(problem.data(), {}, {1});
  const BestSubsetFit shared = best_subset(problem.data(), {}, {3});
  CHECK(serial.supports == shared.supports);
  CHECK(serial.rss_by_size == shared.rss_by_size);
}

TEST_CASE("subsets that are out of reach are not called proven") {
  const Problem problem(40, 300);
  BestSubsetOptions options;
  options.size = 9;
  options.time_limit = 0.02;
  const BestSubsetFit fit = best_subset(problem.data(), options);
  CHECK(!fit.proven);
  CHECK(fit.warnings.at(0).code == Warning::Code::kNotConverged);
  CHECK(fit.support.size() == 9);
}

TEST_CASE("the slope of a bridge penalty balances the gradient") {
  for (const auto& [rows, cols] : {std::pair(80, 7), std::pair(12, 300)}) {
    const Problem problem(rows, cols);
    for (const double q : {0.5, 1.2, 3.0}) {
      const BridgeFit fit = bridge(problem.data(), {0.01, q});
      CHECK(fit.converged);
      CHECK(fit.is_global == (q > 1));
      const MatrixXd work = problem.gradient(fit).cwiseProduct(fit.coef) / problem.weights.sum();
      CHECK(relative_error(work, 0.01 * q * fit.coef.array().abs().pow(q).matrix()) < 1e-8);
    }
  }
}

}  // namespace
}  // namespace snapline::testing
