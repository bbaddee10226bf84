#include "models/subset_choice.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "solvers/subset_search.h"

namespace snapline::internal {
namespace {

Criterion default_criterion(const Table& table) {
  if (table.samples() >= 2 * table.predictors()) return Criterion::kBic;
  return table.samples() > table.predictors() ? Criterion::kCorrectedBic : Criterion::kExtendedBic;
}

}  // namespace

SizeChooser::SizeChooser(const Scaling& scaling, const BestSubsetOptions& options, Team& team)
    : table_(&scaling.table()),
      alpha_(options.alpha.value_or(0)),
      included_(static_cast<Index>(options.include.size())),
      norm_(user_norm(scaling, 0, std::pow(scaling.norm()[table_->predictors()], 2))) {
  if (options.alpha) return;
  criterion_ = options.criterion.value_or(default_criterion(*table_));
  if (criterion_ != Criterion::kCp) return;

  const OlsStatistics full = fit_ols(*table_, {}, team).statistics();
  if (full.df_resid < 1) {
    throw InvalidInput(
        "criterion",
        text(R"(cannot be "cp", which takes the noise from the fit on all columns: )", "with ",
             count_of(table_->samples(), "row"), R"(, that leaves none. Use "ebic".)"));
  }
  if (norm_ > 0) norm_in_sigmas_ = std::min(norm_ / full.sigma[0], 1 / kEpsilon);
}

double SizeChooser::value(Index size, double share) const {
  constexpr double kLeftOut = std::numeric_limits<double>::infinity();
  if (std::isinf(share)) return kLeftOut;
  if (!criterion_) {
    return std::pow(norm_ * std::sqrt(share / 2 / table_->user_weight_sum()), 2) +
           alpha_ * static_cast<double>(size);
  }
  const auto n = static_cast<double>(table_->samples());
  const auto parameters = static_cast<double>(size + (table_->has_intercept() ? 1 : 0));
  if (criterion_ == Criterion::kCp)
    return share * std::pow(norm_in_sigmas_, 2) - n + 2 * parameters;

  // As many parameters as rows fit anything.
  if (parameters >= n) return kLeftOut;
  const double log_variance = 2 * std::log(norm_) + std::log(share / n);
  const double deviance = -2 * normal_log_likelihood(n, log_variance, table_->log_weight_sum());
  if (criterion_ == Criterion::kAic) return deviance + 2 * parameters;
  const double penalty = std::log(n) * parameters;
  if (criterion_ == Criterion::kBic) return deviance + penalty;
  if (criterion_ == Criterion::kCorrectedBic) return deviance + penalty * n / (n - parameters);
  // Past half of the columns the subsets get fewer again, which must not reward more columns.
  const Index free = table_->predictors() - included_;
  return deviance + penalty + 2 * log_choices(free, std::min(size - included_, free / 2));
}

VectorXd SizeChooser::values(const VectorXd& shares) const {
  return VectorXd::NullaryExpr(shares.size(),
                               [&](Index size) { return value(size, shares[size]); });
}

Index SizeChooser::choose(const VectorXd& shares, Index least) const {
  VectorXd scores = values(shares);
  if (!criterion_ && norm_ > 0) {
    // In shares, since the objective itself may be out of range. No column is worth more than 1.
    const double price =
        std::pow(std::sqrt(alpha_) * std::sqrt(2 * table_->user_weight_sum()) / norm_, 2);
    for (Index size = least; size < shares.size(); ++size) {
      scores[size] = shares[size] + std::min(price, 2.0) * static_cast<double>(size - least);
    }
  }
  return std::min_element(scores.begin() + least, scores.end()) - scores.begin();
}

}  // namespace snapline::internal
