#include "data/scored_rows.h"

#include <utility>

#include "data/design.h"
#include "kernels/logit.h"

namespace snapline::internal {

ScoredRows::ScoredRows(const Response& response, const Indices& order)
    : labels_(padded(response.table->rows())), shares_(response.table->weights()) {
  const Range all{0, response.table->rows()};
  response.read_labels(all, labels_.data());
  if (response.offset) {
    offsets_.resize(depth(), response.outputs);
    response.read_offsets(all, as_block(offsets_));
  }
  const auto reorder = [&](auto&& values) {
    values.head(size_of(order)) = values(at(order)).eval();
  };
  reorder(labels_);
  reorder(shares_);
  for (auto column : offsets_.colwise()) reorder(column);
  roots_ = shares_.cwiseSqrt() / std::sqrt(response.table->weight_sum());
  shares_ /= response.table->weight_sum();
  stretches_ = reciprocals(roots_);
}

double ScoredRows::apply(MatrixXd& scores, MatrixXd& curvature, Team& team) const {
  constexpr Index kTogether = 1536;
  constexpr double kWorkPerScore = 100;
  curvature.resize(depth(), scores.cols());
  const Range all{0, depth()};
  VectorXd losses(all.pieces(kTogether));
  team.parallel_for(
      losses.size(), kWorkPerScore * static_cast<double>(scores.size()), [&](Index task) {
        const Range rows = all.piece(task, kTogether);
        auto part = scores.middleRows(rows.first, rows.size).array();
        part.colwise() *= stretches_.segment(rows.first, rows.size).array();
        if (offsets_.size() > 0) part += offsets_.middleRows(rows.first, rows.size).array();
        losses[task] = apply_logit(as_block(scores).rows(rows), &labels_[rows.first],
                                   &shares_[rows.first], as_block(curvature).rows(rows));
        part.colwise() *= roots_.segment(rows.first, rows.size).array();
      });
  return losses.sum();
}

RowCurvatures::RowCurvatures(MatrixXd curvature) : diagonal(std::move(curvature)) {
  // Near 1, a chance has no digits of its complement. This much more curvature covers them.
  constexpr double kLostDigits = 1e-13;
  if (diagonal.cols() == 1) return;
  chances = diagonal;
  diagonal.array() *= 1 + kLostDigits - chances.array();
}

void RowCurvatures::apply(MatrixXd& values) const {
  if (chances.size() == 0) {
    values.array() *= diagonal.array();
    return;
  }
  VectorXd total = VectorXd::Zero(values.rows());
  for (Index k = 0; k < values.cols(); ++k) total += chances.col(k).cwiseProduct(values.col(k));
  for (Index k = 0; k < values.cols(); ++k) {
    auto own = values.col(k).array();
    const auto chance = chances.col(k).array();
    own = diagonal.col(k).array() * own - chance * (total.array() - chance * own);
  }
}

}  // namespace snapline::internal
