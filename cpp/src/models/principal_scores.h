#pragma once

#include <vector>

#include "solvers/decomposition.h"
#include "solvers/path.h"

namespace snapline::internal {

/// A table with its principal components in place of its predictors. They are orthogonal, and fewer
/// than the rows, and a ridge penalty means the same on them.
class PrincipalScores {
 public:
  /// The scaling's units are those of the penalty. Its table must outlive the result.
  PrincipalScores(Scaling scaling, Team& team);
  PrincipalScores(const PrincipalScores&) = delete;
  PrincipalScores(PrincipalScores&&) = delete;
  PrincipalScores& operator=(const PrincipalScores&) = delete;
  PrincipalScores& operator=(PrincipalScores&&) = delete;
  ~PrincipalScores() = default;

  [[nodiscard]] const Table& table() const { return table_; }
  /// Takes logistic fits of that table to the first.
  void restore(std::vector<PathPoint>& points, Index outputs, Team& team) const;

 private:
  Scaling scaling_;
  Decomposition decomposition_;
  MatrixXd scores_;
  Table table_;
};

}  // namespace snapline::internal
