#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/design.h"
#include "data/moments.h"
#include "solvers/least_squares.h"
#include "solvers/refinement.h"

namespace snapline::internal {
namespace {

// Coefficients that may be further off than this are refined.
constexpr double kMaxCoefError = 1e-12;
// The intercept is a difference of terms that can be far larger than it.
constexpr double kMaxInterceptError = 1e-10;
// Up to this many values, refinement costs about a microsecond.
constexpr Index kAlwaysRefined = 4096;
// Nothing but coefficients comes from the Gram matrix of the rows, and they are refined.
constexpr double kMaxRowGramError = 1e-5;
constexpr int kMaxRowGramSteps = 5;

bool needs_refinement(const Scaling& scaling, const Triangle& triangle, const MatrixXd& coef,
                      const Solution& solution, Need need) {
  const Table& table = scaling.table();
  if (need == Need::kCoefficients && table.rows() * table.cols() <= kAlwaysRefined) return true;

  const Index p = table.predictors();
  // The errors of a row's p entries add up like a random walk.
  const double solve_error = triangle.gram_error(scaling.arithmetic_error()) * std::sqrt(p);
  const VectorXd reach = (scaling.norm().head(p).array() > 0)
                             .select(scaling.shift().head(p).cwiseQuotient(triangle.norms()), 0);
  const double leverage = reach.cwiseAbs().maxCoeff();
  for (Index k = 0; k < coef.cols(); ++k) {
    const double target = scaling.norm()[p + k];
    const double size = coef.col(k).cwiseProduct(triangle.norms()).norm();
    const double error = solve_error * (size + target / std::sqrt(table.rows()));
    const double level =
        std::max(std::abs(solution.terms[k][0].high), target / std::sqrt(table.weight_sum()));
    const bool is_off =
        error > kMaxCoefError * size || error * leverage > kMaxInterceptError * level;
    if ((is_off && need == Need::kCoefficients) ||
        rss_cancels(solution.rss[k], target * target + size * size)) {
      return true;
    }
  }
  return false;
}

/// Takes out the rows that stood in for constant columns.
void drop_constants(const Scaling& scaling, const Indices& constants, Remnant& remnant) {
  remnant.basic = all_but(constants, remnant.matrix.cols());
  remnant.noise.setConstant(remnant.matrix.cols(), decomposition_noise(scaling));
  for (MatrixXd* rows : {&remnant.matrix, &remnant.projections}) {
    const MatrixXd all = std::move(*rows);
    gather(all, remnant.basic, all_indices(all.cols()), *rows);
  }
}

/// Z Z' + penalty I, with what is known to be its null space filled in.
MatrixXd regular_row_gram(MatrixXd gram, const Table& table, double penalty) {
  if (table.has_intercept()) {
    // Centring removed the direction of the root weights, which the targets lack too.
    const VectorXd direction = root_weights(table).head(table.rows()).normalized();
    const double typical = gram.trace() / static_cast<double>(table.samples());
    for (Index j = 0; j < gram.cols(); ++j) {
      gram.col(j).head(j + 1) += typical * direction[j] * direction.head(j + 1);
    }
  }
  gram.diagonal().array() += penalty;
  return gram;
}

}  // namespace

// Columns that are nearly dependent in a sample are so in the whole. An exact dependence says
// nothing, since a rare category that the sample missed leaves one.
bool is_plainly_ill_conditioned(const Scaling& scaling, Team& team) {
  constexpr double kHopeless = 1e-5;
  constexpr double kExact = 1e-13;
  // The sample then costs about a hundredth of the pass.
  constexpr Index kRowsPerSampled = 400;
  const Index rows = 2 * scaling.table().cols() + 32;
  if (scaling.table().rows() < kRowsPerSampled * rows) return false;
  if (scaling.table().sparse() != nullptr) return false;
  const double smallest = Triangle(factor_of_sample(scaling, rows, team)).smallest();
  return smallest > kExact && smallest < kHopeless;
}

std::optional<LeastSquares> by_column_gram(const Scaling& scaling, const TableMoments& moments,
                                           const RidgePenalty& penalty, Need need, Team& team) {
  const Index p = scaling.table().predictors();
  const VectorXd weights = penalty.packed(scaling);
  MatrixXd gram = moments.xx();
  gram.diagonal() += weights;

  std::optional<Triangle> triangle = Triangle::of_gram(std::move(gram), team);
  if (!triangle) return std::nullopt;
  const double solve_error = triangle->gram_error(scaling.arithmetic_error());
  if (!(solve_error <= kMaxGramError)) return std::nullopt;
  const double smallest = triangle->smallest();
  if (penalty.is_zero() && !is_clear_of(smallest, column_noise(scaling, smallest, team).head(p))) {
    return std::nullopt;
  }

  MatrixXd projections = triangle->solve_transposed(moments.xy());
  VectorXd rss = scaling.norm().tail(projections.cols()).cwiseAbs2();
  rss -= projections.colwise().squaredNorm();
  const MatrixXd coef = triangle->solve(projections);
  for (Index k = 0; k < coef.cols(); ++k) {
    rss[k] -= weights.cwiseProduct(coef.col(k)).dot(coef.col(k));
  }

  LeastSquares result{Solution(scaling, coef, std::move(rss)), p, {}};
  if (needs_refinement(scaling, *triangle, coef, result.solution, need)) {
    refine(scaling, {&weights, &*triangle, nullptr, solve_error}, result.solution, team);
  }
  for (Index j = 0; j < p; ++j) {
    if (scaling.norm()[j] == 0) result.entangled.push_back(j);
  }
  result.rank = p - size_of(result.entangled);
  if (!penalty.is_zero()) {
    result.remnant = {Remnant::Kind::kGram, moments.xx()};
    return result;
  }
  result.remnant = {Remnant::Kind::kFactor, std::move(*triangle).release(), 1,
                    std::move(projections)};
  result.remnant.error = solve_error;
  if (!result.entangled.empty()) drop_constants(scaling, result.entangled, result.remnant);
  return result;
}

// The coefficients are Z' dual, where (Z Z' + alpha I) dual = y.
std::optional<LeastSquares> by_row_gram(const Scaling& scaling, const RidgePenalty& penalty,
                                        Team& team) {
  const Table& table = scaling.table();
  const Index n = table.rows();
  const Index p = table.predictors();
  const VectorXd sizes = scaling.unscaled_norms();
  if (sizes.maxCoeff() == 0) return std::nullopt;

  // One unit for all columns, since the norm of the coefficients is in the user's units.
  const double unit = std::max(sizes.maxCoeff(), penalty.root());
  const double alpha = std::pow(penalty.root() / unit, 2);
  const VectorXd factors = (unit * scaling.units().head(p)).cwiseInverse();
  const Design design(scaling, (sizes.array() > 0).select(factors, 0));

  MatrixXd plain_gram = design.row_gram(all_indices(p), team);
  MatrixXd gram = regular_row_gram(plain_gram, table, alpha);
  if ((gram.diagonal().array() > 0).count() < table.samples()) return std::nullopt;
  const std::optional<Triangle> triangle = Triangle::of_gram(std::move(gram), team);
  if (!triangle) return std::nullopt;
  const double solve_error = triangle->gram_error(scaling.arithmetic_error());
  if (!(solve_error <= kMaxRowGramError)) return std::nullopt;
  if (penalty.is_zero()) {
    const VectorXd shares = (sizes / unit).normalized();
    const VectorXd noise = column_noise(scaling, triangle->smallest(), team).head(p);
    if (!is_clear_of(triangle->smallest(), noise.cwiseProduct(shares))) return std::nullopt;
  }

  const MatrixXd targets = centred_targets(scaling);
  MatrixXd dual = MatrixXd::Zero(targets.rows(), targets.cols());
  MatrixXd coef = MatrixXd::Zero(p, targets.cols());
  MatrixXd step = targets;
  // Columns in very different units make the small coefficients converge last.
  double error = sizes.maxCoeff() / sizes.mean();
  for (int count = 1;; ++count) {
    step.topRows(n) = triangle->solve(triangle->solve_transposed(step.topRows(n)));
    dual += step;
    coef += design.transpose_times(step, team);
    error *= solve_error;
    if (error <= kMaxCoefError || count == kMaxRowGramSteps) break;
    step = targets - alpha * dual - design.times(coef, team);
  }

  // With dependent rows and a slight penalty, the dual is huge, and cancels in the coefficients.
  const double cancellation = kEpsilon * (sizes / unit).norm() / std::sqrt(n);
  for (Index k = 0; k < coef.cols(); ++k) {
    if (cancellation * dual.col(k).norm() > kMaxGramError * coef.col(k).norm()) return std::nullopt;
  }

  coef = design.factors().asDiagonal() * coef;
  Solution solution(scaling, coef, (alpha * dual).colwise().squaredNorm());
  LeastSquares result{std::move(solution), table.max_rank(), all_indices(p)};
  result.remnant = {Remnant::Kind::kRowGram, std::move(plain_gram), unit};
  return result;
}

}  // namespace snapline::internal
