#pragma once

#include <optional>

#include "snapline/ridge.h"

namespace snapline {

struct TikhonovOptions {
  /// The operator L, with p columns and any number of rows. It may be singular.
  MatrixXd penalty;
  /// The weight of the penalty. If unset, generalised cross-validation chooses it.
  std::optional<double> alpha = 1.0;
  /// The coefficients that the fit is drawn towards; zeros if unset.
  std::optional<VectorXd> prior_mean = std::nullopt;
  /// The intercept is never penalised.
  bool fit_intercept = true;
  /// L acts on each coefficient times its column's standard deviation.
  bool standardize = false;
};

/// Minimises RSS + alpha |L (coef - prior_mean)|^2 for each target. If a direction is in the null
/// spaces of both X and L, this returns the minimiser nearest to the prior mean and a
/// `kRankDeficient` warning.
///
/// Throws `InvalidInput`.
RidgeFit tikhonov(const Data& data, const TikhonovOptions& options,
                  const Execution& execution = {});

/// The (size - order) x size matrix that takes differences of neighbours, `order` times over. As L,
/// it leaves polynomials of a lower degree unpenalised.
MatrixXd difference_operator(Index size, Index order = 1);

}  // namespace snapline
