#include "models/least_squares.h"

#include <functional>
#include <utility>

#include "data/checks.h"
#include "models/common.h"
#include "models/gradient.h"
#include "models/l1_fit.h"
#include "models/retained.h"
#include "models/ridge_path.h"
#include "models/robust.h"

namespace snapline {
namespace internal {
namespace {

struct Request {
  const Table* table;
  RidgePenalty penalty;
  bool standardize;
  const OlsOptions& options;  // NOLINT(*-ref-data-members): it may hold a label for each row
  /// Takes what a result keeps from a fit that has no constraint.
  std::function<void(const Scaling&, LeastSquares&)> retain;
};

/// Sets `method` to the route taken.
LeastSquares solve_directly(Scaling& scaling, const RidgePenalty& penalty, bool wide,
                            Method& method, Team& team) {
  if (method == Method::kAuto && penalty.is_zero() && is_plainly_ill_conditioned(scaling, team)) {
    method = Method::kQr;
  }
  if (method == Method::kAuto || method == Method::kCholesky) {
    auto result = wide ? by_row_gram(scaling, penalty, team)
                       : by_column_gram(scaling, TableMoments(scaling, Form::kGram, team), penalty,
                                        Need::kCoefficients, team);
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
  const auto& [table, penalty, standardize, options, retain] = request;
  const bool iterative = needs_iteration(*table);
  if (iterative && options.method != Method::kAuto) {
    refuse_sparse_width(*table, text("method=\"", to_string(options.method), '"'),
                        R"(Use method="auto".)");
  }
  const bool wide = table->is_wide();
  Scaling scaling(*table, penalty.root(), standardize && !penalty.is_zero());
  if (wide || iterative) measure_columns(scaling, team);

  const bool descends = options.method == Method::kGradient;
  Method method = descends ? Method::kAuto : options.method;
  if (iterative) method = Method::kConjugateGradients;
  LeastSquares result =
      iterative ? by_conjugate_gradients(scaling, penalty, options.tol, options.max_iter, team)
                : solve_directly(scaling, penalty, wide, method, team);
  const DescentRule rule{options.step_size, options.tol, options.max_iter};
  if (descends) fit.loss_history = descend_instead(scaling, result, rule, team);
  fill_fit(fit, scaling, result.solution, descends ? Method::kGradient : method);
  fit.converged = result.converged;
  fit.n_iter = result.iterations;
  if (penalty.is_zero() && result.rank != table->predictors() && (result.converged || descends)) {
    fit.warnings.push_back(rank_warning(scaling, result.rank, result.entangled));
  }
  if (!result.converged && descends) {
    fit.warnings.push_back(descent_warning(rule, result.iterations));
  } else if (!result.converged) {
    fit.warnings.push_back(
        {Warning::Code::kNotConverged,
         text("Conjugate gradients did not meet tol=", options.tol, " in ",
              count_of(options.max_iter, "iteration"), ", so this may not be the best fit, or not ",
              "the one of least norm. Raise max_iter, or use a stronger ridge penalty."),
         {}});
  }
  if (retain && !iterative && !options.positive) retain(scaling, result);
  return result.rank;
}

std::optional<Index> fit_least_squares(LinearFit& fit, const Request& request, Team& team) {
  const auto& [table, penalty, standardize, options, retain] = request;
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

Warning rank_warning(const Scaling& scaling, std::optional<Index> rank, const Indices& entangled) {
  const Table& table = scaling.table();
  const Index parts = table.holds_complex() ? 2 : 1;
  const bool too_few_rows =
      !table.holds_complex() &&
      (rank ? *rank == table.max_rank() : table.predictors() > table.max_rank());
  const std::string cause =
      too_few_rows
          ? text("with only ", count_of(table.samples(), "row"),
                 ", the columns cannot be independent (ridge and the lasso suit such data)")
          : describe_dependence(scaling, entangled);
  const bool repeats_intercept = table.has_intercept() && entangled.size() == 1 &&
                                 scaling.norm()[entangled[0]] == 0 &&
                                 scaling.shift()[entangled[0]] != 0;
  const char* advice = repeats_intercept ? " Drop it, since the intercept is fitted anyway." : "";
  return {Warning::Code::kRankDeficient,
          text("X has ", count_of(table.predictors() / parts, "column"), " but ",
               rank ? text("rank ", *rank / parts) : "a lower rank", ": ", cause, ".", advice),
          table.holds_complex() ? complex_columns(entangled) : entangled};
}

OlsFit fit_ols(const Table& table, const OlsOptions& options, Team& team) {
  require_method(options.method, kOlsMethods);
  require_valid_step(options.method, options.step_size);
  require_valid_covariance(table, options);
  OlsFit fit;
  const auto retain = [&fit](const Scaling& scaling, LeastSquares& result) {
    fit.retained = retain_moments(scaling, result.solution.rss, std::move(result.remnant));
    fit.retained->entangled = std::move(result.entangled);
  };
  fit.rank = fit_least_squares(fit, {&table, {}, false, options, retain}, team);
  add_robust_covariance(fit, table, options, team);
  return fit;
}

RidgeFit fit_ridge(const Table& table, const RidgeOptions& options, Team& team) {
  require_method(options.method, kRidgeMethods);
  RidgeFit fit;
  fit.alpha = options.alpha;
  if (options.df) {
    fit = ridge_with_df(table, options, *options.df, team);
    if (options.method == Method::kAuto && fit.alpha > 0) return fit;
    fit.warnings.clear();
  }
  require_non_negative("alpha", fit.alpha);
  const OlsOptions common{options.fit_intercept, options.method, options.positive, options.tol,
                          options.max_iter};
  const auto retain = [&fit](const Scaling& scaling, LeastSquares& result) {
    fit.retained = retain_ridge(scaling, result.solution.rss, std::move(result.remnant));
  };
  const auto penalty = RidgePenalty::on_sum(fit.alpha, table);
  fit_least_squares(fit, {&table, penalty, options.standardize, common, retain}, team);
  return fit;
}

VectorXd fit_unpenalised(LinearFit& fit, const Table& table, const RidgePenalty& penalty,
                         const L1Options& options, Team& team) {
  OlsOptions plain{options.fit_intercept, Method::kAuto, options.positive};
  plain.max_iter = options.max_iter;
  fit_least_squares(fit, {&table, penalty, options.standardize, plain, {}}, team);
  if (fit.converged) return VectorXd::Zero(table.targets());
  return fit.rss / (2 * table.user_weight_sum());
}

}  // namespace internal

OlsFit ols(const Data& data, const OlsOptions& options, const Execution& execution) {
  internal::Team team(execution);
  return internal::fit_ols({data, options.fit_intercept, team}, options, team);
}

RidgeFit ridge(const Data& data, const RidgeOptions& options, const Execution& execution) {
  internal::Team team(execution);
  return internal::fit_ridge({data, options.fit_intercept, team}, options, team);
}

}  // namespace snapline
