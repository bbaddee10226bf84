#include <algorithm>
#include <cmath>

#include "data/blocks.h"
#include "data/checks.h"
#include "kernels/multiply.h"
#include "kernels/pack.h"
#include "snapline/fit.h"

namespace snapline {
namespace internal {
namespace {

/// Blocks are long enough to stream well in either layout, and there are a few to share out.
Pass prediction_pass(const MatrixView& x, Index targets) {
  constexpr Index kLongest = 4096;
  constexpr Index kShortest = 64;
  const double work = static_cast<double>(x.cols + 1) * (kPackWork + static_cast<double>(targets));
  return {x.rows, std::clamp(padded(divide_up(x.rows, 2)), kShortest, kLongest), work};
}

}  // namespace
}  // namespace internal

MatrixXd predict(const MatrixView& x, const Eigen::Ref<const MatrixXd>& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution) {
  if (x.cols != coef.rows()) {
    throw InvalidInput("X", internal::text("has ", internal::count_of(x.cols, "column"),
                                           ", but the fit has ", coef.rows(), "."));
  }
  internal::require(intercept.size() == coef.cols(), "intercept's length",
                    "be the number of targets", intercept.size());

  internal::Team team(execution);
  MatrixXd result = internal::allocate(x.rows, coef.cols(), "the predictions");
  const internal::Pass pass = internal::prediction_pass(x, coef.cols());
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](internal::Range rows, internal::Range /*next*/) {
      auto part = result.middleRows(rows.first, rows.size);
      for (Index k = 0; k < part.cols(); ++k) part.col(k).setConstant(intercept[k]);
      internal::add_product(internal::slice(x, rows), coef, part);
      // A NaN or an infinity in X shows in its prediction, even under a coefficient of zero.
      if (!std::isnan((0.0 * part).sum())) return;
      internal::require_finite("X", x, team);
      throw InvalidInput("X", "is so large that a prediction is beyond the range of float64.");
    });
  });
  return result;
}

MatrixXd LinearFit::predict(const MatrixView& x, const Execution& execution) const {
  return snapline::predict(x, coef, intercept, execution);
}

}  // namespace snapline
