#include "models/gradient.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/checks.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/least_squares.h"
#include "solvers/decomposition.h"

namespace snapline::internal {
namespace {

/// Steps on scaled columns end at the least norm in the wrong units. This keeps the fitted values.
MatrixXd of_least_norm(const Scaling& scaling, const FactoredTable& factored, const MatrixXd& coef,
                       Team& team) {
  if (factored.factor.rows() == 0) return coef;
  const auto units = scaling.units().head(coef.rows()).asDiagonal();
  const MatrixXd columns = factored.factor * units.inverse();
  const MatrixXd fitted = product(factored.factor, coef, team);
  Table table({columns, fitted}, false, team);
  table.inherit_rounding(factored.noise);
  return units.inverse() * fit_ols(table, {}, team).coef;
}

}  // namespace

void require_valid_step(Method method, std::optional<double> step_size) {
  if (!step_size) return;
  if (method != Method::kGradient)
    throw InvalidInput("step_size", R"(is only for method="gradient".)");
  require(std::isfinite(*step_size) && *step_size > 0, "step_size", "be finite and above 0",
          *step_size);
}

MatrixXd descend_instead(Scaling& scaling, LeastSquares& result, const DescentRule& rule,
                         Team& team) {
  const Table& table = scaling.table();
  const Index p = table.predictors();
  const FactoredTable factored =
      table.is_wide()
          ? factor_table(scaling, true, team)
          : FactoredTable{
                result.remnant.matrix, result.remnant.projections, result.solution.rss, {}};

  MatrixXd coef(p, table.targets());
  VectorXd rss(table.targets());
  std::vector<std::vector<double>> histories;
  for (Index k = 0; k < table.targets(); ++k) {
    Descent descent = descend(factored.factor, factored.projections.col(k), factored.remainder[k],
                              {}, VectorXd::Zero(p), rule, team);
    coef.col(k) = descent.coef;
    rss[k] = descent.rss;
    result.converged = result.converged && descent.converged;
    result.iterations = std::max(result.iterations, size_of(descent.losses) - 1);
    histories.push_back(std::move(descent.losses));
  }
  if (result.rank != p) coef = of_least_norm(scaling, factored, coef, team);
  result.solution = {scaling, coef, rss};

  MatrixXd history = allocate(result.iterations + 1, table.targets(), "the history of the loss");
  for (Index k = 0; k < table.targets(); ++k) {
    histories[k].resize(history.rows(), double{histories[k].back()});
    for (Index i = 0; i < history.rows(); ++i)
      history(i, k) = user_summary(scaling, k, 0, histories[k][i]).rss;
  }
  return history;
}

Warning descent_warning(const DescentRule& rule, Index iterations) {
  return {Warning::Code::kNotConverged,
          text("Gradient descent stopped after ", count_of(iterations, "iteration"),
               ", before it met tol=", rule.tol, ". Raise max_iter, ",
               rule.step_size ? "leave out step_size, " : "", "or use the default method."),
          {}};
}

}  // namespace snapline::internal
