#include "solvers/product_solver.h"

#include <cmath>
#include <utility>

namespace snapline::internal {

Preconditioner::Preconditioner(VectorXd compliances, VectorXd overlaps,
                               const std::vector<Range>& runs)
    : compliances_(std::move(compliances)), means_(std::move(overlaps)), runs_(&runs) {
  constexpr double kLeastRemainder = 1e-12;
  if (means_.size() == 0) return;
  for (const auto [first, size] : runs) {
    auto means = means_.segment(first, size).array();
    auto own = compliances_.segment(first, size).array();
    const double of_intercept = own[0];
    means[0] = 0;
    own /= (1 - (means * own) * (means * of_intercept)).max(kLeastRemainder);
    means *= of_intercept;
  }
}

void Preconditioner::apply(const VectorXd& vector, VectorXd& result) const {
  if (means_.size() == 0) {
    result = compliances_.cwiseProduct(vector);
    return;
  }
  result.resize(vector.size());
  for (const auto [first, size] : *runs_) {
    const auto means = means_.segment(first, size);
    auto own = result.segment(first, size);
    own = compliances_.segment(first, size)
              .cwiseProduct(vector.segment(first, size) - vector[first] * means);
    own[0] -= means.dot(own);
  }
}

VectorXd solve_by_products(const std::function<void(const VectorXd&, VectorXd&)>& multiply,
                           const Preconditioner& preconditioner, VectorXd right,
                           const std::function<double(double)>& share_of, Index& steps_left) {
  VectorXd result = VectorXd::Zero(right.size());
  VectorXd direction;
  VectorXd product;
  preconditioner.apply(right, direction);
  double squares = direction.dot(right);
  const double goal = squares * std::pow(share_of(std::sqrt(squares)), 2);
  while (squares > goal && steps_left > 0) {
    --steps_left;
    multiply(direction, product);
    const double curvature = direction.dot(product);
    if (!(curvature > 0)) return result.isZero(0) ? direction : result;
    result += squares / curvature * direction;
    right -= squares / curvature * product;
    preconditioner.apply(right, product);
    const double before = std::exchange(squares, product.dot(right));
    direction = product + squares / before * direction;
  }
  return result;
}

}  // namespace snapline::internal
