// The variance of anything linear in the coefficients is the squared length of its whitened row,
// times a root of the relative covariance if there is one, times the variance of the mean of y.
#include "snapline/inference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/design.h"
#include "data/reduce.h"
#include "kernels/multiply.h"
#include "models/errors_in_variables.h"
#include "models/retained.h"
#include "snapline/logistic.h"
#include "solvers/axes.h"
#include "solvers/eigensystem.h"
#include "solvers/triangle.h"

namespace snapline {
namespace internal {

/// The dependences among the scaled columns, which an estimable row must share.
struct Dependences {
  Dependences() = default;
  Dependences(const Whitening& whitening, const RetainedMoments& retained, Team& team) {
    const Index p = whitening.predictors();
    const Indices others = whitening.map.triangular ? Indices() : all_but(retained.basic, p);
    MatrixXd columns;
    gather(whitening.factor, all_indices(whitening.rank()), others, columns);
    vectors = -product(whitening.root(), columns, team);
    offset = retained.means.col(1).head(p).cwiseProduct(whitening.map.scale);
    noise.resize(size_of(others));
    if (others.empty()) return;

    // A constant column's scaled mean is about 1, unless it is zero.
    const VectorXd spreads = whitening.factor.colwise().norm();
    const VectorXd sizes = (spreads.array() > 0).select(spreads, whitening.map.shift.cwiseAbs());
    for (Index k = 0; k < size_of(others); ++k) {
      vectors(others[k], k) = 1;
      noise[k] = kMargin * vectors.col(k).cwiseAbs().dot(sizes.cwiseProduct(retained.noise));
    }
  }

  /// Given a row's products with the vectors, and the length of the whitened row.
  template <typename Products>
  [[nodiscard]] bool hold(const Products& products, double length) const {
    return (products.transpose().array().abs() <= length * noise.array()).all();
  }

  static constexpr double kMargin = 16;
  MatrixXd vectors;
  /// What is left of the scaled means once the columns are shifted.
  VectorXd offset;
  /// How far from zero that product can be for a whitened row of length 1.
  VectorXd noise;
};

namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// d' (rows rows')^-1 d over the number of rows. NaN if they are dependent, or if one of them adds
/// next to nothing to the others, beside what it adds among the `classical` rows.
double mean_wald(const MatrixXd& rows, const MatrixXd& classical, const VectorXd& deviations,
                 Team& team) {
  constexpr double kDependent = 1e-14;
  if (rows.rows() == 0 || rows.rows() > rows.cols()) return kNotEstimable;
  const Triangle plain(reduce(classical.transpose(), Form::kFactor, team));
  const Triangle triangle(reduce(rows.transpose(), Form::kFactor, team));
  const VectorXd shares = triangle.upper().diagonal().cwiseQuotient(plain.upper().diagonal());
  if (plain.smallest() <= kDependent || shares.cwiseAbs().minCoeff() < kLeastRobustShare)
    return kNotEstimable;
  return triangle.solve_transposed(deviations).squaredNorm() / static_cast<double>(rows.rows());
}

/// The lengths of robust rows, with NaN for those that vanish beside the classical ones.
VectorXd unless_vanishing(const VectorXd& lengths, const VectorXd& classical) {
  return (lengths.array() < kLeastRobustShare * classical.array()).select(kNotEstimable, lengths);
}

// With G the average x x', D the squared noise scales, and lambda the least mean squared
// correction, the estimate has the matrix G - lambda D where least squares has G.
MatrixXd fuller_covariance(const ErrorsInVariablesFit& fit, const Whitening& whitening, double df,
                           Team& team) {
  const Index p = whitening.predictors();
  MatrixXd relative = MatrixXd::Identity(1 + p, 1 + p);
  const VectorXd shares = residual_noise(fit.noise_scale, fit.coef.col(0));
  const double total = shares.blueNorm();
  if (fit.retained.residual_rms[0] == 0 || df == 0) return relative;

  const VectorXd noise = (fit.retained.residual_rms[0] * (fit.noise_scale.head(p) / total))
                             .cwiseProduct(whitening.map.scale);
  const MatrixXd whitened = noise.asDiagonal() * whitening.root();
  MatrixXd of_noise = product(whitened.transpose(), whitened, team);
  const auto signal = Triangle::of_gram(MatrixXd::Identity(p, p) - of_noise, team);
  if (!signal || of_noise.diagonal().maxCoeff() >= 1) {
    throw NoSolution(NoSolution::Cause::kIllConditioned,
                     "The fit has no standard errors: in some direction, X is all noise.");
  }
  const MatrixXd root = signal->inverse(team);
  const MatrixXd inverse = product(root, root.transpose(), team);
  const VectorXd with_residual = product(whitened.transpose(), shares.head(p) / total, team);
  for (Index j = 0; j < p; ++j) of_noise.col(j) -= with_residual[j] * with_residual;
  relative.bottomRightCorner(p, p) =
      inverse +
      (df + static_cast<double>(p)) / df * product(inverse, product(of_noise, inverse, team), team);
  return relative;
}

}  // namespace
}  // namespace internal

