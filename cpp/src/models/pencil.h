// Tikhonov's problem, once the rows have been reduced to a factor F: F stacked on a multiple of L.
#pragma once

#include "kernels/team.h"
#include "snapline/ols.h"

namespace snapline::internal {

class Stack {
 public:
  /// `noise` is that in each unit column of F. The three must outlive this.
  Stack(const MatrixXd& factor, const MatrixXd& penalty, const VectorXd& noise);

  [[nodiscard]] const MatrixXd& factor() const { return *factor_; }
  [[nodiscard]] const MatrixXd& penalty() const { return *penalty_; }
  /// The range of the multiples that make a column of L as long as that of F.
  [[nodiscard]] double least_balance() const { return least_balance_; }
  [[nodiscard]] double largest_balance() const { return largest_balance_; }
  [[nodiscard]] double balance_near(double multiple) const;

  /// `ols` on the stack. The targets may leave out last rows of zeros.
  [[nodiscard]] OlsFit fit(double multiple, const MatrixXd& targets, Team& team,
                           Method method = Method::kAuto) const;

 private:
  const MatrixXd* factor_;
  const MatrixXd* penalty_;
  const VectorXd* noise_;
  double least_balance_ = 1;
  double largest_balance_ = 1;
};

/// The generalised singular value decomposition of F and L: directions that both take to orthogonal
/// vectors. A value keeps fewer digits the further it is from the multiple, so that should balance.
struct Pencil {
  Pencil(const Stack& stack, double multiple, Index max_rank, Team& team);

  /// The coordinates of some targets along the first `seen` columns of `top`, and the norm of what
  /// is left of each.
  void project(const MatrixXd& targets, MatrixXd& coordinates, VectorXd& missed, Team& team) const;

  /// As columns. There are fewer than p if some direction is in both null spaces.
  MatrixXd directions;
  /// F times them, and the norms of that.
  MatrixXd top;
  Eigen::ArrayXd lengths;
  /// How far F stretches each, over how far L does, descending from infinity to zero; and how many
  /// are not zero.
  Eigen::ArrayXd values;
  Index seen = 0;
};

}  // namespace snapline::internal
