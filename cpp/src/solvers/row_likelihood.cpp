#include "solvers/row_likelihood.h"

#include <limits>

#include "data/checks.h"
#include "data/typical.h"
#include "solvers/questions.h"

namespace snapline::internal {

void Coordinates::shift_to_medians(const Table& table, const VectorXd& offsets,
                                   const VectorXd& spreads) {
  constexpr Index kRows = 15;
  if (!table.has_intercept()) return;
  map.shift += offsets;
  const VectorXd medians = TypicalValues(table, map.scale, kRows).medians;
  map.shift = ((medians - map.shift).array().abs() <= kMaxMedianDeviations * spreads.array())
                  .select(medians, map.shift);
}

Expansion RowLikelihood::expand(const VectorXd& coef, bool with_curvature) {
  const auto factors = coordinates_->factors.asDiagonal();
  const MatrixXd plain = factors * MatrixXd::Map(coef.data(), factors.rows(), response_->outputs);
  LogisticMoments moments =
      response_->table->stand_in() != nullptr
          ? ask_moments(*response_, coordinates_->map, plain, with_curvature)
          : logistic_moments(*response_, coordinates_->map, plain, with_curvature, stride_, *team_);
  // A sample may have no weight at all.
  moments.weight = std::max(moments.weight, std::numeric_limits<double>::min());
  moments.gradient = factors * moments.gradient / moments.weight;
  Expansion result{moments.loss / moments.weight, moments.gradient.reshaped()};
  if (with_curvature)
    result.curvature = std::make_unique<DenseCurvature>(hessian_of(moments), *team_);
  return result;
}

// A class's own block is the sum of its pairs, so it has no 1 - chance to cancel.
MatrixXd RowLikelihood::hessian_of(const LogisticMoments& moments) const {
  const VectorXd& factors = coordinates_->factors;
  const Index width = factors.size();
  const Index outputs = response_->outputs;
  auto gram = moments.grams.begin();
  const auto next_block = [&] {
    MatrixXd block = (gram++)->selfadjointView<Eigen::Upper>();
    for (Index j = 0; j < width; ++j)
      block.col(j).array() *= factors.array() * (factors[j] / moments.weight);
    return block;
  };
  if (outputs == 1) return next_block();

  MatrixXd hessian = allocate(width * outputs, width * outputs, "the Hessian");
  const auto part = [&](Index k, Index m) {
    return hessian.block(k * width, m * width, width, width);
  };
  for (Index k = 0; k < outputs; ++k) {
    part(k, k).setZero();
    for (Index m = 0; m < k; ++m) {
      const MatrixXd block = next_block();
      part(k, m) = part(m, k) = -block;
      part(k, k) += block;
      part(m, m) += block;
    }
  }
  return hessian;
}

double RowLikelihood::curvature_cost() const {
  const Index width = coordinates_->factors.size();
  const Index size = width * response_->outputs;
  if (size > kMaxHessianSize) return std::numeric_limits<double>::infinity();
  // Asking costs so much that each answer may as well be complete.
  if (response_->table->stand_in() != nullptr) return 0;
  const double rows = static_cast<double>(response_->table->rows()) / static_cast<double>(stride_);
  return (gram_work(width, response_->outputs) + std::pow(size, 3) / 4 / rows) /
         gradient_work(coordinates_->map, width, response_->outputs);
}

std::unique_ptr<Curvature> RowLikelihood::warm_up(VectorXd& coef, double null_loss,
                                                  const Penalty& penalty, Expansion& first) {
  constexpr Index kRowsPerCoefficient = 24;
  constexpr Index kLeastRows = 4000;
  constexpr Index kLeastStride = 3;
  constexpr Index kMaxStride = 24;
  // In expansions of all rows.
  constexpr double kCheap = 6;
  constexpr double kAffordable = 40;
  constexpr double kSampleTol = 0.02;
  constexpr Index kMaxSampleSteps = 40;

  const Index rows = response_->table->rows();
  const Index stride =
      std::min(kMaxStride, rows / std::max(kLeastRows, kRowsPerCoefficient * coef.size()));
  const auto guess = [&](double cost) -> std::unique_ptr<Curvature> {
    if (cost <= kCheap || !penalty.l1.isZero(0)) return nullptr;
    const VectorXd variances = response_->shares.array() * (1 - response_->shares.array());
    const VectorXd of_outputs = variances.tail(response_->outputs);
    return std::make_unique<DiagonalCurvature>(
        of_outputs.transpose().replicate(coordinates_->factors.size(), 1).reshaped());
  };
  if (stride < kLeastStride || response_->table->stand_in() != nullptr)
    return guess(curvature_cost());

  // The ridge gives the sample a minimum even if it is separated.
  RowLikelihood sample(*response_, *coordinates_, *team_, stride);
  Penalty firmer = penalty;
  firmer.l2.array() += 0.01 * static_cast<double>(stride) / static_cast<double>(rows);
  Newton newton(sample, ties_between(response_->outputs, penalty), guess(sample.curvature_cost()));
  VectorXd fitted = coef;
  Budget budget(kMaxSampleSteps, *team_);
  newton.minimise(fitted, firmer, kSampleTol, budget);

  Expansion there = expand(fitted, false);
  if (!(there.loss + penalty.value(fitted) <= null_loss)) return guess(curvature_cost());
  coef = std::move(fitted);
  first = std::move(there);
  if (sample.curvature_cost() > kAffordable * static_cast<double>(stride))
    return newton.release_curvature();
  return sample.expand(coef, true).curvature;
}

NullModel::NullModel(const Response& response, Team& team) : outputs(response.outputs) {
  const bool has_intercept = response.table->has_intercept();
  const Eigen::ArrayXd shares = response.shares;
  const Eigen::ArrayXd logs = shares.unaryExpr([&](double share) {
    // Near 1, a share has lost the digits that the others still have.
    return share > 0.5 ? std::log1p(-(shares < share).select(shares, 0).sum()) : std::log(share);
  });
  if (has_intercept) {
    intercept =
        outputs == 1 ? VectorXd::Constant(1, logs[1] - logs[0]) : VectorXd(logs - logs.mean());
  }
  loss = has_intercept ? -(shares * logs).sum() : std::log(static_cast<double>(shares.size()));
  if (!response.offset) return;

  const Coordinates none{{}, VectorXd::Ones(1)};
  RowLikelihood likelihood(response, none, team);
  if (!has_intercept) {
    loss = likelihood.expand(VectorXd::Zero(outputs), false).loss;
    return;
  }
  constexpr double kExactly = 1e-11;
  constexpr Index kMaxNullSteps = 2000;
  const Penalty unpenalised = for_each_output({}, true, outputs);
  Budget budget(kMaxNullSteps, team);
  loss = Newton(likelihood, ties_between(outputs, unpenalised))
             .minimise(intercept, unpenalised, kExactly, budget)
             .loss;
}

VectorXd NullModel::coef(Index width) const {
  MatrixXd result = MatrixXd::Zero(width, outputs);
  if (intercept.size() > 0) result.row(0) = intercept;
  return result.reshaped();
}

MatrixXd summed_blocks(const MatrixXd& hessian, Index outputs) {
  const Index width = hessian.cols() / outputs;
  MatrixXd sum = hessian.topLeftCorner(width, width);
  for (Index k = 1; k < outputs; ++k) sum += hessian.block(k * width, k * width, width, width);
  return sum;
}

Penalty for_each_output(const Penalty& penalty, bool has_intercept, Index outputs) {
  const auto spread = [&](const VectorXd& weights) -> VectorXd {
    MatrixXd runs = MatrixXd::Zero(weights.size() + (has_intercept ? 1 : 0), outputs);
    runs.bottomRows(weights.size()).colwise() = weights;
    return runs.reshaped();
  };
  return {spread(penalty.l1), spread(penalty.l2)};
}

}  // namespace snapline::internal
