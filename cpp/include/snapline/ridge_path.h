#pragma once

#include <cstdint>
#include <vector>

#include "snapline/cross_validation.h"
#include "snapline/path.h"
#include "snapline/ridge.h"

namespace snapline {

struct RidgePathOptions {
  /// A count spans the squared singular values, and goes beyond them by the factor `eps` at each
  /// end; at the small end by more if the data fit so well that even that would shrink too much.
  AlphaGrid alphas;
  /// These two are as in `RidgeOptions`.
  bool fit_intercept = true;
  bool standardize = false;
};

/// The fits of k targets at descending alphas. Those at position i are in the k columns, or
/// entries, from i * k on.
struct RidgePath {
  VectorXd alphas;
  /// The effective degrees of freedom at each alpha, without the intercept's.
  VectorXd df;
  /// p x (alphas * k).
  MatrixXd coefs;
  VectorXd intercepts;
  VectorXd rss;
  VectorXd r2;
  /// The square roots of `rss`, which stay in range.
  VectorXd residual_norms;
  Index n_samples = 0;
  Method method = Method::kAuto;
  std::vector<Warning> warnings;
  /// What all the fits keep, apart from their residual norms.
  RetainedRidge retained;

  [[nodiscard]] Index size() const { return alphas.size(); }
  /// The fit at one alpha. Throws `InvalidInput` if there is no such position.
  [[nodiscard]] RidgeFit operator[](Index position) const;
  /// n x (alphas * k).
  [[nodiscard]] MatrixXd predict(const Predictors& x, const Execution& execution = {}) const;
};

/// `ridge` at every alpha of a grid, from one decomposition. Throws `InvalidInput`.
RidgePath ridge_path(const Data& data, const RidgePathOptions& options = {},
                     const Execution& execution = {});

struct RidgeCvOptions : RidgePathOptions {
  enum class Criterion : std::uint8_t {
    /// Each row is predicted by the fit on all others, in closed form. With `standardize`, the
    /// standard deviations stay those of all rows.
    kLeaveOneOut,
    /// Generalised cross-validation: the mean squared residual over (1 - parameters / rows)^2. It
    /// has no standard error.
    kGcv,
    /// The folds of `cv`.
    kFolds,
  };

  Criterion criterion = Criterion::kLeaveOneOut;
  /// Its rule applies to every criterion.
  CrossValidation cv;
};

/// The fit on all rows at the chosen alpha.
struct RidgeCvFit : RidgeFit {
  /// The weighted mean squared error, averaged over the targets.
  ErrorCurve curve;
  RidgePath path;
};

/// Chooses one alpha for all targets. Warns if the least error is at an end of the grid, unless
/// that end is least squares, or as good as that in the default grid.
///
/// Throws `InvalidInput`.
RidgeCvFit ridge_cv(const Data& data, const RidgeCvOptions& options = {},
                    const Execution& execution = {});

}  // namespace snapline
