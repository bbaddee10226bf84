// Inference, the ridge family, PCA and LDA, on shapes that take every route.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <complex>

#include "kernels/multiply.h"
#include "snapline/snapline.h"
#include "solvers/axes.h"
#include "solvers/eigensystem.h"
#include "support.h"

namespace snapline::testing {
namespace {

constexpr std::array<std::array<Index, 2>, 5> kStatisticsShapes{
    {{7, 1}, {43, 9}, {2500, 13}, {260, 150}, {14, 200}}};

MatrixXd identity(Index size) { return MatrixXd::Identity(size, size); }

/// The weighted and centred predictors.
MatrixXd centred(const Problem& problem) {
  const MatrixXd means = product(problem.weights.transpose(), problem.x) / problem.weights.sum();
  return problem.weights.cwiseSqrt().asDiagonal() * (problem.x.rowwise() - means.row(0));
}

TEST_CASE("the product is right at every edge of its tiles") {
  const Execution execution;
  internal::Team team(execution);
  for (const Index rows : {1, 13, 100}) {
    for (const Index terms : {1, 7, 150}) {
      for (const Index outs : {1, 5, 150}) {
        const MatrixXd a = random_matrix(rows, terms);
        const MatrixXd b = random_matrix(terms, outs, 2);
        CHECK(relative_error(internal::product(a, b, team), product(a, b)) < 1e-14);
      }
    }
  }
}

TEST_CASE("eigenvectors are orthonormal and rebuild the matrix, whatever its spectrum") {
  const Execution execution;
  internal::Team team(execution);
  for (const Index size : {1, 2, 3, 8, 17, 65, 210}) {
    const MatrixXd random = random_matrix(size, size);
    const VectorXd grades = VectorXd::LinSpaced(size, -200, 0).array().exp();
    MatrixXd paired = MatrixXd::Zero(size, size);  // Wilkinson's, whose values come in close pairs.
    for (Index j = 0; j < size; ++j) {
      paired(j, j) = static_cast<double>(std::abs(j - size / 2));
      if (j > 0) paired(j - 1, j) = paired(j, j - 1) = 1;
    }
    const std::array<MatrixXd, 6> matrices{random + random.transpose(),
                                           gram_of(random * grades.asDiagonal()),
                                           paired,
                                           1e-250 * identity(size),
                                           MatrixXd::Ones(size, size),
                                           MatrixXd::Zero(size, size)};
    for (const MatrixXd& matrix : matrices) {
      const internal::Eigensystem system(upper_of(matrix), team);
      const MatrixXd vectors = system.vectors(size, team);
      const MatrixXd rebuilt = product(vectors * system.values().asDiagonal(), vectors.transpose());
      CHECK((rebuilt - matrix).blueNorm() <= 1e-13 * matrix.blueNorm());
      CHECK(relative_error(gram_of(vectors), identity(size)) < 1e-14);
      CHECK(system.vectors(size / 2, team) == vectors.leftCols(size / 2));
    }
  }
}

TEST_CASE("singular values in any units multiply to the determinant") {
  const Execution execution;
  internal::Team team(execution);
  const VectorXd powers = 40 * random_matrix(50, 1).array().sin() - 40;
  const MatrixXd factor = (identity(50) + 0.1 * upper_of(random_matrix(50, 50))) *
                          powers.array().exp().matrix().asDiagonal();
  const internal::Axes axes = internal::axes_of_factor(factor, identity(50), team);
  CHECK(axes.values.array().log().sum() ==
        doctest::Approx(factor.diagonal().array().log().sum()).epsilon(1e-14));
  CHECK(relative_error(gram_of(axes.right), identity(50)) < 1e-14);
  CHECK(relative_error(gram_of(axes.projections), identity(50)) < 1e-14);
}

TEST_CASE("each covariance is its sandwich") {
  for (const auto& [rows, cols] : kStatisticsShapes) {
    if (rows < cols) continue;
    const Problem problem(rows, cols, 2);
    const MatrixXd a = centred(problem);
    const MatrixXd gram = gram_of(a);
    const OlsFit fit = ols(problem.data());
    const double variance = std::pow(fit.statistics().sigma[1], 2);
    CHECK(relative_error(product(gram, fit.inference().covariance(1)), variance * identity(cols)) <
          1e-10);

    const Diagnostics diagnostics = fit.diagnostics(problem.data());
    CHECK(diagnostics.leverage.sum() == doctest::Approx(cols + 1));
    const VectorXd residuals =
        diagnostics.residuals.col(1).cwiseProduct(problem.weights.cwiseSqrt());
    const auto meat = [&](const OlsOptions& options) {
      return product(gram, product(ols(problem.data(), options).inference().covariance(1), gram));
    };
    OlsOptions options;
    options.cov = Covariance::kHc3;
    const VectorXd inflated = residuals.array() / (1 - diagnostics.leverage.array());
    CHECK(relative_error(meat(options), gram_of(inflated.asDiagonal() * a)) < 1e-10);

    const MatrixXd scores = residuals.asDiagonal() * a;
    const MatrixXd lagged =
        product(scores.topRows(rows - 1).transpose(), scores.bottomRows(rows - 1));
    options.cov = Covariance::kHac;
    options.lags = 1;
    CHECK(relative_error(meat(options), gram_of(scores) + (lagged + lagged.transpose()) / 2) <
          1e-10);

    OlsOptions alone;
    alone.cluster.emplace(rows);
    std::iota(alone.cluster->begin(), alone.cluster->end(), -3);
    const double correction = static_cast<double>(rows - 1) / static_cast<double>(rows - 2 - cols);
    CHECK(relative_error(meat(alone), correction * gram_of(scores)) < 1e-10);
  }
}

TEST_CASE("what is not estimable has no error") {
  Problem problem(40, 4);
  problem.x.col(3) = problem.x.col(0);
  const Inference inference = ols(problem.data()).inference();
  CHECK(inference.standard_errors().array().isNaN().count() == 2);
  CHECK(inference.prediction_errors(problem.x, Predicted::kMean).allFinite());
  CHECK(inference.prediction_errors(random_matrix(3, 4), Predicted::kObservation)
            .array()
            .isInf()
            .all());
  CHECK(inference.test(MatrixXd{{1, 0, 0, 1}}, VectorXd::Zero(1)).f_statistic.allFinite());
  CHECK(std::isinf(inference.condition_number()));
}

TEST_CASE("the ridge family agrees with ridge, in equal units and in very different ones") {
  for (const auto& [rows, cols] : kStatisticsShapes) {
    for (const double unit : {1.0, 1e7}) {
      Problem problem(rows, cols);
      problem.x.col(cols - 1) *= unit;
      const auto ridge_at = [&](double alpha) { return ridge(problem.data(), {alpha}); };
      for (const auto criterion :
           {RidgeCvOptions::Criterion::kLeaveOneOut, RidgeCvOptions::Criterion::kGcv,
            RidgeCvOptions::Criterion::kFolds}) {
        RidgeCvOptions options;
        options.alphas.count = 9;
        options.cv.folds = 2;
        options.criterion = criterion;
        const RidgeCvFit fit = ridge_cv(problem.data(), options);
        CHECK(relative_error(fit.coef, ridge_at(fit.alpha).coef) < 1e-8);
        CHECK(fit.analysis().df == doctest::Approx(ridge_at(fit.alpha).analysis().df));
      }

      const BayesianRidgeFit bayesian = bayesian_ridge(problem.data(), {0.5});
      CHECK(relative_error(bayesian.coef, ridge_at(bayesian.alpha).coef) < 1e-8);
      CHECK(bayesian.predict_std(problem.x).minCoeff() > std::sqrt(0.5));
      CHECK(bayesian.sample(3, 0).allFinite());
      CHECK(bayesian.covariance().diagonal().maxCoeff() <= bayesian.prior_variance * (1 + 1e-12));

      const RidgeFit general =
          tikhonov(problem.data(), {difference_operator(cols, 0), std::nullopt});
      CHECK(relative_error(general.coef, ridge_at(general.alpha).coef) < 1e-8);
      CHECK(general.analysis().covariance().allFinite());

      const PcaFit components = pca(problem.x);
      CHECK(relative_error(components.inverse_transform(components.transform(problem.x)),
                           problem.x) < 1e-10);
    }
  }
}

TEST_CASE("lda whitens the classes, and finds a column that tells them apart") {
  for (const auto& [rows, cols] : kStatisticsShapes) {
    Problem problem(rows, cols);
    const VectorXd classes =
        VectorXd::NullaryExpr(rows, [](Index i) { return static_cast<double>(i % 3); });
    if (rows > cols) {
      const LdaFit fit = lda({problem.x, classes});
      MatrixXd within = fit.transform(problem.x);
      for (Index i = 0; i < rows; ++i) within.row(i) -= fit.centroids.row(i % 3);
      CHECK(relative_error(gram_of(within),
                           static_cast<double>(rows - 3) * identity(within.cols())) < 1e-10);
    }
    problem.x.col(0) = 100 * classes;
    for (const std::optional<double> shrinkage :
         {std::optional(0.0), std::optional(0.5), std::optional<double>()}) {
      const LdaFit fit = lda({problem.x, classes, VectorXd(problem.weights.array().ceil())},
                             {std::nullopt, shrinkage});
      CHECK(fit.predict(problem.x)[5] == 2);
      CHECK(fit.predict_proba(problem.x)(4, 1) == doctest::Approx(1));
    }
  }
  CHECK(thrown_by<InvalidInput>([] {
          return lda({identity(3), Eigen::Vector3d(0, 0.5, 1)});
        }).row == 1);
}

TEST_CASE("gradient descent ends where the direct methods do") {
  for (const auto& [rows, cols] : kStatisticsShapes) {
    const Problem problem(rows, cols);
    CHECK(relative_error(ols(problem.data(), {true, Method::kGradient}).coef,
                         ols(problem.data()).coef) < 1e-9);
    if (rows < cols) continue;
    CHECK(relative_error(dls(problem.data(), {true, Method::kGradient}).coef,
                         dls(problem.data()).coef) < 1e-8);
  }
}

TEST_CASE("corrections make the model exact, for real and for complex data") {
  const Problem problem(30, 6, 2);
  const auto y = problem.y.col(0);
  TlsOptions options;
  options.exact_columns = {1};
  const TlsFit fit = tls({problem.x, y}, options);
  const Corrections<double> real = fit.corrections({problem.x, y});
  CHECK(relative_error(fit.predict(MatrixXd(problem.x + real.x)), y + real.y) < 1e-14);
  CHECK(fit.inference().standard_errors().minCoeff() > 0);

  using Rows = Eigen::Matrix<std::complex<double>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::complex<double> i(0, 1);
  const Rows x = problem.x.leftCols(3) + i * problem.x.rightCols(3);
  const Eigen::VectorXcd target = y + i * problem.y.col(1);
  const Data data{interleaved(x), interleaved(target)};
  for (const ComplexFit& each : {complex_tls(data, options), complex_dls(data)}) {
    const auto corrections = each.corrections(data);
    const Rows corrected = x + corrections.x;
    CHECK((each.predict(interleaved(corrected)) - target - corrections.y).norm() < 1e-12);
  }
  CHECK((complex_ols(data).coef - complex_ridge(data, {1e-12}).coef).norm() < 1e-12);
}

}  // namespace
}  // namespace snapline::testing
