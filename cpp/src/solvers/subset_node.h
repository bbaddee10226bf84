#pragma once

#include "solvers/subsets.h"

namespace snapline::internal {

/// The subsets that have some chosen columns, and any of some candidates. It holds what is left of
/// the candidates and the target once the chosen ones are projected out. Only rotations and
/// reflections are used, so each RSS is as accurate as QR, and bounds hold whatever the rank.
///
/// The most useful candidate is the last. With the remainders as a triangular factor, ruling it out
/// just drops a row, whose part of the target raises the bound.
class SubsetNode {
 public:
  /// All the subsets of a problem.
  void make_root(const SubsetProblem& problem);
  /// Those of another node's that have its last candidate.
  void make_child(const SubsetNode& parent);
  /// Leaves those that lack it.
  void rule_out_last();

  /// Sorts the candidates so that ruling them out raises the bound fastest. They must be no more
  /// than the rows.
  void reorder(Team& team);
  /// How many candidates have been taken or ruled out since then.
  [[nodiscard]] Index order_age() const { return order_age_; }

  /// The columns that were chosen, without the forced ones.
  [[nodiscard]] const Indices& chosen() const { return chosen_; }
  [[nodiscard]] const Indices& candidates() const { return candidates_; }
  [[nodiscard]] Index size() const { return size_of(candidates_); }
  [[nodiscard]] Index rows() const { return rows_; }
  /// The RSS of the chosen columns, and one that no subset here can be below.
  [[nodiscard]] double rss() const { return bound_ + target_.head(rows_).squaredNorm(); }
  [[nodiscard]] double bound() const { return bound_; }

  /// The transposed remainders: a row for each candidate, and a column for each of `rows()`.
  [[nodiscard]] Block block() const {
    return as_block(entries_).columns({0, rows_}).rows({0, size()});
  }
  [[nodiscard]] auto remainder(Index candidate) const {
    return entries_.row(candidate).head(rows_).transpose();
  }
  [[nodiscard]] auto target() const { return target_.head(rows_); }

 private:
  void reserve(Index candidates, Index rows);

  Indices chosen_;
  Indices candidates_;
  Index rows_ = 0;
  Index order_age_ = 0;
  bool is_triangular_ = false;
  double bound_ = 0;
  /// These keep their memory from one use to the next.
  MatrixXd entries_;
  VectorXd target_;
  VectorXd cosines_;
  VectorXd sines_;
};

}  // namespace snapline::internal
