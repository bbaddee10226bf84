#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "snapline/ols.h"

namespace snapline {

inline constexpr Methods kRidgeMethods = {Method::kAuto, Method::kCholesky, Method::kQr,
                                          Method::kSvd};

struct RidgeOptions {
  /// The weight of the penalty; 0 gives least squares.
  double alpha = 1.0;
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// Penalises each coefficient times its column's standard deviation. The result is still in the
  /// units of the data.
  bool standardize = false;
  /// These four are as in `OlsOptions`.
  Method method = Method::kAuto;
  bool positive = false;
  double tol = OlsOptions{}.tol;
  Index max_iter = OlsOptions{}.max_iter;
  /// If set, it replaces `alpha` by the one that leaves so many effective degrees of freedom.
  std::optional<double> df = std::nullopt;
};

/// What a fit keeps of its rows and its penalty. It is public so that it can be stored.
struct RetainedRidge {
  enum class Form : std::uint8_t {
    kFactor,
    /// A factor whose rows are orthogonal, and descend in length.
    kAxes,
    /// The upper triangle of the Gram matrix.
    kGram,
  };

  /// The centred, weighted X in this form, with each column over `unit` and its entry of `units`.
  MatrixXd matrix;
  Form form = Form::kFactor;
  double unit = 1;
  /// Empty for wide data, whose matrix has only the singular values of X.
  VectorXd units;
  bool has_intercept = true;
  /// The square root of each target's RSS.
  VectorXd residual_norms;
  /// Only from `tikhonov`: L, the prior mean, and the relative noise in each column of X.
  MatrixXd penalty{};
  VectorXd prior_mean{};
  VectorXd noise{};
};

/// A fit direction by direction. Made by a fit's `analysis()`.
struct RidgeAnalysis {
  /// Of the centred, weighted and, if asked, standardised X, descending. Those of `tikhonov` are
  /// generalised: how far X stretches a direction, over how far L does.
  VectorXd singular_values;
  /// The share of least squares' fit that is kept along each: value^2 / (value^2 + alpha).
  VectorXd shrinkage;
  /// The effective degrees of freedom, which is the sum of those. The intercept is not counted.
  double df = 0;
  /// For each target, the root of RSS / (rows of positive weight - df - 1 for an intercept).
  VectorXd sigma;

  /// The sampling covariance of one target's coefficients, p x p, for noise of that sigma.
  [[nodiscard]] MatrixXd covariance(Index target = 0, const Execution& execution = {}) const;
  /// The expected coefficients less the true ones, for each column of `true_coef`.
  /// These two throw `InvalidInput` for wide data, unless the fit is from `tikhonov`.
  [[nodiscard]] MatrixXd bias(const MatrixXd& true_coef, const Execution& execution = {}) const;

  struct Directions;
  std::shared_ptr<const Directions> directions;
};

struct RidgeFit : LinearFit {
  double alpha = 0.0;
  /// Unset under `positive`, after conjugate gradients, and if the columns differ in size by more
  /// than 1e120. `analysis` then throws `InvalidInput`.
  std::optional<RetainedRidge> retained;

  [[nodiscard]] RidgeAnalysis analysis(const Execution& execution = {}) const;
};

/// Minimises RSS + alpha |coef|^2 for each target, where RSS is the weighted residual sum of
/// squares.
///
/// Throws `InvalidInput`, or `NoSolution` if `kCholesky` was asked for and would be inaccurate.
RidgeFit ridge(const Data& data, const RidgeOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
