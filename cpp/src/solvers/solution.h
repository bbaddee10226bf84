#pragma once

#include <vector>

#include "data/residuals.h"

namespace snapline::internal {

/// A fit in packed units, with an entry for each target.
struct Solution {
  Solution(const Scaling& scaling, const MatrixXd& coef, VectorXd sums_of_squares)
      : rss(std::move(sums_of_squares)) {
    terms.reserve(coef.cols());
    for (Index k = 0; k < coef.cols(); ++k)
      terms.push_back(with_intercept(scaling, k, coef.col(k)));
  }

  std::vector<ExtendedTerms> terms;
  VectorXd rss;
};

/// An RSS that comes from the Gram matrix is a difference of terms of this size, and once it is
/// this much smaller than them, too few of its digits are left.
constexpr double kLeastRssShare = 1e-6;
inline bool rss_cancels(double rss, double terms) { return rss < kLeastRssShare * terms; }

}  // namespace snapline::internal