using internal::kNotEstimable;
using internal::Team;

struct Inference::State {
  State(const LinearFit& fit, const RetainedMoments& retained, Index rank, Team& team)
      : coef(fit.coef),
        entangled(retained.entangled),
        weight_sum(retained.weight_sum),
        has_intercept(retained.has_intercept),
        residual_df(fit.n_samples - rank - (has_intercept ? 1 : 0)),
        degrees_of_freedom(retained.clusters > 0 ? retained.clusters - 1 : residual_df),
        most_hypotheses(retained.clusters > 0 ? degrees_of_freedom : rank),
        mean_errors(retained.residual_rms *
                    (residual_df > 0 ? 1 / std::sqrt(residual_df) : kNotEstimable)) {
    if (retained.factor) {
      dependences = {whitening.emplace(retained, team), retained, team};
    } else if (internal::size_of(entangled) < coef.rows()) {
      internal::refuse_wide("Inference");
    }
  }

  /// Finishes the state, given the relative covariances if they are not classical.
  void find_errors(const std::vector<MatrixXd>& relative, Team& team) {
    standard_errors.setConstant(coef.rows(), coef.cols(), kNotEstimable);
    intercept_errors.setConstant(coef.cols(), has_intercept ? kNotEstimable : 0);
    if (!whitening) return;
    for (const MatrixXd& each : relative)
      roots.emplace_back(internal::factor_of_gram(each, team).transpose());
    for (Index k = 0; k < coef.cols(); ++k) {
      const VectorXd lengths = lengths_of(whitening->root(), k, team);
      standard_errors.col(k) = (mean_errors[k] * lengths).cwiseProduct(whitening->map.scale);
      for (const Index j : entangled) standard_errors(j, k) = kNotEstimable;
    }
    if (!has_intercept) return;
    const MatrixXd origin = MatrixXd::Zero(1, coef.rows());
    intercept_errors =
        errors_of_means(internal::Table::of_predictors(origin, {}, team), team).row(0);
    intercept_errors = intercept_errors.array().isInf().select(kNotEstimable, intercept_errors);
  }

  [[nodiscard]] const internal::Whitening& whitened(const char* subject) const {
    if (!whitening) internal::refuse_wide(subject);
    return *whitening;
  }

  /// Takes whitened rows, without the intercept's coordinate, to rows whose Gram matrix is their
  /// relative covariance.
  [[nodiscard]] MatrixXd spread(const Eigen::Ref<const MatrixXd>& rows, Index target,
                                Team& team) const {
    if (roots.empty()) return rows;
    return internal::product(rows, roots[target].bottomRows(rows.cols()), team);
  }

  [[nodiscard]] VectorXd lengths_of(const Eigen::Ref<const MatrixXd>& rows, Index target,
                                    Team& team) const {
    if (roots.empty()) return rows.rowwise().norm();
    return internal::unless_vanishing(spread(rows, target, team).rowwise().norm(),
                                      rows.rowwise().norm());
  }

