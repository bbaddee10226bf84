#pragma once

#include <vector>

#include "snapline/data.h"
#include "snapline/errors.h"
#include "snapline/execution.h"
#include "snapline/method.h"

namespace snapline {

/// How a regression went, whether its coefficients are real or complex.
struct FitReport {
  /// The weighted residual sum of squares of each target.
  VectorXd rss;
  /// 1 - RSS / TSS, with TSS about the mean if there is an intercept and about zero if not.
  /// It is 1 if TSS is zero.
  VectorXd r2;
  /// The number of rows of positive weight.
  Index n_samples = 0;
  /// The route that was taken.
  Method method = Method::kAuto;
  /// Whether an iterative route met its tolerance; if not, there is a `kNotConverged` warning.
  bool converged = true;
  /// The most iterations that any target took; 0 for a direct route.
  Index n_iter = 0;
  /// Only from `Method::kGradient`: the objective at the start and after each step, with a column
  /// for each target.
  MatrixXd loss_history;
  std::vector<Warning> warnings;
};

/// What every regression returns, for p predictors and k targets. It holds no training rows.
struct LinearFit : FitReport {
  /// p x k, in the units of the data.
  MatrixXd coef;
  /// One for each target; zero if none was fitted.
  VectorXd intercept;

  /// `x * coef + intercept`, n x k.
  /// Throws `InvalidInput` if `x` has other than p columns or is not finite.
  [[nodiscard]] MatrixXd predict(const Predictors& x, const Execution& execution = {}) const;
};

/// `LinearFit::predict` for coefficients that are stored elsewhere.
MatrixXd predict(const Predictors& x, const Eigen::Ref<const MatrixXd>& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution = {});
MatrixXd predict(const Predictors& x, const SparseMatrix& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution = {});

}  // namespace snapline
