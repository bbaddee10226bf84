#include "models/errors_in_variables.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "data/checks.h"
#include "data/moments.h"
#include "data/sparse.h"
#include "models/common.h"
#include "models/gradient.h"
#include "models/retained.h"
#include "solvers/column_basis.h"
#include "solvers/errors_in_variables.h"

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
  VectorXd noise_scale;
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

VectorXd packed_noise(const Model& model, const Scaling& scaling) {
  VectorXd noise = scaling.scale().cwiseProduct(model.noise_scale / model.noise_scale.maxCoeff());
  if (((noise.array() > 0) != (model.noise_scale.array() > 0)).any())
    refuse_range("The spread of noise_scale");
  return noise;
}

std::optional<FactoredRegression> factor_by_gram(const Model& model, Scaling& scaling, Team& team) {
  const Index p = scaling.table().predictors();
  const TableMoments moments(scaling, Form::kGram, team);
  const std::optional<Triangle> whole = Triangle::of_gram(moments.whole(), team);
  if (!whole || scaling.norm().minCoeff() == 0) return std::nullopt;
  const VectorXd noise = column_noise(scaling, whole->smallest(), team);
  if (!is_clear_of(whole->smallest(), noise)) return std::nullopt;

  const MatrixXd& factor = whole->upper();
  FactoredRegression problem{Triangle(factor.topLeftCorner(p, p)), factor.col(p).head(p),
                             factor(p, p), packed_noise(model, scaling)};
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
  const bool are_exact = model.noise_scale(at(basis.entangled())).maxCoeff() == 0;
  refuse(model, fits || are_exact ? Cause::kNotUnique : Cause::kDoesNotExist,
         describe_dependence(scaling, basis.entangled()) + ". Drop the redundant columns.");
}

FactoredRegression factor_by_qr(const Model& model, Scaling& scaling, Team& team) {
  const Index p = scaling.table().predictors();
  const TableMoments moments(scaling, Form::kFactor, team);
  FactoredRegression problem{Triangle(moments.xx()), moments.xy(), std::abs(moments.whole()(p, p)),
                             packed_noise(model, scaling)};
  const double smallest = problem.predictors.smallest();
  // A tie can hinge on rounding of any size, so whole numbers are always looked for.
  const VectorXd noise = column_noise(scaling, 0, team);
  if (!is_clear_of(smallest, noise.head(p))) {
    require_independent(model, scaling, problem, noise, team);
  }
  problem.error = singular_value_error(scaling, noise, smallest);
  return problem;
}

/// `method` is kEigen, kSvd, or kAuto for the first if the Gram matrix will do.
void fit_corrected(ErrorsInVariablesFit& fit, const Model& model, const Table& table, Method method,
                   Team& team) {
  require_one_target(table, "");
  if (table.sparse() != nullptr && table.predictors() > kMaxSparseMoments) {
    refuse_sparse_width(table, model.function, "Use ols, ridge or the lasso.");
  }
  require_enough_rows(model.name, table, table.predictors(), team);

  Scaling scaling(table, 0);
  std::optional<CorrectedFit> solved;
  std::optional<FactoredRegression> problem;
  if (method != Method::kSvd) problem = factor_by_gram(model, scaling, team);
  if (problem) {
    solved = model.solve(*problem);
    const double error = solved->sensitivity * problem->arithmetic_error;
    if (solved->failure || !(error <= kMaxGramError)) solved.reset();
  }
  if (method == Method::kAuto) method = solved ? Method::kEigen : Method::kSvd;
  if (!solved || !problem) {
    problem = factor_by_qr(model, scaling, team);
    problem->with_svd = method == Method::kSvd;
    solved = model.solve(*problem);
  }
  if (const auto cause = solved->failure) {
    refuse(model, *cause, *cause == Cause::kNotUnique ? model.why_many : model.why_none);
  }

  const VectorXd rss = VectorXd::Constant(1, solved->rss);
  fill_fit(fit, scaling, {scaling, solved->coef, rss}, method);
  fit.n_iter = solved->iterations;
  fit.converged = solved->converged;
  fit.noise_scale = model.noise_scale;
  fit.correction_norm = solved->rss > 0
                            ? user_norm(scaling, 0, solved->rss) /
                                  residual_noise(fit.noise_scale, fit.coef.col(0)).blueNorm()
                            : 0;
  if (solved->losses.size() > 0)
    fit.loss_history = solved->losses * std::pow(fit.correction_norm, 2);
  fit.retained = retain_moments(scaling, rss,
                                {Remnant::Kind::kFactor, std::move(problem->predictors).release()});
}

}  // namespace

