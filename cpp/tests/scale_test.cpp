// Streams, rows that are held in parts, and batches of small fits.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "snapline/snapline.h"

namespace snapline::testing {
namespace {

struct Series {
  explicit Series(Index rows, Index cols = 3)
      : x(MatrixXd::Random(rows, cols)), y(x.rowwise().sum() + VectorXd::Random(rows)) {}

  [[nodiscard]] Data rows(Index first, Index count) const {
    return {x.middleRows(first, count), y.segment(first, count)};
  }

  MatrixXd x;
  VectorXd y;
};

TEST_CASE("merged moments give the fit on all rows") {
  const Series series(203);
  std::vector<Moments> parts(3);
  parts[0].update(series.rows(0, 2)).update(series.rows(2, 0));
  parts[1].update(series.rows(2, 100));
  parts[2].update(series.rows(102, 101));
  Moments whole = parts[2] + Moments(parts[0].state()) + parts[1];
  const OlsFit expected = ols(series.rows(0, 203));
  CHECK(ols(whole).coef.isApprox(expected.coef, 1e-12));
  CHECK(pca(whole).explained_variance.isApprox(pca(series.x).explained_variance, 1e-12));
  CHECK(lasso_cv(as_folds(parts)).n_samples == 203);

  CHECK_THROWS_AS(whole.update(Series(5, 2).rows(0, 5)), InvalidInput);
  CHECK(whole.state().samples == 203);
  CHECK_THROWS_AS(ridge_cv(whole), InvalidInput);
  CHECK_THROWS_AS(logistic(whole), InvalidInput);
}

TEST_CASE("logistic regression asks the parts") {
  Series series(300);
  series.y = (series.y.array() > 0).cast<double>();
  std::vector<Moments> classes(2);
  for (Index i = 0; i < 300; ++i) classes[series.y[i] > 0 ? 1 : 0].update(series.rows(i, 1));
  const auto ask = [&](const LogisticQuestion& question) -> VectorXd {
    return answer(question, series.rows(0, 120)) + answer(question, series.rows(120, 180));
  };
  CHECK(logistic(as_classes(classes, ask)).coef.isApprox(logistic(series.rows(0, 300)).coef, 1e-8));
  CHECK(lda(as_classes(classes)).coef.isApprox(lda(series.rows(0, 300)).coef, 1e-10));
}

TEST_CASE("each group is fitted on its own") {
  for (const Index cols : {2, 40}) {
    const Series series(2100, cols);
    const BatchFit stacked = grouped_ols(series.rows(0, 2100), 3);
    CHECK(stacked.coefs.col(1).isApprox(ols(series.rows(700, 700)).coef, 1e-10));

    Eigen::VectorXi groups = Eigen::VectorXi::Constant(2100, 2);
    groups.tail(1400).setZero();
    groups.tail(700).setConstant(-1);
    const BatchFit keyed = grouped_ols(series.rows(0, 2100), groups, 3);
    CHECK(keyed.coefs.col(0).isApprox(stacked.coefs.col(1), 1e-10));
    CHECK(keyed.status[1] == FitStatus::kTooFewRows);
  }
}

TEST_CASE("a rolling fit is that of its window") {
  Series series(1501);
  series.x(3, 1) = std::numeric_limits<double>::quiet_NaN();
  RollingOptions options;
  CHECK_THROWS_AS(rolling_ols(series.rows(0, 1501), options), InvalidInput);
  options.skip_missing = true;
  CHECK(rolling_ols(series.rows(0, 1501), options).n_samples[1500] == 1500);
  for (const Index window : {5, 33, 1200}) {
    options.window = window;
    const RollingFit fit = rolling_ols(series.rows(0, 1501), options);
    const OlsFit expected = ols(series.rows(1500 - window, window));
    CHECK(fit.coefs.col(1499).isApprox(expected.coef, 1e-9));
    CHECK(fit.forecast[1500] == doctest::Approx(expected.predict(series.x.bottomRows(1))(0)));
  }
}

}  // namespace
}  // namespace snapline::testing
