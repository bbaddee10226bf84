#include "models/least_squares.h"

#include "data/checks.h"
#include "data/sparse.h"
#include "models/common.h"
#include "models/l1_fit.h"
#include "snapline/ols.h"
#include "snapline/ridge.h"

namespace snapline {
namespace internal {
namespace {

struct Request {
  const Table* table;
  RidgePenalty penalty;
  bool standardize;
  OlsOptions options;
};

std::string describe_deficiency(const Scaling& scaling, const LeastSquares& result) {
  const Table& table = scaling.table();
  const bool too_few_rows =
      result.rank ? *result.rank == table.max_rank() : table.predictors() > table.max_rank();
  const std::string cause =
      too_few_rows
          ? text("with only ", count_of(table.samples(), "row"),
                 ", the columns cannot be independent (ridge and the lasso suit such data)")
          : describe_dependence(scaling, result.entangled);
  return text("X has ", count_of(table.predictors(), "column"), " but ",
              result.rank ? text("rank ", *result.rank) : "a lower rank", ": ", cause, ".");
}

/// Sets `method` to the route taken.
LeastSquares solve_directly(Scaling& scaling, const RidgePenalty& penalty, bool wide,
                            Method& method, Team& team) {
  if (method == Method::kAuto && penalty.is_zero() && is_plainly_ill_conditioned(scaling, team)) {
    method = Method::kQr;
  }
  if (method == Method::kAuto || method == Method::kCholesky) {
    auto result =
        wide ? by_row_gram(scaling, penalty, team) : by_column_gram(scaling, penalty, team);
    if (!result && method == Method::kCholesky) {
      throw NoSolution(
          NoSolution::Cause::kIllConditioned,
          R"(X is too ill-conditioned, or rank deficient, for method="cholesky" to be )"
          R"(accurate. Use method="auto", which takes QR here.)");
    }
    method = result ? Method::kCholesky : Method::kQr;
    if (result) return std::move(*result);
  }
  const bool with_svd = method == Method::kSvd;
  return wide ? by_wide_qr(scaling, penalty, with_svd, team)
              : by_tall_qr(scaling, penalty, with_svd, team);
}

/// Returns the rank, which is meaningful only without a penalty.
std::optional<Index> fit_freely(LinearFit& fit, const Request& request, Team& team) {
  const auto& [table, penalty, standardize, options] = request;
  const bool iterative = needs_iteration(*table);
  if (iterative && options.method != Method::kAuto) {
    refuse_sparse_width(*table, text("method=\"", to_string(options.method), '"'),
                        R"(Use method="auto".)");
  }
  const bool wide = table->rows() < table->predictors();
  Scaling scaling(*table, penalty.root(), standardize && !penalty.is_zero());
  if (wide || iterative) measure_columns(scaling, team);

  Method method = iterative ? Method::kConjugateGradients : options.method;
  const LeastSquares result =
      iterative ? by_conjugate_gradients(scaling, penalty, options.tol, options.max_iter, team)
                : solve_directly(scaling, penalty, wide, method, team);
  fill_fit(fit, scaling, result.solution, method);
  fit.converged = result.converged;
  fit.n_iter = result.iterations;
  if (penalty.is_zero() && result.rank != table->predictors() && result.converged) {
    fit.warnings.push_back(
        {Warning::Code::kRankDeficient, describe_deficiency(scaling, result), result.entangled});
  }
  if (!result.converged) {
    fit.warnings.push_back(
        {Warning::Code::kNotConverged,
         text("Conjugate gradients did not meet tol=", options.tol, " in ",
              count_of(options.max_iter, "iteration"), ", so this may not be the best fit, or not ",
              "the one of least norm. Raise max_iter, or use a stronger ridge penalty."),
         {}});
  }
  return result.rank;
}

std::optional<Index> fit_least_squares(LinearFit& fit, const Request& request, Team& team) {
  const auto& [table, penalty, standardize, options] = request;
  require_stopping_rule(options.tol, options.max_iter);
  if (options.positive && options.method != Method::kAuto) {
    throw InvalidInput("method", text(R"(must be "auto" if positive is set, but is ")",
                                      to_string(options.method), "\"."));
  }

  // Under `positive`, a free fit gives the rank, and if none of it is negative, the answer.
  std::optional<Index> rank;
  const bool fits_freely = !options.positive || (penalty.is_zero() && !needs_iteration(*table));
  if (fits_freely) rank = fit_freely(fit, request, team);
  const bool is_bound = options.positive && (!fits_freely || fit.coef.minCoeff() < 0);
  for (Warning& warning : fit.warnings) {
    if (warning.code != Warning::Code::kRankDeficient) continue;
    warning.message += is_bound ? " Other non-negative coefficients may fit as well as these."
                                : " Of all the best fits, this is the one of least norm.";
  }
  if (is_bound) {
    L1Options constrained{options.fit_intercept, standardize, true};
    constrained.tol = options.tol;
    constrained.max_iter = options.max_iter;
    fit_l1(fit, *table, constrained, 0, penalty, std::nullopt, team);
  }
  return rank;
}

}  // namespace

bool needs_iteration(const Table& table) {
  // A few rows have a Gram matrix that is quickly made.
  constexpr double kSlightWork = 2e8;
  const auto rows = static_cast<double>(table.rows());
  return table.sparse() != nullptr && table.predictors() > kMaxSparseMoments &&
         rows * rows * static_cast<double>(table.predictors()) > kSlightWork;
}

VectorXd fit_unpenalised(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                         const L1Options& options, Team& team) {
  OlsOptions plain{options.fit_intercept, Method::kAuto, options.positive};
  plain.max_iter = options.max_iter;
  fit_least_squares(fit, {&table, penalty, options.standardize, plain}, team);
  if (fit.converged) return VectorXd::Zero(table.targets());
  return fit.rss / std::ldexp(2 * table.weight_sum(), -table.weight_exponent());
}

}  // namespace internal

OlsFit ols(const Data& data, const OlsOptions& options, const Execution& execution) {
  internal::require_method(options.method, kOlsMethods);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  OlsFit fit;
  fit.rank = internal::fit_least_squares(fit, {&table, {}, false, options}, team);
  return fit;
}

RidgeFit ridge(const Data& data, const RidgeOptions& options, const Execution& execution) {
  internal::require_non_negative("alpha", options.alpha);
  internal::require_method(options.method, kRidgeMethods);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  const OlsOptions common{options.fit_intercept, options.method, options.positive, options.tol,
                          options.max_iter};
  RidgeFit fit;
  fit.alpha = options.alpha;
  const auto penalty = internal::RidgePenalty::on_sum(options.alpha, table);
  internal::fit_least_squares(fit, {&table, penalty, options.standardize, common}, team);
  return fit;
}

}  // namespace snapline
