#include "models/pencil.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/reduce.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "models/retained.h"
#include "solvers/eigensystem.h"
#include "solvers/spectrum.h"

namespace snapline::internal {
namespace {

/// Rotates some directions so that a matrix takes them to orthogonal vectors, the longest first.
void separate(const MatrixXd& matrix, Eigen::Ref<MatrixXd> directions, Team& team) {
  if (directions.cols() < 2) return;
  const MatrixXd square = reduce(product(matrix, directions, team), Form::kFactor, team);
  directions = product(directions, spectrum_by_svd(square).right, team);
}

}  // namespace

Stack::Stack(const MatrixXd& factor, const MatrixXd& penalty, const VectorXd& noise)
    : factor_(&factor), penalty_(&penalty), noise_(&noise) {
  std::vector<double> ratios(factor.cols());
  for (Index j = 0; j < factor.cols(); ++j)
    ratios[j] = factor.col(j).norm() / penalty.col(j).blueNorm();
  const auto last = std::remove_if(ratios.begin(), ratios.end(),
                                   [](double ratio) { return !std::isnormal(ratio); });
  if (last == ratios.begin()) return;
  least_balance_ = *std::min_element(ratios.begin(), last);
  largest_balance_ = *std::max_element(ratios.begin(), last);
}

double Stack::balance_near(double multiple) const {
  return std::clamp(multiple, least_balance_, largest_balance_);
}

OlsFit Stack::fit(double multiple, const MatrixXd& targets, Team& team, Method method) const {
  const Index p = factor().cols();
  MatrixXd stack = allocate(std::max(p, factor().rows() + penalty().rows()), p + targets.cols(),
                            "X stacked on L");
  stack.setZero();
  stack.topLeftCorner(factor().rows(), p) = factor();
  stack.block(factor().rows(), 0, penalty().rows(), p) = multiple * penalty();
  stack.topRightCorner(targets.rows(), targets.cols()) = targets;
  if (!is_finite(stack)) refuse_range("The penalty beside X");

  Table table({stack.leftCols(p), stack.rightCols(targets.cols())}, false, team);
  VectorXd rounding = VectorXd::Zero(table.cols());
  for (Index j = 0; j < p; ++j) {
    const double own = (*noise_)[j] > 0 ? factor().col(j).norm() : 0;
    if (own > 0) rounding[j] = (*noise_)[j] * own / stack.col(j).blueNorm();
  }
  table.inherit_rounding(std::move(rounding));
  return fit_ols(table, {false, method}, team);
}

// The whitened stack is orthonormal, so one rotation makes the columns of both parts orthogonal.
// Directions whose lengths in one part are nearly 1 differ in the other part alone.
Pencil::Pencil(const Stack& stack, double multiple, Index max_rank, Team& team) {
  // The errors of a Gram matrix would give the null spaces lengths that pass for real ones.
  const OlsFit stacked = stack.fit(multiple, MatrixXd(0, 1), team, Method::kQr);
  const Whitening whitening(retained_by(stacked), team);
  const MatrixXd whitener =
      (whitening.map.scale / std::sqrt(stacked.n_samples)).asDiagonal() * whitening.root();
  const Index rank = whitener.cols();
  const MatrixXd penalty = multiple * stack.penalty();
  const Eigensystem system(reduce(product(stack.factor(), whitener, team), Form::kGram, team),
                           team);
  directions = product(whitener, system.vectors(rank, team), team);
  const Index strong = (system.values().array() > 0.5).count();
  separate(penalty, directions.leftCols(strong), team);
  directions.leftCols(strong).rowwise().reverseInPlace();
  separate(stack.factor(), directions.rightCols(rank - strong), team);

  top = product(stack.factor(), directions, team);
  lengths = top.colwise().norm();
  const Eigen::ArrayXd others = product(penalty, directions, team).colwise().norm();
  const double noise = 16 * kEpsilon * (4 + whitening.root().norm());
  while (seen < std::min({rank, max_rank, top.rows()}) && lengths[seen] > noise) ++seen;
  values =
      (others > noise).select(multiple * lengths / others, std::numeric_limits<double>::infinity());
  values.tail(rank - seen).setZero();
}

// The short columns are partly rounding errors along the long ones, which QR takes out.
void Pencil::project(const MatrixXd& targets, MatrixXd& coordinates, VectorXd& missed,
                     Team& team) const {
  MatrixXd both(top.rows(), seen + targets.cols());
  both.leftCols(seen) = top.leftCols(seen);
  both.rightCols(targets.cols()) = targets;
  const MatrixXd factor = reduce(both, Form::kFactor, team);
  coordinates = factor.diagonal().head(seen).cwiseSign().asDiagonal() *
                factor.topRightCorner(seen, targets.cols());
  missed = factor.bottomRightCorner(targets.cols(), targets.cols()).colwise().norm();
}

}  // namespace snapline::internal
