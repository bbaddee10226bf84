#pragma once

#include <vector>

#include "solvers/subset_node.h"

namespace snapline::internal {

/// A depth-first search of part of the tree of subsets, which can pause and give work away.
class SubsetWalk {
 public:
  SubsetWalk(const SubsetProblem& problem, Team& team) : problem_(&problem), team_(&team) {}

  /// Takes on the whole tree.
  void start();
  /// Takes over the largest piece of what another has yet to search, if it has more than one.
  bool relieve(SubsetWalk& other);
  [[nodiscard]] bool is_done() const { return depth_ == 0; }

  /// Searches for about this many multiply-adds, for subsets below the bar of their size. Returns
  /// those that it found, each better than the last of its size.
  std::vector<Subset> advance(const std::vector<double>& bars, double work);

 private:
  struct Level {
    SubsetNode node;
    /// Once only pairs are left to try: each candidate's squared norm and product with the target.
    bool is_measured = false;
    VectorXd squares;
    VectorXd pulls;
  };

  /// How many more columns a subset of this node can have and still set a record.
  [[nodiscard]] Index reach(const SubsetNode& node) const;
  void branch();
  void try_singles(Level& level);
  void try_pairs(Level& level);
  void try_additions(const SubsetNode& node, Index first, Index second);
  void verify(const Indices& columns);

  const SubsetProblem* problem_;
  Team* team_;
  /// The first `depth_` are the path from a root; a node that was given away has no candidates.
  std::vector<Level> levels_;
  Index depth_ = 0;
  MatrixXd products_;

  std::vector<double> bars_;
  std::vector<Subset> found_;
  double work_left_ = 0;
};

}  // namespace snapline::internal
