#include "solvers/working_set.h"

#include "data/reduce.h"

namespace snapline::internal {

WorkingSet::WorkingSet(const SparseProblem& problem, const Indices& chosen, const Iterate& start,
                       Team& team)
    : columns(problem.design->columns(chosen)),
      l1(problem.l1(chosen)),
      l2(problem.l2(chosen)),
      gram(reduce(columns, Form::kGram, team)),
      coef(start.coef(chosen)),
      residual(start.residual) {
  for (Index j = 0; j < gram.cols(); ++j) gram.row(j).head(j) = gram.col(j).head(j);
  gram.diagonal() += l2;
  update_gradient();
}

void WorkingSet::move(const VectorXd& step) {
  coef += step;
  for (Index j = 0; j < step.size(); ++j) {
    if (step[j] != 0) residual -= step[j] * columns.col(j);
  }
  update_gradient();
}

bool WorkingSet::correct_drift(const VectorXd& target) {
  const VectorXd fresh = target - columns * coef;
  if ((fresh - residual).norm() <= gradient_rounding(1 + coef.lpNorm<1>())) return false;
  residual = fresh;
  update_gradient();
  return true;
}

void WorkingSet::update_gradient() {
  gradient.noalias() = columns.transpose() * residual;
  gradient -= l2.cwiseProduct(coef);
}

}  // namespace snapline::internal
