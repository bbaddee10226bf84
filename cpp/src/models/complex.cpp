// A complex problem is a real one in the parts of its coefficients, with the same objective, norm
// and minimiser. So the parts of the data are reduced like any real table, and the real models
// solve the small problem that is left.
#include "snapline/complex.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/multiply.h"
#include "models/errors_in_variables.h"
#include "models/least_squares.h"
#include "solvers/decomposition.h"

namespace snapline {
namespace internal {
namespace {

using Complex = std::complex<double>;

/// The real matrix that acts on interleaved parts as this one acts on complex columns.
MatrixXd acting_on_parts(const Eigen::MatrixXcd& coef) {
  MatrixXd result(2 * coef.rows(), 2 * coef.cols());
  for (Index k = 0; k < coef.cols(); ++k) {
    for (Index j = 0; j < coef.rows(); ++j) {
      result.block<2, 2>(2 * j, 2 * k) << coef(j, k).real(), coef(j, k).imag(), -coef(j, k).imag(),
          coef(j, k).real();
    }
  }
  return result;
}

Eigen::MatrixXcd from_parts(const MatrixXd& parts) {
  Eigen::MatrixXcd result(parts.rows(), parts.cols() / 2);
  for (Index k = 0; k < result.cols(); ++k) {
    result.col(k).real() = parts.col(2 * k);
    result.col(k).imag() = parts.col(2 * k + 1);
  }
  return result;
}

/// Runs `action`, and words what it throws about a value in terms of complex columns.
template <typename Action>
auto naming_complex_columns(const Data& data, const Action& action) {
  if (data.x.dense() == nullptr) throw InvalidInput("X", "must be dense if the data are complex.");
  if (data.x.cols() % 2 != 0 || data.y.cols % 2 != 0)
    throw InvalidInput("X and y", "must have two parts for each complex column.");
  try {
    return action();
  } catch (const InvalidInput& error) {
    const bool is_x = error.argument == "X";
    if (error.row == InvalidInput::kNowhere || !(is_x || error.argument == "y")) throw;
    const MatrixView& values = is_x ? *data.x.dense() : data.y;
    refuse_value(error.argument.c_str(), value_at(values, error.row, error.column), error.row,
                 error.column / 2, is_x || values.cols > 2);
  }
}

/// The real parts of the residuals are its first rows, the imaginary parts the next, and what no
/// coefficients can fit is the last.
MatrixXd real_problem(const Scaling& scaling, const FactoredTable& factored) {
  const Table& table = scaling.table();
  const Index parts = table.predictors();
  const Index r = factored.factor.rows();
  const VectorXd units =
      std::ldexp(1.0, -table.weight_exponent() / 2) * scaling.scale().cwiseInverse();
  MatrixXd rows = allocate(table.is_wide() ? 2 * r : std::max(2 * r, parts) + 1,
                           parts + table.targets() / 2, "the real form of X");
  rows.setZero();
  for (Index j = 0; j < parts; j += 2) {
    const auto real = factored.factor.col(j) * units[j];
    const auto imaginary = factored.factor.col(j + 1) * units[j + 1];
    rows.block(0, j, 2 * r, 2) << real, -imaginary, imaginary, real;
  }
  for (Index k = 0; k < table.targets(); ++k) {
    auto target = rows.col(parts + k / 2);
    target.segment(k % 2 * r, r) = factored.projections.col(k) * units[parts + k];
    if (table.is_wide()) continue;
    target[rows.rows() - 1] =
        std::hypot(target[rows.rows() - 1], std::sqrt(factored.remainder[k]) * units[parts + k]);
  }
  if (!rows.allFinite()) refuse_range("The norm of a column");
  return rows;
}

/// The relative noise in each column of that problem.
VectorXd real_noise(const Scaling& scaling, const VectorXd& noise) {
  const Index parts = scaling.table().predictors();
  const VectorXd norms = scaling.norm().cwiseQuotient(scaling.scale());
  VectorXd result(parts + scaling.table().targets() / 2);
  for (Index j = 0; j < result.size(); ++j) {
    const Index first = j < parts ? j / 2 * 2 : 2 * j - parts;
    const double norm = std::hypot(norms[first], norms[first + 1]);
    result[j] =
        norm > 0
            ? std::hypot(noise[first] * norms[first], noise[first + 1] * norms[first + 1]) / norm
            : 0;
  }
  return result;
}

/// `solve` fits a model to the real problem, and sets the fields that are the model's own.
template <typename Options, typename Solve>
ComplexFit fit_complex(const Data& data, const Options& options, const Execution& execution,
                       const Solve& solve) {
  return naming_complex_columns(data, [&] {
    Team team(execution);
    const Table table(data, options.fit_intercept, team);
    Scaling scaling(table, 0);
    const bool may_square = options.method != Method::kQr && options.method != Method::kSvd;
    const FactoredTable factored = factor_table(scaling, may_square, team);
    const MatrixXd rows = real_problem(scaling, factored);
    const Index parts = table.predictors();
    Table real({rows.leftCols(parts), rows.rightCols(rows.cols() - parts)}, false, team);
    real.inherit_rounding(real_noise(scaling, factored.noise));
    real.mark_complex();

    ComplexFit fit;
    const LinearFit solved = solve(table, real, fit, team);
    fit.coef = from_parts(solved.coef.transpose()).transpose();
    const VectorXd means = (scaling.shift() + scaling.offset()).cwiseQuotient(scaling.scale());
    fit.intercept =
        from_parts(means.tail(table.targets()).transpose() -
                   product(means.head(parts).transpose(), acting_on_parts(fit.coef), team))
            .row(0);
    if (!fit.intercept.allFinite()) refuse_range("The intercept");
    static_cast<FitReport&>(fit) = solved;
    fit.n_samples = table.samples();
    return fit;
  });
}

void refuse_if_set(bool is_set, const char* option) {
  if (is_set) throw InvalidInput(option, "is not available for complex data.");
}

template <typename Options, typename Fit>
ComplexFit fit_complex_corrected(const char* name, const Fit& fit_real, const Data& data,
                                 const Options& options, const Execution& execution) {
  return fit_complex(data, options, execution,
                     [&](const Table& table, const Table& real, ComplexFit& fit, Team& team) {
                       const Index p = table.predictors() / 2;
                       require_one_target(real, "");
                       fit.noise_scale = noise_scale_of(options, p);
                       require_enough_rows(name, table, p, team);
                       const auto of_part = [&](Index j) { return fit.noise_scale[j / 2]; };
                       auto solved =
                           fit_real(real, options, VectorXd::NullaryExpr(2 * p + 1, of_part), team);
                       fit.correction_norm = solved.correction_norm;
                       return LinearFit(solved);
                     });
}

}  // namespace
}  // namespace internal

using internal::Table, internal::Team;

ComplexFit complex_ols(const Data& data, const OlsOptions& options, const Execution& execution) {
  internal::refuse_if_set(options.positive, "positive");
  internal::refuse_if_set(options.cov != Covariance::kClassical, "cov");
  internal::refuse_if_set(options.cluster.has_value(), "cluster");
  return internal::fit_complex(data, options, execution,
                               [&](const Table&, const Table& real, ComplexFit& fit, Team& team) {
                                 const OlsFit solved = fit_ols(real, options, team);
                                 fit.rank = solved.rank.value_or(0) / 2;
                                 return LinearFit(solved);
                               });
}

ComplexFit complex_ridge(const Data& data, const RidgeOptions& options,
                         const Execution& execution) {
  internal::refuse_if_set(options.positive, "positive");
  internal::refuse_if_set(options.standardize, "standardize");
  internal::refuse_if_set(options.df.has_value(), "df");
  return internal::fit_complex(data, options, execution,
                               [&](const Table&, const Table& real, ComplexFit&, Team& team) {
                                 return LinearFit(fit_ridge(real, options, team));
                               });
}

ComplexFit complex_tls(const Data& data, const TlsOptions& options, const Execution& execution) {
  return internal::fit_complex_corrected(internal::kTlsName, internal::fit_tls, data, options,
                                         execution);
}

ComplexFit complex_dls(const Data& data, const DlsOptions& options, const Execution& execution) {
  return internal::fit_complex_corrected(internal::kDlsName, internal::fit_dls, data, options,
                                         execution);
}

Eigen::MatrixXcd ComplexFit::predict(const MatrixView& x, const Execution& execution) const {
  if (x.cols != 2 * coef.rows()) {
    throw InvalidInput("X", internal::text("has ", internal::count_of(x.cols / 2, "column"),
                                           ", but the fit has ", coef.rows(), "."));
  }
  const auto offsets =
      VectorXd::Map(reinterpret_cast<const double*>(intercept.data()), 2 * intercept.size());
  return internal::naming_complex_columns({x, {}}, [&] {
    return internal::from_parts(
        snapline::predict(x, internal::acting_on_parts(coef), offsets, execution));
  });
}

Corrections<std::complex<double>> ComplexFit::corrections(const Data& data,
                                                          const Execution& execution) const {
  const Eigen::MatrixXcd targets = internal::naming_complex_columns(data, [&] {
    Team team(execution);
    return internal::from_parts(finite_targets(Table(data, false, team), team));
  });
  internal::require(targets.cols() == 1, "y", "be one column", targets.cols());
  internal::require_intact(coef.cols() == 1);
  return internal::spread_residuals<internal::Complex>(
      targets - predict(*data.x.dense(), execution), noise_scale, coef.col(0));
}

}  // namespace snapline
