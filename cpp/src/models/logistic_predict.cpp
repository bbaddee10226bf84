#include "models/logistic_predict.h"

#include "data/blocks.h"
#include "data/checks.h"
#include "kernels/logit.h"
#include "models/classification.h"
#include "models/common.h"
#include "snapline/logistic_path.h"

namespace snapline {
namespace internal {
namespace {

/// `all` has the scores of some fits, side by side.
void add_offset(MatrixXd& all, Index scores, const std::optional<MatrixView>& offset,
                const Execution& execution) {
  if (!offset) return;
  Team team(execution);
  require_offset(*offset, all.rows(), scores, team);
  MatrixXd values(padded(all.rows()), scores);
  pack(*offset, {}, as_block(values));
  for (Index k = 0; k < all.cols(); ++k) all.col(k) += values.col(k % scores).head(all.rows());
  if (!is_finite(all))
    throw InvalidInput("offset", "is so large that a score is beyond the range of float64.");
}

MatrixXd probabilities_of(const MatrixXd& all, Index scores, Multiclass multiclass,
                          const Execution& execution) {
  constexpr double kWorkPerScore = 100;
  const Index classes = std::max<Index>(scores, 2);
  const Index fits = all.cols() / scores;
  MatrixXd result = allocate(all.rows(), fits * classes, "the probabilities");
  if (result.size() == 0) return result;
  Team team(execution);
  const Pass pass(all.rows(), kMaxBlockRows, kWorkPerScore * static_cast<double>(result.cols()));
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](Range rows, Range /*next*/) {
      for (Index fit = 0; fit < fits; ++fit) {
        result.block(rows.first, fit * classes, rows.size, classes) = chances_of(
            relative_odds(all.block(rows.first, fit * scores, rows.size, scores), multiclass));
      }
    });
  });
  return result;
}

}  // namespace

Eigen::ArrayXXd relative_odds(const Eigen::Ref<const MatrixXd>& scores, Multiclass multiclass) {
  Eigen::ArrayXXd odds = scores;
  if (scores.cols() == 1) {
    odds.resize(scores.rows(), 2);
    odds.col(0) = (-scores.col(0)).cwiseMin(0);
    odds.col(1) = scores.col(0).cwiseMin(0);
    return odds;
  }
  if (multiclass == Multiclass::kOneVsRest)
    odds = odds.min(0.0) - (1 + (-odds.abs()).max(kImpossible).exp()).log();
  odds.colwise() -= odds.rowwise().maxCoeff().eval();
  return odds;
}

}  // namespace internal

MatrixXd LogisticFit::decision_function(const Predictors& x,
                                        const std::optional<MatrixView>& offset,
                                        const Execution& execution) const {
  internal::require_intact(coef.cols() > 0);
  MatrixXd scores = snapline::predict(x, coef, intercept, execution);
  internal::add_offset(scores, coef.cols(), offset, execution);
  return scores;
}

MatrixXd LogisticFit::predict_proba(const Predictors& x, const std::optional<MatrixView>& offset,
                                    const Execution& execution) const {
  return internal::probabilities_of(decision_function(x, offset, execution), coef.cols(),
                                    multiclass, execution);
}

std::vector<Index> LogisticFit::predict(const Predictors& x,
                                        const std::optional<MatrixView>& offset,
                                        const Execution& execution) const {
  const MatrixXd scores = decision_function(x, offset, execution);
  std::vector<Index> classes(scores.rows());
  for (Index i = 0; i < scores.rows(); ++i) {
    if (scores.cols() > 1) scores.row(i).maxCoeff(&classes[i]);
    if (scores.cols() == 1) classes[i] = scores(i, 0) > 0 ? 1 : 0;
  }
  return classes;
}

MatrixXd LogisticPath::decision_function(const Predictors& x,
                                         const std::optional<MatrixView>& offset,
                                         const Execution& execution) const {
  internal::require_intact(intercepts.size() > 0);
  MatrixXd scores =
      snapline::predict(x, coefs, VectorXd::Map(intercepts.data(), intercepts.size()), execution);
  internal::add_offset(scores, intercepts.rows(), offset, execution);
  return scores;
}

MatrixXd LogisticPath::predict_proba(const Predictors& x, const std::optional<MatrixView>& offset,
                                     const Execution& execution) const {
  return internal::probabilities_of(decision_function(x, offset, execution), intercepts.rows(),
                                    multiclass, execution);
}

}  // namespace snapline
