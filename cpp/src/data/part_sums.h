#pragma once

#include <vector>

#include "data/moments.h"

namespace snapline::internal {

/// The Gram matrices of the parts of a table's packed [1 X y], from one pass, and of their unions.
/// Unions are sums, never differences, so a part that is left out leaves no trace.
class PartSums {
 public:
  /// Settles the scaling.
  PartSums(Scaling& scaling, const Partition& partition, Team& team)
      : parts_(partition.parts), tree_(partition.parts) {
    for (MatrixXd& part : sums_by_part(scaling, partition, team)) tree_.push_back(std::move(part));
    for (Index node = parts_ - 1; node > 0; --node)
      tree_[node] = tree_[2 * node] + tree_[2 * node + 1];
  }

  /// Whether they take no more memory than X, or little in any case.
  static bool are_affordable(const Table& table, const Partition& partition) {
    constexpr Index kLittle = Index{1} << 25;
    return 3 * partition.parts * (table.cols() + 1) <=
           std::max(table.rows(), kLittle / table.cols());
  }

  [[nodiscard]] const MatrixXd& whole() const { return tree_[1]; }
  [[nodiscard]] const MatrixXd& part(Index k) const { return tree_[parts_ + k]; }
  [[nodiscard]] MatrixXd all_but(Index k) const {
    MatrixXd sum = MatrixXd::Zero(whole().rows(), whole().cols());
    for (Index node = parts_ + k; node > 1; node /= 2) sum += tree_[node ^ 1];
    return sum;
  }

 private:
  Index parts_;
  /// Node k is the sum of nodes 2k and 2k + 1. The parts come last.
  std::vector<MatrixXd> tree_;
};

}  // namespace snapline::internal
