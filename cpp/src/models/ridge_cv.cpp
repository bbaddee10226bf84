#include <cmath>
#include <optional>
#include <utility>

#include "data/checks.h"
#include "data/part_sums.h"
#include "data/stand_in.h"
#include "models/alpha_grid.h"
#include "models/common.h"
#include "models/cross_validation.h"
#include "models/retained.h"
#include "models/ridge_path.h"
#include "models/test_error.h"
#include "solvers/leave_one_out.h"
#include "solvers/shrinkage.h"

namespace snapline {
namespace internal {
namespace {

using RidgeCriterion = RidgeCvOptions::Criterion;

/// Errors are summed over the targets, with y times `unit_` to keep its squares in range.
class RidgeValidator {
 public:
  RidgeValidator(const Table& table, const RidgeCvOptions& options, Team& team)
      : table_(&table), options_(&options), team_(&team), scaling_(table, 0, options.standardize) {}

  RidgeCvFit run() {
    std::optional<Folds> folds;
    if (options_->criterion == RidgeCriterion::kFolds) folds.emplace(options_->cv, *table_);
    const Decomposition whole = decompose(folds ? folds->partition() : nullptr);
    alphas_ = ridge_alphas(whole, options_->alphas);
    const auto scales = scaling_.scale().tail(table_->targets());
    unit_ = scales.minCoeff();
    target_units_ = unit_ / scales.array();

    ErrorCurve curve;
    if (folds) {
      curve = by_folds(*folds);
    } else {
      const VectorXd alphas = whole.units().from_user(alphas_);
      curve = options_->criterion == RidgeCriterion::kGcv ? by_gcv(whole, alphas)
                                                          : by_leaving_out(whole, alphas);
    }
    sums_.reset();
    for (VectorXd* errors : {&curve.mean, &curve.standard_error}) {
      *errors = *errors / static_cast<double>(table_->targets()) / unit_ / unit_;
    }

    RidgePath path = trace_ridge(whole, alphas_, *team_);
    RidgeCvFit fit{path[chosen_position(curve, options_->cv.rule)], std::move(curve),
                   std::move(path)};
    if (fit.alpha == 0) fit.warnings = fit.path.warnings;
    warn_at_edges(fit);
    return fit;
  }

 private:
  Decomposition decompose(const Partition* partition) {
    if (partition != nullptr && !table_->is_wide() && table_->sparse() == nullptr &&
        PartSums::are_affordable(*table_, *partition)) {
      const TableMoments moments(scaling_, sums_.emplace(scaling_, *partition, *team_).whole());
      if (auto whole = Decomposition::of(scaling_, moments, *team_)) return std::move(*whole);
      sums_.reset();
      return Decomposition::by_qr(scaling_, *team_);
    }
    return Decomposition::of(scaling_, *team_);
  }

  [[nodiscard]] ErrorCurve by_gcv(const Decomposition& whole, const VectorXd& alphas) const {
    const Gcv gcv{whole.values().cwiseAbs2(),
                  (whole.projections() * target_units_.asDiagonal()).rowwise().squaredNorm(),
                  whole.remainder().dot(target_units_.cwiseAbs2()),
                  static_cast<double>(table_->max_rank() - whole.rank())};
    const double factor = std::pow(table_->samples(), 2) / table_->weight_sum();
    const VectorXd errors =
        alphas.unaryExpr([&](double alpha) { return factor * gcv.value(alpha); });
    return make_curve(alphas_, errors, VectorXd::Zero(errors.size()));
  }

  [[nodiscard]] ErrorCurve by_leaving_out(const Decomposition& whole,
                                          const VectorXd& alphas) const {
    RowErrors errors = leave_one_out(whole, alphas, target_units_, *team_);
    for (const Index row : errors.unresolved) {
      Fold fold{row, table_->weights(), {row}, VectorXd::Ones(1)};
      const double weight = std::exchange(fold.train_weights[row], 0);
      const Table training = table_->reweighted(fold.train_weights, *team_);
      const VectorXd weighted = weight * refit(training, fold, &scaling_);
      errors.add(weighted.transpose(), VectorXd::Constant(1, weight));
    }
    return make_curve(alphas_, errors.mean(*table_), errors.standard_error(*table_));
  }

