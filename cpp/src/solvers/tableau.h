#pragma once

#include <unordered_map>

#include "solvers/subsets.h"

namespace snapline::internal {

/// The regressions of the target and of every column on a subset, from which one reads what any
/// addition, removal or swap would do to the RSS. It works on the columns of the Gram matrix, so it
/// is quick, but good only for proposing moves.
class Tableau {
 public:
  static constexpr Index kMaxTenure = 10;

  /// It starts at the forced columns.
  Tableau(const SubsetProblem& problem, Team& team);

  /// Goes back to those, which clears the rounding errors that moves leave.
  void reset();
  /// Returns false, having left a column out, if it nearly depends on the others.
  bool move_to(const Indices& columns);

  /// Each of these makes the best move of its kind, or returns false if there is none.
  bool add_best();
  bool drop_best();
  /// The RSS must fall by more than `least_gain`, which may be negative. A column that comes or
  /// goes is held where it is for up to `tenure` swaps, or until `move_to`.
  bool swap_best(double least_gain, Index tenure);

  /// Without the forced ones, ascending.
  [[nodiscard]] Indices columns() const;
  [[nodiscard]] double rss() const { return rss_; }

 private:
  using Scores = Eigen::ArrayXd;

  /// If its column of the Gram matrix has to be computed, so do those of the next best scores.
  bool add(Index column, const Scores& scores);
  void remove(Index position);
  [[nodiscard]] const VectorXd& gram(Index column, const Scores& scores);

  /// For the columns in a range: the fall in the RSS if each took the place of one member.
  [[nodiscard]] auto swap_gains(Index position, Range columns) const;
  [[nodiscard]] Index size() const { return size_of(members_); }

  const SubsetProblem* problem_;
  Team* team_;
  VectorXd products_;
  std::unordered_map<Index, VectorXd> gram_;

  Indices members_;
  Index forced_ = 0;
  /// The inverse of the members' Gram matrix, and on them the target's coefficients and, in a row
  /// for each, those of the columns.
  MatrixXd inverse_;
  VectorXd coef_;
  MatrixXd links_;
  /// Each column's squared remainder, and its product with the residual.
  Eigen::ArrayXd squares_;
  Eigen::ArrayXd pulls_;
  double rss_ = 0;
  /// The count of swaps before which each column may not move.
  Eigen::ArrayX<Index> held_until_;
  Index swaps_ = 0;
};

}  // namespace snapline::internal
