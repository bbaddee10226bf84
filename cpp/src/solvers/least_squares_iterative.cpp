// Conjugate gradients on unit columns converge whatever the columns' units, but among many
// minimisers they find the one of least norm in the wrong units. So the columns that take part in a
// dependence are found, and their share of the fit is solved for again, in the right ones.
#include <atomic>
#include <vector>

#include "data/design.h"
#include "data/sparse_design.h"
#include "solvers/budget.h"
#include "solvers/least_squares.h"
#include "solvers/triangle.h"

namespace snapline::internal {
namespace {

// A penalty that is a smaller share of a column's curvature cannot be relied on to choose.
constexpr double kSlightPenalty = 1e-8;
// Of a random vector, the part that leaves no trace in the fit, if it is above this, is no error.
constexpr double kNullShare = 1e-6;

/// Minimises |target - Z coef|^2 + sum l2 coef^2 over some columns.
struct System {
  const SparseDesign* design;
  Indices columns;
  VectorXd l2;
  /// Of many minimisers, the one of least sum coef^2 / compliance is found.
  VectorXd compliance;
  /// Whether it is the residual that must fall below the tolerance, and not the gradient.
  bool is_consistent = false;

  /// Returns whether it met `tolerance`.
  bool solve(VectorXd residual, double tolerance, VectorXd& coef, Budget& budget) const {
    Team& team = budget.team();
    coef.setZero(size_of(columns));
    VectorXd gradient(coef.size());
    VectorXd direction = coef;
    for (double last_size = 1;;) {
      design->transpose_times(columns, residual, gradient, team);
      gradient -= l2.cwiseProduct(coef);
      if ((is_consistent ? residual : gradient).norm() <= tolerance) return true;
      const double size = compliance.dot(gradient.cwiseAbs2());
      direction = compliance.cwiseProduct(gradient) + size / last_size * direction;
      last_size = size;

      const VectorXd product = design->times(columns, direction, team);
      const double curvature = product.squaredNorm() + l2.dot(direction.cwiseAbs2());
      if (!(curvature > 0) || !budget.spend()) return false;
      // Unlike size / curvature, this length never climbs once rounding errors have taken over.
      const double length = gradient.dot(direction) / curvature;
      coef += length * direction;
      residual -= length * product;
    }
  }
};

/// The positions, among a system's columns, of those that take part in a dependence.
Indices find_entangled(System system, double tol, Budget& budget) {
  const VectorXd probe = fixed_probe(size_of(system.columns));
  system.l2.setZero();
  VectorXd recovered;
  system.solve(system.design->times(system.columns, probe, budget.team()), tol, recovered, budget);
  Indices positions;
  for (Index k = 0; k < probe.size(); ++k) {
    if (std::abs(probe[k] - recovered[k]) > kNullShare) positions.push_back(k);
  }
  return positions;
}

}  // namespace

LeastSquares by_conjugate_gradients(const Scaling& scaling, const RidgePenalty& penalty, double tol,
                                    Index max_iter, Team& team) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  const VectorXd weights = penalty.packed(scaling);
  const VectorXd factors = reciprocals((scaling.norm().head(p).cwiseAbs2() + weights).cwiseSqrt());
  const SparseDesign design(scaling, factors, team);
  Indices varying;
  Indices entangled;
  for (Index j = 0; j < p; ++j) (design.entries(j) > 0 ? varying : entangled).push_back(j);
  const VectorXd l2 = weights.cwiseProduct(factors).cwiseProduct(factors)(at(varying));
  const System whole{&design, varying, l2, VectorXd::Ones(l2.size())};

  const bool must_choose = l2.size() > 0 && l2.minCoeff() < kSlightPenalty;
  const bool must_probe = must_choose && size_of(varying) <= table.max_rank();
  Indices dependent = must_choose ? all_indices(size_of(varying)) : Indices();

  const MatrixXd targets = centred_targets(scaling);
  const Index count = targets.cols();
  // A strong penalty leaves the columns, and so the gradient, far shorter than 1.
  const double longest = std::sqrt(design.squared_norms().maxCoeff());
  const auto tolerance = [&](Index k) { return tol * longest * scaling.norm()[p + k]; };
  std::vector<VectorXd> coefs(count);
  std::vector<Budget> budgets(count + 1, Budget(max_iter, team));
  std::atomic<bool> converged = true;
  const double work = 100 * design.work(varying);
  team.parallel_for(count + (must_probe ? 1 : 0), work, [&](Index k) {
    if (k == count) {
      dependent = find_entangled(whole, std::min(tol, kNullShare * kNullShare), budgets[k]);
    } else if (!whole.solve(targets.col(k), tolerance(k), coefs[k], budgets[k])) {
      converged = false;
    }
  });
  if (budgets[count].is_spent()) converged = false;

  if (!dependent.empty()) {
    System part{&design, {}, VectorXd::Zero(size_of(dependent)), {}, true};
    for (const Index k : dependent) part.columns.push_back(varying[k]);
    const VectorXd sizes = scaling.units().head(p).cwiseProduct(factors)(at(part.columns));
    part.compliance = (sizes.minCoeff() / sizes.array()).square();
    team.parallel_for(count, work, [&](Index k) {
      const VectorXd fitted = design.times(part.columns, coefs[k](at(dependent)), team);
      Budget budget(max_iter, team);
      VectorXd least;
      if (part.solve(fitted, tolerance(k), least, budget)) {
        coefs[k](at(dependent)) = least;
      } else {
        converged = false;
      }
      budgets[k].charge(budget.spent());
    });
    entangled.insert(entangled.end(), part.columns.begin(), part.columns.end());
    std::sort(entangled.begin(), entangled.end());
  }

  MatrixXd coef = MatrixXd::Zero(p, count);
  VectorXd rss(count);
  Index iterations = 0;
  for (Index k = 0; k < count; ++k) {
    rss[k] = (targets.col(k) - design.times(varying, coefs[k], team)).squaredNorm();
    coef.col(k)(at(varying)) = coefs[k].cwiseProduct(factors(at(varying)));
    iterations = std::max(iterations, budgets[k].spent());
  }
  const auto rank = dependent.empty() ? std::optional(size_of(varying)) : std::nullopt;
  return {Solution(scaling, coef, std::move(rss)), rank, std::move(entangled), converged,
          iterations};
}

}  // namespace snapline::internal
