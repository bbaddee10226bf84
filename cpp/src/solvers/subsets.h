// What the two searches for the best subsets share. Sizes here leave out the forced columns.
#pragma once

#include <chrono>
#include <limits>
#include <vector>

#include "data/design.h"

namespace snapline::internal {

/// Columns and a target of unit norm, or of none.
struct SubsetProblem {
  Design design;
  VectorXd target;
  /// The norm of the error that each column may hold, and the part that arithmetic added.
  VectorXd noise;
  double arithmetic_error = 0;
  Index max_rank = 0;
  /// The columns that are in every subset, which are independent, and those to choose from.
  Indices forced{};
  Indices free{};
};

struct Subset {
  /// Ascending.
  Indices columns;
  double rss = std::numeric_limits<double>::infinity();
  /// What another's RSS must be below to be better by more than rounding; 0 for an exact fit.
  double bar = std::numeric_limits<double>::infinity();
};

/// The best subset that is known of each size, from 0.
using Records = std::vector<Subset>;

/// Returns whether the subset set a record.
bool enter(Records& records, const Subset& subset);

/// The QR decomposition of the forced columns and some others, which come and go. It has the last
/// word on a subset's RSS, and on whether its columns are independent.
class SubsetFactor {
 public:
  explicit SubsetFactor(const SubsetProblem& problem);

  /// These return false, having left a column out, if it depends on the others.
  bool add(Index column);
  bool move_to(const Indices& columns);

  [[nodiscard]] Subset subset() const;

 private:
  void remove(Index position);
  /// The coefficients of a vector that has these coordinates in the basis.
  [[nodiscard]] VectorXd coefficients(VectorXd coordinates) const;

  const SubsetProblem* problem_;
  Indices members_;
  MatrixXd basis_;
  MatrixXd upper_;
  /// The target is the basis times `projections_`, plus the residual.
  VectorXd projections_;
  VectorXd residual_;
};

class Deadline {
 public:
  explicit Deadline(double seconds) : seconds_(seconds) {}

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] bool has_passed() const {
    return std::chrono::duration<double>(Clock::now() - start_).count() >= seconds_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  double seconds_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace snapline::internal
