#include "solvers/sparse_solver.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "solvers/dual_newton.h"
#include "solvers/working_set.h"

namespace snapline::internal {
namespace {

constexpr Index kMinNewcomers = 32;
constexpr Index kMinCapacity = 256;
constexpr int kMaxFinishes = 3;
constexpr double kMinGain = 1e-12;
constexpr double kMaxLoss = 1e-4;

/// At its worst, given the rounding that large coefficients leave in the residual.
double objective(const SparseProblem& problem, const Iterate& point) {
  const double residual = point.residual.norm() + kEpsilon * point.coef.lpNorm<1>();
  return (residual * residual + problem.l2.dot(point.coef.cwiseAbs2())) / 2 +
         problem.l1.dot(point.coef.cwiseAbs());
}

/// The support, and the columns that come nearest to joining it, ascending.
Indices choose_working_set(const SparseProblem& problem, const VectorXd& coef,
                           const VectorXd& gradient, Index size) {
  VectorXd urgency = gradient.cwiseAbs() - problem.l1;
  Indices chosen;
  for (Index j = 0; j < coef.size(); ++j) {
    if (coef[j] != 0) urgency[j] = std::numeric_limits<double>::infinity();
    if (coef[j] != 0 || gradient[j] != 0) chosen.push_back(j);
  }
  if (static_cast<Index>(chosen.size()) > size) {
    std::nth_element(chosen.begin(), chosen.begin() + size, chosen.end(), [&](Index a, Index b) {
      return urgency[a] != urgency[b] ? urgency[a] > urgency[b] : a < b;
    });
    chosen.resize(size);
    std::sort(chosen.begin(), chosen.end());
  }
  return chosen;
}

/// Whether a column wants to join, other than those on which no more can be done.
bool has_violator(const SparseProblem& problem, const Iterate& point, VectorXd gradient,
                  const Indices& solved, double margin) {
  const double rounding = gradient_rounding(point.residual.norm());
  for (const Index j : solved) gradient[j] = 0;
  return (gradient.cwiseAbs() - (1 + margin) * problem.l1).maxCoeff() > rounding;
}

/// Solves on a working set, or on all columns if the support is too large, and returns which.
Indices solve_round(const SparseProblem& problem, Iterate& point, const VectorXd& gradient,
                    Budget& budget) {
  const Design& design = *problem.design;
  // A lasso's support has no more columns than there are rows; an elastic net's can outgrow this.
  const Index capacity = std::max(kMinCapacity, design.rows() * 5 / 4);
  const Index support = (point.coef.array() != 0).count();
  if (support > capacity - capacity / 8) {
    solve_by_dual_newton(problem, point, budget);
    return all_indices(design.cols());
  }

  const Index size = std::min(capacity, support + std::max(support, kMinNewcomers));
  Indices chosen = choose_working_set(problem, point.coef, gradient, size);
  WorkingSet set(problem, chosen, point, budget.team());
  find_support_by_coordinate_descent(set, budget);
  for (int finishes = 0; finishes < kMaxFinishes; ++finishes) {
    finish_by_active_set(set, budget);
    if (!set.correct_drift(problem.target)) break;
  }
  point.coef(chosen) = set.coef;
  point.residual = set.residual;
  return chosen;
}

}  // namespace

SparseSolution solve_sparse(const SparseProblem& problem, double tol, Budget& budget) {
  const Design& design = *problem.design;
  SparseSolution solution{{VectorXd::Zero(design.cols()), problem.target}};
  Iterate& point = solution.point;
  Indices solved;
  for (bool gained = false;;) {
    const VectorXd gradient =
        design.transpose_times(point.residual, budget.team()) - problem.l2.cwiseProduct(point.coef);
    solution.gap = duality_gap(problem, point, gradient);
    const bool certified = solution.gap <= tol * kNullObjective;
    // The last set is worth another round only while the rounds still gain something.
    if (!certified && gained) solved.clear();
    const double margin = certified ? tol : 0;
    if (budget.is_spent() || !has_violator(problem, point, gradient, solved, margin)) break;

    Iterate next = point;
    solved = solve_round(problem, next, gradient, budget);
    const double ratio = objective(problem, next) / objective(problem, point);
    // Only columns that differ in their last few bits can make a round lose ground.
    if (!(ratio <= 1 + kMaxLoss)) break;
    gained = ratio < 1 - kMinGain;
    point = std::move(next);
  }
  return solution;
}

}  // namespace snapline::internal
