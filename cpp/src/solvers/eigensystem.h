#pragma once

#include <vector>

#include "kernels/block.h"
#include "kernels/team.h"

namespace snapline::internal {

/// The positions of some values, from the largest to the smallest. Ties keep their order.
Indices descending_order(const VectorXd& values);

/// The eigenvalues of a symmetric matrix, each to about epsilon times the largest, and as many of
/// its eigenvectors as are asked for.
class Eigensystem {
 public:
  /// Reads the upper triangle.
  Eigensystem(const MatrixXd& symmetric, Team& team);

  /// Descending.
  [[nodiscard]] const VectorXd& values() const { return values_; }
  /// The vectors of the first `count` values.
  [[nodiscard]] MatrixXd vectors(Index count, Team& team) const;

 private:
  struct Rotation {
    double cosine;
    double sine;
  };
  /// The rotations of neighbours from `low` to `high`, which start at `first` in the list of all.
  struct Sweep {
    Index low;
    Index high;
    Index first;
  };
  class Panel;

  void tridiagonalise(VectorXd& diagonal, VectorXd& beside, Team& team);
  void diagonalise(VectorXd& diagonal, VectorXd& beside, Team& team);
  void sweep(Index low, Index high, VectorXd& diagonal, VectorXd& beside);

  /// The first k entries of column k are the v of a reflection I - v v'.
  MatrixXd reflections_;
  std::vector<Rotation> rotations_;
  std::vector<Sweep> sweeps_;
  VectorXd values_;
  /// Where on the diagonal each value ended.
  Indices places_;
};

}  // namespace snapline::internal
