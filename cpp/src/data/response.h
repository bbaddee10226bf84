#pragma once

#include <optional>

#include "data/table.h"

namespace snapline::internal {

/// What one logistic model explains: whether a table's rows are in one class, or which class they
/// are in. The table's y has their numbers.
struct Response {
  const Table* table = nullptr;
  /// The scores that a row gets: 1, or one for each class.
  Index outputs = 1;
  /// With one score, the class whose log odds that is.
  Index positive = 1;
  /// Rows x outputs.
  std::optional<MatrixView> offset = std::nullopt;
  /// Each class's share of the weight; with one score, those of the others and of `positive`.
  VectorXd shares{};
  /// What each class's weights were multiplied by, if anything.
  VectorXd class_weight{};

  [[nodiscard]] Response on(const Table& other) const {
    return {&other, outputs, positive, offset, shares, class_weight};
  }

  /// Writes `padded(rows.size)` labels as `apply_logit` takes them.
  void read_labels(Range rows, double* labels) const {
    const Index depth = padded(rows.size);
    pack(slice(table->y(), rows), {}, {labels, depth, depth, 1});
    if (outputs > 1) return;
    const auto wanted = static_cast<double>(positive);
    for (Index i = 0; i < depth; ++i) labels[i] = labels[i] == wanted ? 1 : 0;
  }

  /// Zeros if there are none.
  void read_offsets(Range rows, const Block& scores) const {
    if (offset) {
      pack(slice(*offset, rows), {}, scores);
    } else {
      scores.matrix(scores.depth).setZero();
    }
  }
};

/// Two classes share one score, the log odds of the second.
inline Index scores_for(Index classes) { return classes == 2 ? 1 : classes; }

}  // namespace snapline::internal
