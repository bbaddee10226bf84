#pragma once

#include <vector>

#include "snapline/cross_validation.h"
#include "snapline/elastic_net_path.h"

namespace snapline {

struct LassoCvOptions : LassoPathOptions {
  CrossValidation cv;
};

struct ElasticNetCvOptions : LassoCvOptions {
  /// Each gets a grid of its own. The one of least error is chosen, and then the rule applies.
  std::vector<double> l1_ratios = {0.5};
};

/// The fit on all rows at the chosen alpha and l1_ratio. It has `converged` only if every point of
/// every fold has.
struct ElasticNetCvFit : ElasticNetFit {
  /// For each l1_ratio, the weighted mean squared error.
  std::vector<ErrorCurve> curves;
  Index chosen_curve = 0;
  /// On all rows, at the chosen l1_ratio.
  ElasticNetPath path;

  [[nodiscard]] const ErrorCurve& curve() const { return curves.at(chosen_curve); }
};

/// Chooses alpha by cross-validation. The grid comes from all rows; centring and standardising are
/// redone in each fold. A fold whose test rows have no weight is left out.
///
/// Throws `InvalidInput`.
ElasticNetCvFit elastic_net_cv(const Data& data, const ElasticNetCvOptions& options = {},
                               const Execution& execution = {});

ElasticNetCvFit lasso_cv(const Data& data, const LassoCvOptions& options = {},
                         const Execution& execution = {});

}  // namespace snapline
