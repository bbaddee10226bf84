// A row's error is its residual over 1 less its leverage. With u its row of U, each is that of
// least squares plus what the penalty gives up: sum u z lost, and sum u^2 lost.
#include "solvers/leave_one_out.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "data/design.h"
#include "data/row_map.h"
#include "kernels/multiply.h"
#include "solvers/shrinkage.h"

namespace snapline::internal {
namespace {

/// What the rows of U and their squares are multiplied by: a column for each alpha, and a last one
/// for least squares.
struct AlphaWeights {
  AlphaWeights(const Decomposition& decomposition, const VectorXd& alphas, VectorXd target_units)
      : lost(MatrixXd::Ones(decomposition.rank(), alphas.size() + 1)),
        units(std::move(target_units)) {
    const Eigen::ArrayXd squares = decomposition.values().cwiseAbs2();
    for (Index a = 0; a < alphas.size(); ++a) lost.col(a) = vanishing_shares(squares, alphas[a]);
    for (Index k = 0; k < units.size(); ++k) {
      lost_fit.emplace_back((units[k] * decomposition.projections().col(k)).asDiagonal() * lost);
    }
  }

  [[nodiscard]] Index alphas() const { return lost.cols() - 1; }

  MatrixXd lost;
  std::vector<MatrixXd> lost_fit;
  VectorXd units;
};

/// One thread's work on blocks of rows of U.
class RowJudge {
 public:
  RowJudge(const AlphaWeights& weights, Index block_rows)
      : weights_(&weights), buffer_(block_rows, 3 * weights.lost.cols() + weights.lost.rows()) {}

  /// Returns the rows' squared lengths. Then `set_room` must be called, and `add_target` for each.
  Eigen::Map<VectorXd> start(const Block& left, Index rows) {
    const Index width = weights_->lost.cols();
    left_ = left;
    rows_ = rows;
    factors_ = buffer_.block(rows, width);
    residuals_ = factors_.columns({width, width});
    errors_ = factors_.columns({2 * width, width - 1});
    const Block squares = factors_.columns({3 * width, left.cols});
    squares.matrix(left.depth) = left.matrix(left.depth).cwiseAbs2();
    multiply_block(squares, strided_const(weights_->lost), false, factors_);
    return factors_.vector(width - 1, rows);
  }

  /// Takes 1 less each row's leverage in least squares. Rows with no more than `least` at the last
  /// alpha are left out of the errors; returns which.
  Indices set_room(VectorXd room, double least) {
    // The small entries of U have no relative accuracy, so neither has a sum of only those.
    constexpr double kLeastShare = 1e-10;
    const auto lost = weights_->lost.col(weights_->alphas() - 1);
    least = std::max(least, kLeastShare * lost.lpNorm<Eigen::Infinity>());
    Indices left_out;
    const double* last = factors_.col(weights_->alphas() - 1);
    for (Index i = 0; i < rows_; ++i) {
      if (room[i] + last[i] > least) continue;
      left_out.push_back(i);
      room[i] = std::numeric_limits<double>::infinity();
    }
    for (Index a = 0; a < weights_->alphas(); ++a) {
      factors_.vector(a, rows_) = (factors_.vector(a, rows_) + room).cwiseInverse();
    }
    return left_out;
  }

  /// residuals(fitted) gives those of least squares, in the target's unit.
  template <typename Residuals>
  void add_target(Index k, const Residuals& residuals, Prefetcher ahead = {}) {
    multiply_block(left_, strided_const(weights_->lost_fit[k]), false, residuals_, ahead);
    const VectorXd plain = residuals(residuals_.vector(weights_->alphas(), rows_));
    for (Index a = 0; a < weights_->alphas(); ++a) {
      const auto errors =
          (plain + residuals_.vector(a, rows_)).cwiseProduct(factors_.vector(a, rows_));
      if (k == 0) {
        errors_.vector(a, rows_) = errors.cwiseAbs2();
      } else {
        errors_.vector(a, rows_) += errors.cwiseAbs2();
      }
    }
  }

  [[nodiscard]] auto errors() const { return errors_.matrix(rows_); }