  [[nodiscard]] ErrorCurve by_folds(const Folds& folds) const {
    const auto side = static_cast<double>(std::min(table_->rows(), table_->predictors()));
    const double work = 8 * side * side * static_cast<double>(table_->predictors()) +
                        30 * static_cast<double>(table_->rows());
    const auto validate = [this](const Fold& fold) -> FoldErrors {
      const Table training = table_->reweighted(fold.train_weights, *team_);
      std::optional<VectorXd> errors = from_sums(training, fold);
      if (!errors) errors = refit(training, fold, nullptr);
      team_->advance();
      return {{*errors}, {}};
    };
    team_->expect_steps(folds.size(), "folds");
    return cross_validate(folds, {alphas_}, options_->cv.rule, work, *team_, validate).curves[0];
  }

  /// From the sums of the other folds, unless there are none or they would lose digits.
  [[nodiscard]] std::optional<VectorXd> from_sums(const Table& training, const Fold& fold) const {
    if (!sums_ || training.weight_exponent() != 0) return std::nullopt;
    MatrixXd sums = sums_->all_but(fold.index);
    const auto scaling = scaling_.of_part(training, column_sums_of(training, sums), *team_);
    if (!scaling) return std::nullopt;
    const auto part = Decomposition::of(*scaling, TableMoments(*scaling, std::move(sums)), *team_);
    if (!part) return std::nullopt;
    return errors_of(*part, fold, &sums_->part(fold.index));
  }

  /// The standard deviations are those of `standard`, if it is given.
  [[nodiscard]] VectorXd refit(const Table& training, const Fold& fold,
                               const Scaling* standard) const {
    Scaling scaling(training, 0, options_->standardize);
    if (standard != nullptr) scaling.standardize_by(penalty_units(*standard));
    return errors_of(Decomposition::of(scaling, *team_), fold, nullptr);
  }

  [[nodiscard]] VectorXd errors_of(const Decomposition& part, const Fold& fold,
                                   const MatrixXd* test_sums) const {
    // A training set's weights are the table's as they are read.
    const VectorXd alphas =
        part.units().from_user(alphas_) * std::ldexp(1.0, table_->weight_exponent());
    const RidgePath path = bare_ridge_path(part, alphas, *team_);
    const Index targets = table_->targets();
    VectorXd total = VectorXd::Zero(alphas.size());
    for (Index k = 0; k < targets; ++k) {
      const auto own = Eigen::seqN(k, alphas.size(), targets);
      const SparseMatrix coefs =
          MatrixXd(path.coefs(Eigen::seqN(0, path.coefs.rows()), own)).sparseView(0, 0);
      std::optional<VectorXd> errors;
      if (test_sums != nullptr)
        errors = test_errors(*test_sums, fold.test_weights.sum(), part.scaling(), k, coefs);
      if (errors) *errors *= target_units_[k] * target_units_[k];
      total += errors ? *errors
                      : test_errors(*table_, fold, k, coefs, path.intercepts(own), unit_, *team_);
    }
    return total;
  }

  void warn_at_edges(RidgeCvFit& fit) const {
    const Index last = alphas_.size() - 1;
    const Index best = fit.curve.at_min;
    const bool is_given = options_->alphas.values.has_value();
    if (last == 0 || (best > 0 && (best < last || !is_given || alphas_[last] == 0))) return;
    const char* advice = best > 0 ? "Try smaller alphas too." : "Try larger alphas too.";
    fit.warnings.push_back(
        {Warning::Code::kEdgeOfGrid,
         text(
             "The least error is at the edge of the grid, at its ",
             best > 0 ? "smallest" : "largest", " alpha, ", alphas_[best], ". ",
             is_given
                 ? advice
                 : "The coefficients are nearly zero there, so X does not seem to help predict y."),
         {}});
  }

  const Table* table_;
  const RidgeCvOptions* options_;
  Team* team_;
  Scaling scaling_;
  /// Only for a tall table whose folds share out its rows.
  std::optional<PartSums> sums_;
  VectorXd alphas_;
  double unit_ = 1;
  /// What takes each packed target to that unit.
  VectorXd target_units_;
};

}  // namespace
}  // namespace internal

RidgeCvFit ridge_cv(const Data& data, const RidgeCvOptions& options, const Execution& execution) {
  internal::require_valid(options.alphas);
  if (options.criterion == RidgeCvOptions::Criterion::kGcv &&
      options.cv.rule != CrossValidation::Rule::kMin) {
    throw InvalidInput("rule", R"("1se" needs a standard error, which GCV lacks. Use cv="loo".)");
  }
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  if (options.criterion == RidgeCvOptions::Criterion::kLeaveOneOut)
    internal::require_real_rows(table.stand_in(), R"(cv="loo")", R"(Use cv="gcv".)");
  internal::require_decomposable(table, "ridge_cv");
  internal::require_two_samples(table, "cross-validation");
  return internal::RidgeValidator(table, options, team).run();
}

}  // namespace snapline
