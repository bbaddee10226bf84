#include "models/information.h"

#include <utility>

#include "kernels/multiply.h"
#include "models/common.h"
#include "solvers/triangle.h"

namespace snapline::internal {

std::optional<Information> Information::of(const MatrixXd& hessian, Index outputs, Team& team) {
  constexpr double kLeastSingularValue = 2e-7;
  const Index width = hessian.cols() / outputs;
  Information result{summed_blocks(hessian, outputs), {}};
  if (!(hessian.diagonal().minCoeff() > DiagonalCurvature::kLeastCurvature)) return std::nullopt;
  // A multinomial Hessian is singular. Any one class may be held still, and the centring below then
  // gives the same covariance; the one that is known best leaves the best conditioned rest.
  Index held = -1;
  if (outputs > 1) hessian.diagonal().reshaped(width, outputs).colwise().sum().maxCoeff(&held);
  Indices rest;
  for (Index j = 0; j < hessian.cols(); ++j) {
    if (j / width != held) rest.push_back(j);
  }
  MatrixXd part;
  gather(hessian, rest, rest, part);
  const auto triangle = Triangle::of_gram(std::move(part), team);
  if (!triangle || triangle->smallest() < kLeastSingularValue) return std::nullopt;

  const MatrixXd inverse = triangle->inverse(team);
  result.root.setZero(hessian.cols(), inverse.cols());
  for (Index j = 0; j < inverse.cols(); ++j) {
    auto column = result.root.col(j);
    column(at(rest)) = inverse.col(j);
    if (outputs == 1) continue;
    auto runs = MatrixXd::Map(column.data(), width, outputs);
    runs.colwise() -= runs.rowwise().mean().eval();
  }
  return result;
}

RetainedMoments retain_information(const Table& table, const RetainedMoments& plain,
                                   const Whitening& whitening, const Coordinates& coordinates,
                                   const std::vector<Information>& informations, Index scores,
                                   Team& team) {
  const Index p = table.predictors();
  const Index rank = whitening.rank();
  const Index width = coordinates.factors.size();
  RetainedMoments kept = plain;
  kept.residual_rms.setOnes(scores);
  kept.means.conservativeResize(p + scores, 2);
  kept.means.bottomRows(scores).setZero();
  if (rank == 0 && width == 0) return kept;

  // The coordinates z have the factor `upper` under the curvatures, and x - shift = back' z.
  MatrixXd summed = informations[0].summed;
  for (Index k = 1; k < size_of(informations); ++k) summed += informations[k].summed;
  auto triangle = Triangle::of_gram(summed / summed(0, 0), team);
  const MatrixXd upper =
      triangle ? std::move(*triangle).release() : MatrixXd::Identity(width, width);
  const bool is_mapped = coordinates.map.matrix.size() > 0;
  const MatrixXd back = is_mapped
                            ? whitening.factor
                            : MatrixXd(coordinates.factors.tail(p).cwiseInverse().asDiagonal());
  const MatrixXd rows = product(upper.rightCols(rank), back, team);
  const VectorXd& scale = coordinates.map.scale;
  kept.factor = rows.bottomRows(rank) * scale.cwiseInverse().asDiagonal();

  if (table.has_intercept()) {
    VectorXd shift = coordinates.map.shift;
    VectorXd offset = rows.row(0);
    // The map does not read a dependent column, whose shift must follow from the others'.
    const Indices dependent =
        plain.basic.empty() && rank == p ? Indices() : all_but(plain.basic, p);
    if (!dependent.empty()) {
      const VectorXd plain_offset = plain.means.col(1).head(p).cwiseProduct(scale);
      const VectorXd mean =
          whitening.root().transpose() * (whitening.map.shift - shift + plain_offset);
      shift(at(dependent)) = whitening.map.shift(at(dependent));
      offset(at(dependent)) += (plain_offset - back.transpose() * mean).eval()(at(dependent));
    }
    kept.means.col(0).head(p) = shift.cwiseQuotient(scale);
    kept.means.col(1).head(p) = offset.cwiseQuotient(scale);
  }

  for (const Information& information : informations) {
    for (Index first = 0; first < information.root.rows(); first += width) {
      MatrixXd& relative =
          kept.relative_covariances.emplace_back(MatrixXd::Identity(1 + rank, 1 + rank));
      relative.bottomRightCorner(width, width) =
          outer_gram(product(upper, information.root.middleRows(first, width), team),
                     VectorXd::Ones(width), team);
    }
  }
  return kept;
}

}  // namespace snapline::internal
