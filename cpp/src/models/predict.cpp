#include <cmath>

#include "data/blocks.h"
#include "data/checks.h"
#include "kernels/pack.h"
#include "kernels/products.h"
#include "snapline/fit.h"

namespace snapline {
namespace internal {
namespace {

constexpr Index kPredictRows = 128;
constexpr Index kPredictPanel = 48;

/// Returns whether every prediction is finite.
bool predict_segment(const MatrixView& x, const MatrixXd& by_target,
                     const Eigen::Ref<const VectorXd>& intercept, const Pass& pass, Index segment,
                     MatrixXd& result, Team& team) {
  const Range all{0, x.cols};
  const Index targets = intercept.size();
  BlockBuffer buffer(pass.block_rows(), targets + std::min(all.size, kPredictPanel));
  double poison = 0;
  pass.for_each_block(segment, team, [&](Range rows, Range /*next*/) {
    const Block sums = buffer.block(rows.size, targets);
    for (Index k = 0; k < targets; ++k) sums.vector(k, sums.depth).setConstant(intercept[k]);
    for (Index piece = 0; piece < all.pieces(kPredictPanel); ++piece) {
      const Range cols = all.piece(piece, kPredictPanel);
      const Block block = sums.columns({targets, cols.size});
      pack(slice(x, rows, cols), {}, block);
      add_combinations(block, {&by_target(0, cols.first), targets}, sums);
    }
    for (Index k = 0; k < targets; ++k) {
      result.col(k).segment(rows.first, rows.size) = sums.vector(k, rows.size);
      poison += (0.0 * sums.vector(k, rows.size)).sum();
    }
  });
  return !std::isnan(poison);
}

}  // namespace
}  // namespace internal

MatrixXd predict(const MatrixView& x, const Eigen::Ref<const MatrixXd>& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution) {
  using internal::count_of;
  using internal::text;
  if (x.cols != coef.rows()) {
    throw InvalidInput(
        "X", text("has ", count_of(x.cols, "column"), ", but the fit has ", coef.rows(), "."));
  }
  internal::require(intercept.size() == coef.cols(), "intercept's length",
                    "be the number of targets", intercept.size());

  internal::Team team(execution);
  const MatrixXd by_target = coef.transpose();
  MatrixXd result(x.rows, coef.cols());
  if (result.size() == 0) return result;
  const double work = static_cast<double>(x.cols + 1) *
                      (2 * internal::kPackWork + static_cast<double>(coef.cols()));
  const internal::Pass pass(x.rows, internal::kPredictRows, work);
  pass.for_each_segment(team, [&](Index segment) {
    if (internal::predict_segment(x, by_target, intercept, pass, segment, result, team)) return;
    internal::require_finite("X", x, team);
    throw InvalidInput("X",
                       "has values so large that a prediction is beyond the range of float64.");
  });
  return result;
}

MatrixXd LinearFit::predict(const MatrixView& x, const Execution& execution) const {
  return snapline::predict(x, coef, intercept, execution);
}

}  // namespace snapline