void require_enough_rows(const char* name, const Table& table, Index predictors, Team& team) {
  if (table.max_rank() >= predictors) return;
  table.require_finite(team);
  throw NoSolution(
      Cause::kNotUnique,
      text(name, " has no unique solution: it needs at least ",
           predictors + (table.has_intercept() ? 1 : 0), " rows of positive weight, but there ",
           table.samples() == 1 ? "is " : "are ", table.samples(), ". Use ridge or the lasso."));
}

VectorXd noise_scale_of(const TlsOptions& options, Index predictors) {
  VectorXd scale = options.noise_scale.value_or(VectorXd::Ones(predictors + 1));
  if (scale.size() != predictors + 1) {
    throw InvalidInput(
        "noise_scale",
        text("must have ", predictors + 1,
             " values, one for each column of X and then y's, but has ", scale.size(), "."));
  }
  for (const double value : scale) require_non_negative("noise_scale", value);
  for (const Index j : options.exact_columns) {
    require_column("exact_columns", j, predictors);
    scale[j] = 0;
  }
  if (scale.maxCoeff() == 0) {
    throw InvalidInput(options.noise_scale ? "noise_scale" : "exact_columns",
                       "leaves no column to correct.");
  }
  return scale;
}

VectorXd noise_scale_of(const DlsOptions& options, Index predictors) {
  VectorXd scale =
      noise_scale_of(TlsOptions{true, Method::kAuto, options.exact_columns}, predictors);
  scale[predictors] = 0;
  if (scale.maxCoeff() == 0)
    throw InvalidInput("exact_columns", "leaves no column to correct. Use ols.");
  return scale;
}

TlsFit fit_tls(const Table& table, const TlsOptions& options, VectorXd noise_scale, Team& team) {
  require_method(options.method, kTlsMethods);
  const Model model{"tls",
                    kTlsName,
                    "the closest hyperplane is parallel to the y axis. Use ols, or ridge.",
                    "several hyperplanes are equally close to the data. Use ols, or ridge.",
                    std::move(noise_scale),
                    [&](const auto& problem) { return solve_tls(problem, team); }};
  TlsFit fit;
  fit_corrected(fit, model, table, options.method, team);
  return fit;
}

DlsFit fit_dls(const Table& table, const DlsOptions& options, VectorXd noise_scale, Team& team) {
  require_method(options.method, kDlsMethods);
  require_stopping_rule(options.tol, options.max_iter);
  require_valid_step(options.method, options.step_size);
  const bool descends = options.method == Method::kGradient;
  const DescentRule rule{options.step_size, options.tol, options.max_iter};
  const Model model{
      "dls",
      kDlsName,
      "the correction to X keeps shrinking as the coefficients grow without bound. Use ols or tls.",
      "many coefficients need an equally small correction to X. Use ols or tls.",
      std::move(noise_scale),
      [&](const auto& problem) {
        return descends ? descend_to_dls(problem, rule, team)
                        : solve_dls(problem, options.tol, options.max_iter, team);
      }};
  DlsFit fit;
  fit_corrected(fit, model, table, Method::kAuto, team);
  fit.method = options.method;
  if (fit.converged) return fit;
  fit.warnings.push_back(
      descends ? descent_warning(rule, fit.n_iter)
               : Warning{Warning::Code::kNotConverged,
                         text("The fit stopped after ", count_of(fit.n_iter, "iteration"),
                              ", before it met tol=", options.tol, ". Raise max_iter."),
                         {}});
  return fit;
}

}  // namespace internal

TlsFit tls(const Data& data, const TlsOptions& options, const Execution& execution) {
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  return fit_tls(table, options, internal::noise_scale_of(options, table.predictors()), team);
}

DlsFit dls(const Data& data, const DlsOptions& options, const Execution& execution) {
  internal::Team team(execution);
  const internal::Table table(data, options.fit_intercept, team);
  return fit_dls(table, options, internal::noise_scale_of(options, table.predictors()), team);
}

Corrections<double> ErrorsInVariablesFit::corrections(const Data& data,
                                                      const Execution& execution) const {
  internal::Team team(execution);
  const internal::Table table(data, false, team);
  internal::require_one_target(table, "");
  internal::require_intact(coef.cols() == 1);
  const VectorXd residuals = internal::finite_targets(table, team) - predict(data.x, execution);
  return internal::spread_residuals<double>(residuals, noise_scale, coef.col(0));
}

}  // namespace snapline
