#include <utility>

#include "data/checks.h"
#include "data/stand_in.h"
#include "kernels/logit.h"
#include "models/alpha_grid.h"
#include "models/cross_validation.h"
#include "models/elastic_net_path.h"
#include "models/logistic_path.h"
#include "models/logistic_predict.h"
#include "models/test_error.h"

namespace snapline {
namespace internal {
namespace {

/// The weighted mean over a fold's test rows, for each fit of a path.
VectorXd test_log_losses(const Classification& input, const std::optional<MatrixView>& offset,
                         const Fold& fold, const LogisticPath& path, Team& team) {
  const Index scores = path.intercepts.rows();
  const auto of_piece = [&](const Indices& rows, MatrixXd predicted) {
    MatrixXd offsets = MatrixXd::Zero(size_of(rows), scores);
    if (offset) gather(*offset, rows, all_indices(scores), offsets);
    MatrixXd losses(size_of(rows), path.size());
    for (Index k = 0; k < path.size(); ++k) {
      auto own = predicted.middleCols(k * scores, scores);
      own += offsets;
      const Eigen::ArrayXXd odds = relative_odds(own, path.multiclass);
      Eigen::ArrayXd totals = Eigen::ArrayXd::Zero(odds.rows());
      for (const auto& column : odds.colwise()) totals += column.max(kImpossible).exp();
      losses.col(k) = totals.log();
      for (Index i = 0; i < odds.rows(); ++i)
        losses(i, k) -= odds(i, input.classes().part_of_row[rows[i]]);
    }
    return losses;
  };
  return mean_test_losses(input.table(), fold, path.coefs, path.intercepts.reshaped(), team,
                          of_piece);
}

}  // namespace
}  // namespace internal

LogisticCvFit logistic_cv(const Data& data, const LogisticCvOptions& options,
                          const Execution& execution) {
  using internal::LogisticTracer;
  internal::require_valid(options.alphas);
  internal::require_l1_ratios(options.l1_ratios);
  internal::Team team(execution);
  internal::require_real_rows(data.stand_in.get(), "logistic_cv");
  const internal::Classification input(data, options, team);
  const internal::Table& table = input.table();
  const internal::Folds folds(options.cv, table, &input.classes());

  LogisticTracer whole(input.responses(table), options, team);
  const double largest = whole.largest_for(options.alphas);
  std::vector<VectorXd> grids;
  grids.reserve(options.l1_ratios.size());
  for (const double l1_ratio : options.l1_ratios)
    grids.push_back(internal::elastic_net_alphas(options.alphas, largest, l1_ratio));

  const auto validate = [&](const internal::Fold& fold) {
    const internal::Table training = table.reweighted(fold.train_weights, team);
    LogisticTracer tracer(
        input.responses(training, internal::text(", among the training rows of fold ", fold.index)),
        options, team);
    internal::FoldErrors result;
    for (std::size_t grid = 0; grid < grids.size(); ++grid) {
      const LogisticPath path = tracer.trace(grids[grid], options.l1_ratios[grid]);
      result.add(internal::test_log_losses(input, options.offset, fold, path, team), path.warnings);
    }
    return result;
  };
  const double work = static_cast<double>(grids[0].size()) *
                      (1e5 + 1e3 * static_cast<double>(table.rows() + table.predictors()));
  team.expect_steps(whole.models() * internal::fits_to_validate(folds, grids), "fits");
  internal::Validation validation =
      internal::cross_validate(folds, grids, options.cv.rule, work, team, validate);

  LogisticPath path = whole.trace(grids[validation.curve], options.l1_ratios[validation.curve]);
  return validation.conclude<LogisticCvFit>(std::move(path));
}

}  // namespace snapline
