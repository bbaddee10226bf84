#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "snapline/inference.h"

namespace snapline {

inline constexpr Methods kOlsMethods = {Method::kAuto, Method::kCholesky, Method::kQr, Method::kSvd,
                                        Method::kGradient};

struct OlsOptions {
  bool fit_intercept = true;
  /// `kAuto` takes Cholesky where that is accurate, and QR elsewhere. On a sparse X of over 2,000
  /// columns it takes conjugate gradients, unless the rows are few.
  Method method = Method::kAuto;
  /// Keeps every coefficient at 0 or above. The method must then be `kAuto`.
  bool positive = false;
  /// Conjugate gradients and gradient descent stop at a gradient this small, for unit columns and a
  /// unit target.
  double tol = 1e-12;
  /// The most iterations of one solve, in those two or under `positive`.
  Index max_iter = 20'000;
  /// For `kGradient`: a fixed step, on columns of unit variance, for half the mean squared
  /// residual. It must be below 2 over the largest eigenvalue of their correlations. If unset, it
  /// adapts.
  std::optional<double> step_size = std::nullopt;

  /// Any but the classical one takes another pass over the rows.
  Covariance cov = Covariance::kClassical;
  /// For `kHac`: how many rows apart errors may be correlated. Rows of weight 0 keep their places.
  std::optional<Index> lags = std::nullopt;
  /// A label for each row, which selects `kCluster`.
  std::optional<std::vector<std::int64_t>> cluster = std::nullopt;
};

/// Weights are precisions: n below is the number of rows of positive weight, W their sum, and m the
/// rank plus 1 for an intercept. The vectors have an entry for each target.
struct OlsStatistics {
  /// n - m.
  Index df_resid = 0;
  /// The standard deviation of the noise in a row of weight 1: the root of RSS / (n - m).
  VectorXd sigma;
  VectorXd adjusted_r2;
  /// For normal noise, at its maximum. The criteria count m parameters, as statsmodels does.
  VectorXd log_likelihood;
  VectorXd aic;
  VectorXd bic;
  /// RSS / W, and that plus 2 sigma^2 m / W, which is unbiased for new noise at the same rows.
  VectorXd train_error;
  VectorXd expected_test_error;
};

/// The matrices are rows x targets. Where the leverage is 1, only the residuals are not NaN.
struct Diagnostics {
  /// The diagonal of the hat matrix.
  VectorXd leverage;
  /// y less its prediction.
  MatrixXd residuals;
  /// Over their standard errors, with sigma from all rows, and from all other rows.
  MatrixXd standardized_residuals;
  MatrixXd studentized_residuals;
  MatrixXd cooks_distance;
  /// For each column of X, 1 / (1 - R^2) on the others; infinite if it depends on them.
  VectorXd variance_inflation;
};

struct OlsFit : LinearFit {
  /// The rank of the columns of X, centred if there is an intercept. Conjugate gradients find it
  /// only if it is full.
  std::optional<Index> rank;
  /// Unset under `positive` and after conjugate gradients. The rest then throw `InvalidInput`.
  std::optional<RetainedMoments> retained;

  [[nodiscard]] OlsStatistics statistics() const;
  [[nodiscard]] Inference inference(const Execution& execution = {}) const;
  /// `data` must be the rows and weights that were fitted.
  [[nodiscard]] Diagnostics diagnostics(const Data& data, const Execution& execution = {}) const;
};

/// Minimises the weighted |y - intercept - X coef|^2 for each target. An ill-conditioned fit is
/// refined to the digits that the data allow. If the columns are dependent, to within their own
/// rounding, this returns the minimiser of least |coef| and a `kRankDeficient` warning; if that
/// minimiser breaks `positive`, it returns one whose non-zero coefficients have independent
/// columns.
///
/// Throws `InvalidInput`, or `NoSolution` if `kCholesky` was asked for and would be inaccurate, or
/// if a fixed step diverges.
OlsFit ols(const Data& data, const OlsOptions& options = {}, const Execution& execution = {});

}  // namespace snapline
