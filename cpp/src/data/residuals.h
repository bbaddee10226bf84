#pragma once

#include <vector>

#include "data/scaling.h"
#include "kernels/compensated.h"

namespace snapline::internal {

/// One target's intercept, then its coefficients, in packed units; or a gradient in that order.
using ExtendedTerms = std::vector<DoubleDouble>;

/// `coef`, with the intercept that makes the fit of this target pass through the means.
ExtendedTerms with_intercept(const Scaling& scaling, Index target,
                             const Eigen::Ref<const VectorXd>& coef);

/// The mean of scaled column j, times `factor`, without the cancellation of a large mean.
DoubleDouble mean_times(const Scaling& scaling, Index j, const DoubleDouble& factor);

/// Sums over one target's residuals r = y - intercept - X coef, with weights w.
struct ResidualSums {
  /// [1 X]' w r, with X scaled but not centred.
  ExtendedTerms gradient;
  double rss = 0;
};

/// One pass over the table as it was given, in double-double arithmetic, for all targets.
std::vector<ResidualSums> sum_residuals(const Scaling& scaling,
                                        const std::vector<ExtendedTerms>& terms, Team& team);

}  // namespace snapline::internal
