#include "solvers/subsets.h"

#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>

#include "solvers/triangle.h"

namespace snapline::internal {

bool enter(Records& records, const Subset& subset) {
  Subset& record = records[subset.columns.size()];
  if (!(subset.rss < record.bar)) return false;
  record = subset;
  return true;
}

SubsetFactor::SubsetFactor(const SubsetProblem& problem)
    : problem_(&problem), basis_(problem.target.size(), 0), residual_(problem.target) {
  for (const Index column : problem.forced) add(column);
}

VectorXd SubsetFactor::coefficients(VectorXd coordinates) const {
  solve_upper(upper_.topLeftCorner(coordinates.size(), coordinates.size()), coordinates);
  return coordinates;
}

bool SubsetFactor::add(Index column) {
  const Index size = size_of(members_);
  if (size >= problem_->max_rank) return false;
  if (size == basis_.cols()) {
    const Index room = std::min(2 * size + kLine, problem_->max_rank);
    basis_.conservativeResize(Eigen::NoChange, room);
    upper_.conservativeResize(room, room);
    projections_.conservativeResize(room);
  }

  // A second pass of Gram-Schmidt makes the remainder orthogonal to rounding.
  VectorXd remainder = problem_->design.columns({column});
  VectorXd coordinates = VectorXd::Zero(size);
  for (int pass = 0; pass < 2; ++pass) {
    const VectorXd part = basis_.leftCols(size).transpose() * remainder;
    remainder.noalias() -= basis_.leftCols(size) * part;
    coordinates += part;
  }
  const double length = remainder.norm();
  const VectorXd& noise = problem_->noise;
  const double tolerance =
      noise[column] + coefficients(coordinates).cwiseAbs().dot(noise(at(members_)));
  if (!(length > tolerance)) return false;

  basis_.col(size) = remainder / length;
  upper_.col(size).head(size) = coordinates;
  upper_(size, size) = length;
  projections_[size] = basis_.col(size).dot(residual_);
  residual_ -= projections_[size] * basis_.col(size);
  members_.push_back(column);
  return true;
}

// The later columns move left and then reach one row too low, which rotations undo.
void SubsetFactor::remove(Index position) {
  members_.erase(members_.begin() + position);
  const Index size = size_of(members_);
  for (Index j = position; j < size; ++j) upper_.col(j).head(j + 2) = upper_.col(j + 1).head(j + 2);
  for (Index j = position; j < size; ++j) {
    Eigen::JacobiRotation<double> rotation;
    rotation.makeGivens(upper_(j, j), upper_(j + 1, j));
    upper_.middleCols(j, size - j).applyOnTheLeft(j, j + 1, rotation.adjoint());
    projections_.applyOnTheLeft(j, j + 1, rotation.adjoint());
    basis_.applyOnTheRight(j, j + 1, rotation);
  }
  residual_ += projections_[size] * basis_.col(size);
}

bool SubsetFactor::move_to(const Indices& columns) {
  const auto lacks = [](const Indices& list, Index column) {
    return std::find(list.begin(), list.end(), column) == list.end();
  };
  for (Index k = size_of(members_) - 1; k >= size_of(problem_->forced); --k) {
    if (lacks(columns, members_[k])) remove(k);
  }
  return std::all_of(columns.begin(), columns.end(),
                     [&](Index column) { return !lacks(members_, column) || add(column); });
}

Subset SubsetFactor::subset() const {
  constexpr double kPlainErrors = 16;
  Indices columns(members_.begin() + size_of(problem_->forced), members_.end());
  std::sort(columns.begin(), columns.end());
  const double terms = coefficients(projections_.head(size_of(members_))).lpNorm<1>();
  const double error = problem_->arithmetic_error * (kPlainErrors + 2 * terms);
  const double length = residual_.norm();
  return {std::move(columns), length * length, std::pow(std::max(length - error, 0.0), 2)};
}

}  // namespace snapline::internal
