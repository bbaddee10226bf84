#include <cmath>

#include "kernels/logit.h"
#include "models/projection.h"
#include "snapline/lda.h"

namespace snapline {
namespace internal {
namespace {

/// Each class's log probability less that of a point, which is given for each row. As a product of
/// differences, it keeps its digits however far from the centre the classes or the rows lie.
Eigen::ArrayXXd odds_against(const Eigen::ArrayXXd& points, const Block& scores,
                             const LdaFit& fit) {
  Eigen::ArrayXXd odds(points.rows(), fit.priors.size());
  for (Index k = 0; k < odds.cols(); ++k) {
    odds.col(k) = std::log(fit.priors[k]);
    for (Index j = 0; j < scores.cols; ++j) {
      const auto apart = fit.centroids(k, j) - points.col(j);
      odds.col(k) += apart * (scores.vector(j, odds.rows()).array() - points.col(j) - apart / 2);
    }
  }
  return odds;
}

/// Calls body(rows, log probabilities less the largest in their row) for each block of rows.
template <typename Body>
void for_each_block_of_odds(const LdaFit& fit, const Predictors& x, const Execution& execution,
                            const Body& body) {
  require_intact(fit.centroids.rows() == fit.priors.size() && fit.priors.size() > 0 &&
                 fit.centroids.cols() == fit.directions.cols());
  Team team(execution);
  for_each_projected(x, fit.centre, fit.directions, team, [&](Range rows, const Block& scores) {
    Eigen::ArrayXXd points = Eigen::ArrayXXd::Zero(rows.size, scores.cols);
    Eigen::ArrayXXd odds = odds_against(points, scores, fit);
    for (Index i = 0, likeliest = 0; i < rows.size; ++i) {
      odds.row(i).maxCoeff(&likeliest);
      points.row(i) = fit.centroids.row(likeliest);
    }
    odds = odds_against(points, scores, fit);
    odds.colwise() -= odds.rowwise().maxCoeff().eval();
    if (odds.hasNaN())
      throw InvalidInput("X", "is so large that its odds are beyond the range of float64.");
    body(rows, odds);
  });
}

}  // namespace
}  // namespace internal

MatrixXd LdaFit::transform(const Predictors& x, const Execution& execution) const {
  internal::require_intact(n_components >= 0 && n_components <= directions.cols());
  return internal::project(x, centre, directions.leftCols(n_components), execution);
}

MatrixXd LdaFit::log_odds(const Predictors& x, const Execution& execution) const {
  MatrixXd result = internal::allocate(x.rows(), priors.size(), "the log odds");
  internal::for_each_block_of_odds(*this, x, execution,
                                   [&](internal::Range rows, const Eigen::ArrayXXd& odds) {
                                     result.middleRows(rows.first, rows.size) = odds;
                                   });
  return result;
}

MatrixXd LdaFit::predict_proba(const Predictors& x, const Execution& execution) const {
  MatrixXd result = internal::allocate(x.rows(), priors.size(), "the probabilities");
  internal::for_each_block_of_odds(
      *this, x, execution, [&](internal::Range rows, const Eigen::ArrayXXd& odds) {
        result.middleRows(rows.first, rows.size) = internal::chances_of(odds);
      });
  return result;
}

std::vector<Index> LdaFit::predict(const Predictors& x, const Execution& execution) const {
  std::vector<Index> result(x.rows());
  internal::for_each_block_of_odds(
      *this, x, execution, [&](internal::Range rows, const Eigen::ArrayXXd& odds) {
        for (Index k = odds.cols() - 1; k >= 0; --k) {
          for (Index i = 0; i < rows.size; ++i)
            result[rows.first + i] = odds(i, k) == 0 ? k : result[rows.first + i];
        }
      });
  return result;
}

}  // namespace snapline