  [[nodiscard]] MatrixXd errors_of_means(const internal::Table& table, Team& team) const {
    using internal::Block, internal::Range;
    const internal::RowMap& plain = whitened("An interval for predictions").map;
    const Index width = plain.matrix.cols();
    const Index count = dependences.noise.size();
    internal::RowMap map = plain;
    map.matrix.conservativeResize(Eigen::NoChange, width + count);
    for (Index k = 0; k < count; ++k) {
      const auto vector = dependences.vectors.col(k);
      map.matrix.col(width + k) << -dependences.offset.dot(vector), vector;
    }

    MatrixXd errors = internal::allocate(table.rows(), coef.cols(), "the errors");
    internal::for_each_mapped(table, map, team, [&](Range rows, const Block& block) {
      auto lengths = errors.col(0).segment(rows.first, rows.size);
      lengths = internal::row_squares(block.columns({0, width}), rows.size).cwiseSqrt();
      const auto products = block.columns({width, count}).matrix(rows.size);
      internal::require_finite_result(lengths, table, team);
      internal::require_finite_result(products, table, team);
      for (Index i = 0; i < rows.size && count > 0; ++i) {
        if (!dependences.hold(products.row(i), lengths[i])) lengths[i] = internal::kUnbounded;
      }
    });

    const VectorXd classical = errors.col(0);
    for (Index k = 0; k < coef.cols(); ++k) {
      errors.col(k) = classical;
      if (!roots.empty()) {
        map = {plain.scale, plain.shift, internal::product(plain.matrix, roots[k], team)};
        internal::for_each_mapped(table, map, team, [&](Range rows, const Block& block) {
          errors.col(k).segment(rows.first, rows.size) =
              internal::row_squares(block, rows.size).cwiseSqrt();
        });
        errors.col(k) = internal::unless_vanishing(errors.col(k), classical);
      }
      errors.col(k) = classical.array().isInf().select(classical, mean_errors[k] * errors.col(k));
    }
    return errors;
  }

  MatrixXd coef;
  internal::Indices entangled;
  double weight_sum;
  bool has_intercept;
  Index residual_df;
  Index degrees_of_freedom;
  /// No more than this can be tested at once.
  Index most_hypotheses;
  /// The classical standard error of each target's mean.
  VectorXd mean_errors;
  std::optional<internal::Whitening> whitening;
  internal::Dependences dependences;
  /// For each target, a root of its relative covariance; empty if that is classical.
  std::vector<MatrixXd> roots;
  MatrixXd standard_errors;
  VectorXd intercept_errors;
};

