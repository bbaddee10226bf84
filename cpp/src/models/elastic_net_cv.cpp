#include "snapline/elastic_net_cv.h"

#include <algorithm>
#include <utility>

#include "data/checks.h"
#include "data/part_sums.h"
#include "models/alpha_grid.h"
#include "models/common.h"
#include "models/cross_validation.h"
#include "models/elastic_net_path.h"
#include "models/test_error.h"

namespace snapline {
namespace internal {
namespace {

class ElasticNetValidator {
 public:
  ElasticNetValidator(const Table& table, const ElasticNetCvOptions& options, Team& team)
      : table_(&table), options_(&options), team_(&team), folds_(options.cv, table) {
    const Partition* partition = folds_.partition();
    if (partition != nullptr && is_tall(table) && table.sparse() == nullptr &&
        PartSums::are_affordable(table, *partition)) {
      Scaling scaling(table, 0, options.standardize);
      const TableMoments moments(scaling, sums_.emplace(scaling, *partition, team).whole());
      whole_ = std::make_unique<UnitProblem>(std::move(scaling), moments, options, team);
    } else {
      whole_ = std::make_unique<UnitProblem>(table, options, team);
    }

    const double largest = options.alphas.values ? 0 : largest_lasso_alpha(*whole_, team);
    for (const double l1_ratio : options.l1_ratios) {
      grids_.push_back(elastic_net_alphas(options.alphas, largest, l1_ratio));
    }
  }

  ElasticNetCvFit run() {
    // Even the smallest path takes as long as a good many multiply-adds for each alpha.
    const auto p = static_cast<double>(table_->predictors());
    const double work = static_cast<double>(grids_[0].size() * size_of(grids_)) * (2e4 + 100 * p) +
                        static_cast<double>(table_->rows()) * 30;
    team_->expect_steps(fits_to_validate(folds_, grids_), "fits");
    Validation validation = cross_validate(folds_, grids_, options_->cv.rule, work, *team_,
                                           [this](const Fold& fold) { return validate(fold); });
    sums_.reset();

    auto fit = validation.conclude<ElasticNetCvFit>(trace(*whole_, validation.curve));
    for (ErrorCurve& curve : fit.curves) {
      curve.mean = curve.mean / unit() / unit();
      curve.standard_error = curve.standard_error / unit() / unit();
    }
    return fit;
  }

 private:
  [[nodiscard]] double unit() const { return whole_->scaling().scale()[table_->predictors()]; }

  [[nodiscard]] ElasticNetPath trace(UnitProblem& problem, Index grid) const {
    AlphaGrid alphas;
    alphas.values = grids_[grid];
    return trace_path(problem, alphas, options_->l1_ratios[grid], *team_);
  }

  /// From the sums of the other folds, unless there are none or they would lose digits.
  [[nodiscard]] std::unique_ptr<UnitProblem> from_sums(const Table& training, Index fold) const {
    if (!sums_ || training.weight_exponent() != 0) return nullptr;
    MatrixXd sums = sums_->all_but(fold);
    auto scaling = whole_->scaling().of_part(training, column_sums_of(training, sums), *team_);
    if (!scaling) return nullptr;
    const TableMoments moments(*scaling, std::move(sums));
    return std::make_unique<UnitProblem>(std::move(*scaling), moments, *options_, *team_);
  }

  [[nodiscard]] FoldErrors validate(const Fold& fold) const {
    const Table training = table_->reweighted(fold.train_weights, *team_);
    std::unique_ptr<UnitProblem> problem = from_sums(training, fold.index);
    const MatrixXd* test_sums = problem && sums_ ? &sums_->part(fold.index) : nullptr;
    if (!problem) problem = std::make_unique<UnitProblem>(training, *options_, *team_);

    FoldErrors result;
    for (Index grid = 0; grid < size_of(grids_); ++grid) {
      const ElasticNetPath path = trace(*problem, grid);
      std::optional<VectorXd> errors;
      if (test_sums != nullptr) {
        errors =
            test_errors(*test_sums, fold.test_weights.sum(), problem->scaling(), 0, path.coefs);
      }
      result.add(errors
                     ? *errors
                     : test_errors(*table_, fold, 0, path.coefs, path.intercepts, unit(), *team_),
                 path.warnings);
    }
    return result;
  }

  const Table* table_;
  const ElasticNetCvOptions* options_;
  Team* team_;
  Folds folds_;
  /// Only for a tall table whose folds share out its rows.
  std::optional<PartSums> sums_;
  std::unique_ptr<UnitProblem> whole_;
  std::vector<VectorXd> grids_;
};

}  // namespace
}  // namespace internal

ElasticNetCvFit elastic_net_cv(const Data& data, const ElasticNetCvOptions& options,
                               const Execution& execution) {
  internal::require_valid(options.alphas);
  internal::require_l1_ratios(options.l1_ratios);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  internal::require_one_target(table, " in cross-validation");
  internal::require_valid(options, table);
  return internal::ElasticNetValidator(table, options, team).run();
}

ElasticNetCvFit lasso_cv(const Data& data, const LassoCvOptions& options,
                         const Execution& execution) {
  return elastic_net_cv(data, {options, {1.0}}, execution);
}

}  // namespace snapline