 private:
  const AlphaWeights* weights_;
  BlockBuffer buffer_;
  Index rows_ = 0;
  Block left_;
  Block factors_;
  Block residuals_;
  Block errors_;
};

RowMap map_to_left(const Decomposition& decomposition, Team& team) {
  const MatrixXd directions = decomposition.units().factors.asDiagonal() *
                              decomposition.right(decomposition.rank(), team) *
                              decomposition.values().cwiseInverse().asDiagonal();
  return RowMap::along(directions, decomposition.scaling());
}

RowErrors of_tall(const Decomposition& decomposition, const AlphaWeights& weights, Team& team) {
  const Table& table = decomposition.table();
  const Index p = table.predictors();
  const double mean_share = table.has_intercept() ? 1 / table.weight_sum() : 0;
  // With no room at all, nothing cancels.
  const double live = decomposition.is_saturated() ? 0 : 1;
  const double least = live * std::clamp(1e4 * decomposition.error(), 1e-7, 1e-3);

  const RowMap map = map_to_left(decomposition, team);
  const Pass pass = map.pass(
      table.rows(),
      static_cast<double>((weights.lost.size() + 8 * weights.alphas()) * (1 + table.targets())));
  std::vector<RowErrors> sums(pass.segments(), RowErrors(weights.alphas()));
  pass.for_each_segment(team, [&](Index segment) {
    RowMapper mapper(table, map, pass);
    RowJudge judge(weights, pass.block_rows());
    VectorXd all_roots(padded(pass.block_rows()));
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      const Block packed = mapper.read(rows);
      table.read_root_weights(rows, all_roots.data());
      if (table.samples() < table.rows()) clear_unweighted(all_roots.data(), packed);
      const auto roots = all_roots.head(rows.size).array();
      if (table.is_weighted()) packed.matrix(rows.size).array().colwise() *= roots;

      const auto lengths = judge.start(mapper.map(), rows.size).array();
      for (const Index i :
           judge.set_room(live * (1 - mean_share * roots.square() - lengths), least)) {
        if (roots[i] > 0) sums[segment].unresolved.push_back(rows.first + i);
      }
      for (Index k = 0; k < table.targets(); ++k) {
        const auto target = packed.vector(1 + p + k, rows.size) -
                            decomposition.scaling().offset()[p + k] * roots.matrix();
        const auto residuals = [&](const auto& fitted) -> VectorXd {
          return live * (weights.units[k] * target - fitted);
        };
        judge.add_target(k, residuals, mapper.prefetcher(k == 0 ? next : Range()));
      }
      sums[segment].add(judge.errors(), roots.square().matrix());
    });
  });
  for (Index segment = 1; segment < pass.segments(); ++segment) sums[0] += sums[segment];
  return std::move(sums[0]);
}

/// Least squares' residuals, and 1 less its leverages, from the projector onto what it misses.
/// Applied twice, that leaves only squared rounding errors where the truth is zero.
void find_misfit(const Decomposition& decomposition, MatrixXd& residuals, VectorXd& room,
                 Team& team) {
  const Table& table = decomposition.table();
  const MatrixXd& left = decomposition.left();
  const VectorXd roots = root_weights(table).head(table.rows()) / std::sqrt(table.weight_sum());
  MatrixXd missed = -product(left, left.transpose(), team);
  missed.diagonal().array() += 1;
  for (Index j = 0; j < missed.cols() && table.has_intercept(); ++j)
    missed.col(j) -= roots[j] * roots;

  const MatrixXd targets = centred_targets(decomposition.scaling()).topRows(table.rows());
  residuals = product(missed, product(missed, targets, team), team);
  const double noise = std::min(16 * decomposition.error(), 1e-10);
  room = missed.colwise().squaredNorm();
  for (Index i = 0; i < room.size(); ++i) {
    if (room[i] > noise * noise && roots[i] > 0) continue;
    room[i] = 0;
    residuals.row(i).setZero();
  }
}

RowErrors of_wide(const Decomposition& decomposition, const AlphaWeights& weights, Team& team) {
  const Table& table = decomposition.table();
  const Index n = table.rows();
  MatrixXd residuals = MatrixXd::Zero(n, table.targets());
  VectorXd room = VectorXd::Zero(n);
  if (!decomposition.is_saturated()) find_misfit(decomposition, residuals, room, team);
  const VectorXd row_weights = table.weights().head(n);

  const MatrixXd left = with_padding(decomposition.left());
  RowJudge judge(weights, n);
  judge.start(as_block(left), n);
  RowErrors sums(weights.alphas());
  for (const Index i : judge.set_room((row_weights.array() > 0).select(room, -1), 0)) {
    if (row_weights[i] > 0) sums.unresolved.push_back(i);
  }
  for (Index k = 0; k < table.targets(); ++k) {
    team.poll();
    judge.add_target(
        k, [&](const auto& /*fitted*/) -> VectorXd { return weights.units[k] * residuals.col(k); });
  }
  sums.add(judge.errors(), row_weights);
  return sums;
}

}  // namespace

RowErrors::RowErrors(Index alphas)
    : totals(VectorXd::Zero(alphas)), squares(totals), times_weights(totals) {}

void RowErrors::add(const Eigen::Ref<const MatrixXd>& weighted,
                    const Eigen::Ref<const VectorXd>& weights) {
  for (Index a = 0; a < totals.size(); ++a) {
    totals[a] += weighted.col(a).sum();
    squares[a] += weighted.col(a).squaredNorm();
    times_weights[a] += weighted.col(a).dot(weights);
  }
}

void RowErrors::operator+=(const RowErrors& other) {
  totals += other.totals;
  squares += other.squares;
  times_weights += other.times_weights;
  unresolved.insert(unresolved.end(), other.unresolved.begin(), other.unresolved.end());
}

VectorXd RowErrors::mean(const Table& table) const { return totals / table.weight_sum(); }

VectorXd RowErrors::standard_error(const Table& table) const {
  const Eigen::ArrayXd means = mean(table);
  const auto n = static_cast<double>(table.samples());
  const double squared_weights = table.is_weighted() ? table.weights().squaredNorm() : n;
  const auto deviations =
      squares.array() - means * (2 * times_weights.array() - squared_weights * means);
  return (deviations.max(0.0) * (n / (n - 1))).sqrt() / table.weight_sum();
}

RowErrors leave_one_out(const Decomposition& decomposition, const VectorXd& alphas,
                        const VectorXd& target_units, Team& team) {
  const AlphaWeights weights(decomposition, alphas, target_units);
  return (decomposition.table().is_wide() ? of_wide : of_tall)(decomposition, weights, team);
}

}  // namespace snapline::internal
