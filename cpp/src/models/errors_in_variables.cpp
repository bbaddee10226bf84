#include "solvers/errors_in_variables.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "data/checks.h"
#include "data/moments.h"
#include "data/sparse.h"
#include "models/common.h"
#include "snapline/dls.h"
#include "snapline/tls.h"
#include "solvers/column_basis.h"

namespace snapline {
namespace internal {
namespace {

using Cause = NoSolution::Cause;

// However uncertain the data, singular values that differ by this much are not taken as tied.
constexpr double kMaxTieWidth = 1e-3;

/// What differs between TLS and DLS.
struct Model {
  const char* function;
  const char* name;
  const char* why_none;
  const char* why_many;
  std::function<CorrectedFit(const FactoredRegression&)> solve;
};

[[noreturn]] void refuse(const Model& model, Cause cause, const std::string& reason) {
  const char* verdict =
      cause == Cause::kNotUnique ? " has no unique solution: " : " has no solution: ";
  throw NoSolution(cause, text(model.name, verdict, reason));
}

/// The relative error in the singular values, if each column's is `noise`. Rounding in the data is
/// independent from row to row, so it averages out.
double singular_value_error(const Scaling& scaling, const VectorXd& noise, double smallest) {
  const double averaged = noise.maxCoeff() / std::sqrt(scaling.table().samples());
  return std::min(std::max(decomposition_noise(scaling), averaged) / smallest, kMaxTieWidth);
}

std::optional<FactoredRegression> factor_by_gram(Scaling& scaling, Team& team) {
  const Index p = scaling.table().predictors();
  const Moments moments(scaling, Form::kGram, team);
  const std::optional<Triangle> whole = Triangle::of_gram(moments.whole(), team);
  if (!whole || scaling.norm().minCoeff() == 0) return std::nullopt;
  const VectorXd noise = column_noise(scaling, whole->smallest(), team);
  if (!is_clear_of(whole->smallest(), noise)) return std::nullopt;

  const MatrixXd& factor = whole->upper();
  FactoredRegression problem{Triangle(factor.topLeftCorner(p, p)), factor.col(p).head(p),
                             factor(p, p), scaling.scale()};
  problem.arithmetic_error = whole->gram_error(scaling.arithmetic_error());
  if (!(problem.arithmetic_error <= kMaxGramError)) return std::nullopt;
  problem.error = std::max(problem.arithmetic_error,
                           singular_value_error(scaling, noise, problem.predictors.smallest()));
  return problem;
}

/// Dependent columns can be corrected at no cost to fit anything, unless y already fits.
void require_independent(const Model& model, const Scaling& scaling,
                         const FactoredRegression& problem, const VectorXd& noise, Team& team) {
  const Index p = problem.predictors.size();
  const Design design(problem.predictors.upper(), reciprocals(scaling.norm().head(p)));
  const ColumnBasis basis(design, scaling, noise.head(p), team);
  if (basis.rank() == p) return;

  const MatrixXd target = with_padding(problem.projection);
  const Triangle& basic = basis.triangle();
  const MatrixXd fitted = basis.spread(basic.solve(basis.project(target)), team);
  const double missed = (problem.projection - problem.predictors.upper() * fitted.col(0)).norm();
  const double unclear = singular_value_error(scaling, noise, basic.smallest()) *
                         std::sqrt(scaling.table().samples()) * scaling.norm()[p];
  const bool fits = std::hypot(missed, problem.remainder) <= unclear;
  refuse(model, fits ? Cause::kNotUnique : Cause::kDoesNotExist,
         describe_dependence(scaling, basis.entangled()) + ". Drop the redundant columns.");
}

FactoredRegression factor_by_qr(const Model& model, Scaling& scaling, Team& team) {
  const Index p = scaling.table().predictors();
  const Moments moments(scaling, Form::kFactor, team);
  FactoredRegression problem{Triangle(moments.xx()), moments.xy(), std::abs(moments.whole()(p, p)),
                             scaling.scale()};
  const double smallest = problem.predictors.smallest();
  // A tie can hinge on rounding of any size, so whole numbers are always looked for.
  const VectorXd noise = column_noise(scaling, 0, team);
  if (!is_clear_of(smallest, noise.head(p))) {
    require_independent(model, scaling, problem, noise, team);
  }
  problem.error = singular_value_error(scaling, noise, smallest);
  return problem;
}

struct Outcome {
  CorrectedFit solved;
  /// The weighted norm of the residuals, in the user's units.
  double residual_norm;
};

/// `method` is kEigen, kSvd, or kAuto for the first if the Gram matrix will do.
Outcome fit_corrected(LinearFit& fit, const Model& model, const Table& table, Method method,
                      Team& team) {
  require_one_target(table, "");
  if (table.sparse() != nullptr && table.predictors() > kMaxSparseMoments) {
    refuse_sparse_width(table, model.function, "Use ols, ridge or the lasso.");
  }
  if (table.max_rank() < table.predictors()) {
    table.require_finite(team);
    refuse(model, Cause::kNotUnique,
           text("it needs at least ", table.predictors() + (table.has_intercept() ? 1 : 0),
                " rows of positive weight, but there ", table.samples() == 1 ? "is " : "are ",
                table.samples(), ". Use ridge or the lasso."));
  }

  Scaling scaling(table, 0);
  std::optional<CorrectedFit> solved;
  if (method != Method::kSvd) {
    if (const auto problem = factor_by_gram(scaling, team)) {
      solved = model.solve(*problem);
      const double error = solved->sensitivity * problem->arithmetic_error;
      if (solved->failure || !(error <= kMaxGramError)) solved.reset();
    }
  }
  if (method == Method::kAuto) method = solved ? Method::kEigen : Method::kSvd;
  if (!solved) {
    FactoredRegression problem = factor_by_qr(model, scaling, team);
    problem.with_svd = method == Method::kSvd;
    solved = model.solve(problem);
  }
  if (const auto cause = solved->failure) {
    refuse(model, *cause, *cause == Cause::kNotUnique ? model.why_many : model.why_none);
  }

  fill_fit(fit, scaling, {scaling, solved->coef, VectorXd::Constant(1, solved->rss)}, method);
  const int exponent = scaling.exponent(table.predictors()) + table.weight_exponent() / 2;
  return {*solved, std::ldexp(std::sqrt(solved->rss), -exponent)};
}

}  // namespace
}  // namespace internal

TlsFit tls(const Data& data, const TlsOptions& options, const Execution& execution) {
  internal::require_method(options.method, kTlsMethods);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  const internal::Model model{
      "tls", "Total least squares",
      "the closest hyperplane is parallel to the y axis. Use ols, or ridge.",
      "several hyperplanes are equally close to the data. Use ols, or ridge.",
      [&](const auto& problem) { return internal::solve_tls(problem, team); }};

  TlsFit fit;
  const auto outcome = internal::fit_corrected(fit, model, table, options.method, team);
  fit.correction_norm = outcome.residual_norm / std::hypot(1, fit.coef.col(0).stableNorm());
  return fit;
}

DlsFit dls(const Data& data, const DlsOptions& options, const Execution& execution) {
  internal::require_method(options.method, kDlsMethods);
  internal::require_stopping_rule(options.tol, options.max_iter);
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  const internal::Model model{
      "dls", "Data least squares",
      "the correction to X keeps shrinking as the coefficients grow without bound. Use ols or tls.",
      "many coefficients need an equally small correction to X. Use ols or tls.",
      [&](const auto& problem) {
        return internal::solve_dls(problem, options.tol, options.max_iter, team);
      }};

  DlsFit fit;
  const auto [solved, residual_norm] =
      internal::fit_corrected(fit, model, table, Method::kAuto, team);
  fit.method = options.method;
  fit.correction_norm = residual_norm > 0 ? residual_norm / fit.coef.col(0).stableNorm() : 0;
  fit.n_iter = solved.iterations;
  fit.converged = solved.converged;
  if (!fit.converged) {
    fit.warnings.push_back(
        {Warning::Code::kNotConverged,
         internal::text("The fit stopped after ", internal::count_of(fit.n_iter, "iteration"),
                        ", before it met tol=", options.tol, ". Raise max_iter."),
         {}});
  }
  return fit;
}

}  // namespace snapline
