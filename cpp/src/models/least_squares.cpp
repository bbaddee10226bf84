#include "models/least_squares.h"

#include "data/checks.h"
#include "data/design.h"
#include "models/common.h"
#include "snapline/ols.h"
#include "snapline/ridge.h"

namespace snapline {
namespace internal {
namespace {

Warning rank_warning(const Scaling& scaling, const LeastSquares& result) {
  const Table& table = scaling.table();
  const std::string cause =
      result.rank == table.max_rank()
          ? text("with only ", count_of(table.samples(), "row"),
                 ", the columns cannot be independent (ridge and the lasso suit such data)")
          : describe_dependence(scaling, result.entangled);
  return {Warning::Code::kRankDeficient,
          text("X has ", count_of(table.predictors(), "column"), " but rank ", result.rank, ": ",
               cause, ". Of all the best fits, this is the one of least norm."),
          result.entangled};
}

}  // namespace

Index fit_least_squares(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                        Method method, Team& team) {
  const bool wide = table.rows() < table.predictors();
  Scaling scaling(table, penalty.root());
  if (wide) measure_columns(scaling, team);

  if (method == Method::kAuto && penalty.is_zero() && is_plainly_ill_conditioned(scaling, team)) {
    method = Method::kQr;
  }

  std::optional<LeastSquares> result;
  if (method == Method::kAuto || method == Method::kCholesky) {
    result = wide ? by_row_gram(scaling, penalty, team) : by_column_gram(scaling, penalty, team);
    if (!result && method == Method::kCholesky) {
      throw NoSolution(
          NoSolution::Cause::kIllConditioned,
          R"(X is too ill-conditioned, or rank deficient, for method="cholesky" to be )"
          R"(accurate. Use method="auto", which takes QR here.)");
    }
    method = result ? Method::kCholesky : Method::kQr;
  }
  if (!result) {
    const bool with_svd = method == Method::kSvd;
    result = wide ? by_wide_qr(scaling, penalty, with_svd, team)
                  : by_tall_qr(scaling, penalty, with_svd, team);
  }

  fill_fit(fit, scaling, result->solution, method);
  if (penalty.is_zero() && result->rank < table.predictors()) {
    fit.warnings.push_back(rank_warning(scaling, *result));
  }
  return result->rank;
}

}  // namespace internal

OlsFit ols(const Data& data, const OlsOptions& options, const Execution& execution) {
  internal::require_method(options.method, kOlsMethods);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  OlsFit fit;
  fit.rank = internal::fit_least_squares(fit, table, {}, options.method, team);
  return fit;
}

RidgeFit ridge(const Data& data, const RidgeOptions& options, const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require_method(options.method, kRidgeMethods);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  RidgeFit fit;
  fit.alpha = options.alpha;
  internal::fit_least_squares(fit, table, internal::RidgePenalty::on_sum(options.alpha, table),
                              options.method, team);
  return fit;
}

}  // namespace snapline