Inference::Inference(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Index Inference::degrees_of_freedom() const { return state_->degrees_of_freedom; }
const MatrixXd& Inference::standard_errors() const { return state_->standard_errors; }
const VectorXd& Inference::intercept_errors() const { return state_->intercept_errors; }
MatrixXd Inference::t_values() const { return state_->coef.cwiseQuotient(standard_errors()); }

MatrixXd Inference::covariance(Index target, const Execution& execution) const {
  internal::require(target >= 0 && target < state_->coef.cols(), "target", "be one of the fit's",
                    target);
  Team team(execution);
  const internal::Whitening& whitening = state_->whitened("cov");
  const MatrixXd root = state_->spread(whitening.root(), target, team);
  const VectorXd units = state_->mean_errors[target] * whitening.map.scale;
  MatrixXd result = internal::outer_gram(root, units, team);
  for (Index j = 0; j < result.cols(); ++j) {
    if (!std::isnan(standard_errors()(j, target))) continue;
    result.row(j).setConstant(kNotEstimable);
    result.col(j).setConstant(kNotEstimable);
  }
  return result;
}

MatrixXd Inference::prediction_errors(const Predictors& x, Predicted kind,
                                      const std::optional<MatrixView>& weights,
                                      const Execution& execution) const {
  internal::require_columns(x, state_->coef.rows());
  if (x.rows() == 0) return MatrixXd(0, state_->coef.cols());
  Team team(execution);
  const auto table = internal::Table::of_predictors(x, weights, team);
  MatrixXd errors = state_->errors_of_means(table, team);
  for (Index k = 0; k < errors.cols() && kind == Predicted::kObservation; ++k) {
    internal::add_noise(table, state_->mean_errors[k] * std::sqrt(state_->weight_sum),
                        errors.col(k));
  }
  return errors;
}

ContrastTest Inference::test(const MatrixXd& contrasts, const VectorXd& values,
                             const Execution& execution) const {
  const State& state = *state_;
  Team team(execution);
  const internal::Whitening& whitening = state.whitened("A test");
  const Index m = contrasts.rows();
  internal::require(m > 0, "The number of contrasts", "be at least 1", m);
  internal::require_length("Each contrast", contrasts.cols(), state.coef.rows());
  internal::require(values.size() == m, "The number of values", "be that of the contrasts",
                    values.size());
  internal::require_finite("contrasts", contrasts, team);
  internal::require_finite("values", values, team);

  MatrixXd scaled = contrasts * whitening.map.scale.asDiagonal();
  const VectorXd sizes = scaled.cwiseAbs().rowwise().maxCoeff();
  if (sizes.minCoeff() == 0) throw InvalidInput("contrasts", "has a row that is all zeros.");
  scaled = sizes.cwiseInverse().asDiagonal() * scaled;
  const MatrixXd whitened = internal::product(scaled, whitening.root(), team);
  const MatrixXd products = internal::product(scaled, state.dependences.vectors, team);

  const Index targets = state.coef.cols();
  ContrastTest result{internal::product(contrasts, state.coef, team), MatrixXd(m, targets),
                      MatrixXd(m, targets), VectorXd(targets)};
  for (Index i = 0; i < m; ++i) {
    if (state.dependences.hold(products.row(i), whitened.row(i).norm())) continue;
    result.estimates.row(i).setConstant(kNotEstimable);
  }
  for (Index k = 0; k < targets; ++k) {
    const MatrixXd rows = state.spread(whitened, k, team);
    const Eigen::ArrayXd units = state.mean_errors[k] * sizes;
    const Eigen::ArrayXd deviations = (result.estimates.col(k) - values).array() / units;
    const Eigen::ArrayXd lengths =
        state.lengths_of(whitened, k, team) + 0 * result.estimates.col(k);
    result.standard_errors.col(k) = units * lengths;
    result.t_values.col(k) = deviations / lengths;
    result.f_statistic[k] = m <= state.most_hypotheses
                                ? internal::mean_wald(rows, whitened, deviations, team)
                                : kNotEstimable;
  }
  return result;
}

VectorXd Inference::f_statistic(const Execution& execution) const {
  const State& state = *state_;
  VectorXd result = VectorXd::Constant(state.coef.cols(), kNotEstimable);
  if (!state.whitening) return result;
  Team team(execution);
  const Index rank = state.whitening->rank();
  if (rank == 0 || rank > state.most_hypotheses) return result;
  const MatrixXd terms = state.whitening->map.scale.cwiseInverse().asDiagonal() * state.coef;
  const MatrixXd fitted = internal::product(state.whitening->factor, terms, team);
  for (Index k = 0; k < result.size(); ++k) {
    const double length = fitted.col(k).blueNorm();
    const double ratio = std::pow(length / state.mean_errors[k], 2);
    result[k] = state.roots.empty() || length == 0
                    ? ratio / static_cast<double>(rank)
                    : ratio * internal::mean_wald(state.roots[k].bottomRows(rank),
                                                  MatrixXd::Identity(rank, rank),
                                                  fitted.col(k) / length, team);
  }
  return result;
}

// Each extreme is the largest value of a matrix, which its Gram matrix gives accurately.
double Inference::condition_number(const Execution& execution) const {
  const auto& whitening = state_->whitening;
  if (!whitening || whitening->rank() < whitening->predictors()) return internal::kUnbounded;
  Team team(execution);
  const auto largest = [&](const MatrixXd& matrix) {
    const internal::Eigensystem system(reduce(matrix, internal::Form::kGram, team), team);
    return std::sqrt(system.values()[0]);
  };
  const VectorXd norms = whitening->factor.colwise().norm();
  return largest(whitening->factor * norms.cwiseInverse().asDiagonal()) *
         largest(norms.asDiagonal() * whitening->root());
}

Inference OlsFit::inference(const Execution& execution) const {
  Team team(execution);
  const RetainedMoments& kept = internal::retained_by(*this);
  auto state = std::make_shared<Inference::State>(*this, kept, rank.value_or(0), team);
  state->find_errors(kept.relative_covariances, team);
  return Inference(std::move(state));
}

Inference LogisticFit::inference(const Execution& execution) const {
  if (!retained) {
    throw InvalidInput("This fit",
                       "has no inference, which needs a fit by `logistic` without a penalty, of an "
                       "X with no more columns than rows, and if it is sparse at most 2000.");
  }
  Team team(execution);
  LinearFit scores;
  scores.coef = coef;
  scores.intercept = intercept;
  scores.r2.setZero(coef.cols());
  scores.n_samples = n_samples;
  internal::require_intact(scores, *retained);
  auto state = std::make_shared<Inference::State>(scores, *retained, rank.value_or(0), team);
  state->mean_errors.setConstant(1 / std::sqrt(retained->weight_sum));
  state->find_errors(retained->relative_covariances, team);
  return Inference(std::move(state));
}

Inference ErrorsInVariablesFit::inference(const Execution& execution) const {
  Team team(execution);
  internal::require_intact(*this, retained);
  internal::require_intact(coef.cols() == 1 && retained.factor &&
                           retained.factor->rows() == coef.rows());
  auto state = std::make_shared<Inference::State>(*this, retained, coef.rows(), team);
  const auto df = static_cast<double>(state->residual_df);
  state->find_errors({internal::fuller_covariance(*this, state->whitened("Inference"), df, team)},
                     team);
  return Inference(std::move(state));
}

}  // namespace snapline
