// Logistic regression, on shapes that take every route.
#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "snapline/logistic_path.h"
#include "snapline/online_logistic.h"
#include "support.h"

namespace snapline::testing {
namespace {

/// Classes that follow the first column, with much overlap. Some of X is zero.
struct Labelled : Problem {
  Labelled(Index rows, Index cols, Index classes) : Problem(rows, cols) {
    x = (x.array() > 2).select(x, 0);
    const MatrixXd noise = random_matrix(rows, 1, 4);
    for (Index i = 0; i < rows; ++i) {
      const auto level = static_cast<Index>(std::abs(x(i, 0) / 2 + 2 * noise(i, 0)));
      y(i, 0) = static_cast<double>((i < 2 * classes ? i : level) % classes);
    }
    sparse = x.sparseView();
  }

  /// The most that a gradient is off from its optimality condition.
  [[nodiscard]] double violation(const LogisticFit& fit) const {
    MatrixXd residuals = -fit.predict_proba(x);
    for (Index i = 0; i < x.rows(); ++i) residuals(i, static_cast<Index>(y(i, 0))) += 1;
    residuals = weights.asDiagonal() * residuals.rightCols(fit.coef.cols()).eval() / weights.sum();
    const MatrixXd gradients = product(x.transpose(), residuals);
    double worst = residuals.colwise().sum().cwiseAbs().maxCoeff();
    for (Index j = 0; j < gradients.size(); ++j) {
      const double coef = fit.coef(j);
      const double gradient = gradients(j) - fit.alpha * (1 - fit.l1_ratio) * coef;
      const double bound = fit.alpha * fit.l1_ratio;
      worst = std::max(worst, coef == 0 ? std::abs(gradient) - bound
                                        : std::abs(gradient - std::copysign(bound, coef)));
    }
    return worst;
  }

  SparseMatrix sparse;
};

TEST_CASE("logistic paths meet their optimality conditions, dense or sparse") {
  constexpr std::array<std::array<Index, 2>, 4> kShapes{{{30, 1}, {203, 9}, {21, 90}, {251, 130}}};
  for (const auto& [rows, cols] : kShapes) {
    for (const Index classes : {2, 3}) {
      const Labelled problem(rows, cols, classes);
      for (const double l1_ratio : {0.0, 0.6}) {
        LogisticPathOptions options;
        options.l1_ratio = l1_ratio;
        options.alphas = {4, 0.05};
        for (const Predictors& x : {Predictors(problem.x), Predictors(problem.sparse)}) {
          const LogisticPath path = logistic_path({x, problem.y, problem.weights}, options);
          CHECK(path.converged());
          CHECK(problem.violation(path[3]) < 1e-5);
        }
      }
    }
  }
}

TEST_CASE("the likeliest fit has errors, except for dependent columns") {
  for (const Index classes : {2, 3}) {
    Labelled problem(12'100, 4, classes);
    const LogisticFit plain = logistic(problem.data());
    CHECK(problem.violation(plain) < 1e-12);
    CHECK(plain.statistics().parameters == 5 * (classes - 1));
    CHECK(plain.inference().t_values().row(0).cwiseAbs().maxCoeff() > 3);

    problem.x.col(3) = problem.x.col(2);
    const LogisticFit fit = logistic(problem.data());
    CHECK(fit.rank == 3);
    CHECK(relative_error(fit.coef.row(2), fit.coef.row(3)) < 1e-9);
    CHECK(fit.inference().standard_errors().topRows(2).allFinite());
    CHECK(std::isnan(fit.inference().standard_errors()(3, 0)));

    problem.x.setOnes();
    CHECK(logistic(problem.data()).inference().covariance().hasNaN());
  }
}

TEST_CASE("separated classes have no fit without a penalty") {
  Labelled problem(60, 3, 3);
  problem.x.col(1) = (problem.y.array() == 2).cast<double>();
  CHECK(thrown_by<NoSolution>([&] { logistic(problem.data()); }).cause ==
        NoSolution::Cause::kDoesNotExist);
  LogisticOptions options;
  options.alpha = 1e-3;
  CHECK(problem.violation(logistic(problem.data(), options)) < 1e-6);
}

TEST_CASE("cross-validation takes offsets, and one class against the rest") {
  const Labelled problem(90, 5, 3);
  const MatrixXd offset = random_matrix(90, 3, 5);
  LogisticCvOptions options;
  options.multiclass = Multiclass::kOneVsRest;
  options.offset = offset;
  options.balanced = true;
  options.alphas.count = 5;
  const LogisticCvFit fit = logistic_cv(problem.data(), options);
  CHECK(fit.alpha == fit.curve().alphas[fit.curve().at_min]);
  CHECK(fit.path.predict_proba(problem.x, offset).sum() == doctest::Approx(90 * 5));
  CHECK(fit.predict(problem.sparse) == fit.predict(problem.x));
}

TEST_CASE("a stream comes near the batch fit, and a refused batch changes nothing") {
  const Labelled problem(12'100, 4, 3);
  OnlineLogistic learner(3);
  learner.update(problem.data());
  CHECK(problem.violation(learner.result()) < 0.03);
  const MatrixXd beyond = problem.y.array() + 1;
  CHECK_THROWS_AS(learner.update({problem.x, beyond}), InvalidInput);
  CHECK(OnlineLogistic(learner.state()).result().n_samples == 12'099);

  const Labelled wide(45, 260, 2);
  OnlineLogistic of_sparse(2);
  of_sparse.update({wide.sparse, wide.y, wide.weights});
  CHECK(of_sparse.result().coef.allFinite());
}

}  // namespace
}  // namespace snapline::testing
