#pragma once

#include <optional>

#include "data/reduce.h"
#include "data/table.h"
#include "snapline/cross_validation.h"

namespace snapline::internal {

/// One split of a table's rows, with the table's weights.
struct Fold {
  Index index = 0;
  /// Zero for the rows that are not trained on.
  VectorXd train_weights;
  /// Ascending, and of positive weight.
  Indices test_rows;
  VectorXd test_weights;
};

/// The checked splits of a table. The table and the options must outlive them.
class Folds {
 public:
  /// If there are `classes`, a count of folds gives each about the same share of every class.
  Folds(const CrossValidation& options, const Table& table, const Partition* classes = nullptr);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Fold operator[](Index index) const;

  /// Part k is the test set of fold k, and all other parts are its training set; a last part may be
  /// in no test set. Null if the splits are not of that kind.
  [[nodiscard]] const Partition* partition() const { return partition_ ? &*partition_ : nullptr; }

 private:
  const std::vector<Split>* splits_ = nullptr;
  Index rows_;
  VectorXd weights_;
  Index size_;
  std::optional<Partition> partition_;
};

}  // namespace snapline::internal
