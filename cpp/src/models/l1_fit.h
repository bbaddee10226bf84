// Single fits by the lasso's solvers.
#pragma once

#include <vector>

#include "models/unit_problem.h"
#include "solvers/squared_loss.h"

namespace snapline::internal {

/// One target's path, where the solvers' alpha of 1 is the user's l1_alpha |coef|_1 and this ridge.
struct TargetPath {
  TargetPath(UnitProblem& problem, Index target, double l1_alpha, const RidgePenalty& ridge,
             Team& team)
      : loss(problem.regression(target), problem.penalty(target, l1_alpha, ridge), team),
        path(loss, problem.options().tol, problem.options().max_iter, team) {}

  SquaredLoss loss;
  Path path;
};

/// Throws `NoSolution` if, between these alphas of the solvers', it matters that the penalty's
/// weights and alphas are capped.
void require_in_range(const Penalty& penalty, double least, double largest);

/// Minimises RSS / 2n + l1_alpha |coef|_1 and the ridge, for each target. Fills in `fit`, and
/// returns the duality gaps.
VectorXd fit_l1(LinearFit& fit, const Table& table, const L1Options& options, double l1_alpha,
                const RidgePenalty& ridge, const std::optional<MatrixXd>& init, Team& team);

void require_init(const std::optional<MatrixXd>& init, const Table& table);

/// Fills in a fit, but for its warnings, from a point for each target. Returns the one of most gap.
const PathPoint& fill_from_points(LinearFit& fit, const UnitProblem& problem,
                                  const std::vector<PathPoint>& points, Team& team);
/// The same with the warnings. Returns the duality gaps.
VectorXd fill_l1_fit(LinearFit& fit, const UnitProblem& problem,
                     const std::vector<PathPoint>& points, Team& team);

/// The smallest share of the terms that cancel in it at which a point's RSS keeps about 9 digits.
double least_accurate_rss(const UnitProblem& problem);

/// The end of a sentence on a fit that stopped short of its tolerance.
const char* advice_on_stopping(Index iterations, Index max_iter);
/// `subject` is such as "The fit".
Warning gap_warning(const std::string& subject, double gap, Index iterations,
                    const L1Options& options);

}  // namespace snapline::internal
