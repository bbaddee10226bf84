#include "models/folds.h"

#include <algorithm>
#include <limits>
#include <random>

#include "data/checks.h"
#include "data/stand_in.h"

namespace snapline::internal {
namespace {

using Part = std::int32_t;

/// Draws as NumPy's RandomState does, so that the folds are those of scikit-learn.
void shuffle(std::vector<Part>& values, std::mt19937& random) {
  auto mask = std::numeric_limits<std::uint32_t>::max();
  for (Index i = size_of(values) - 1; i > 0; --i) {
    while (mask / 2 >= i) mask /= 2;
    Index other = i + 1;
    while (other > i) other = static_cast<Index>(random() & mask);
    std::swap(values[i], values[other]);
  }
}

/// The classes, in the order of their first rows, are dealt round the parts without a break.
Partition stratified_partition(const Partition& classes, Index parts, std::uint32_t seed) {
  Indices counts(classes.parts);
  Indices order;
  for (const Part own : classes.part_of_row) {
    if (counts[own]++ == 0) order.push_back(own);
  }
  std::mt19937 random(seed);
  std::vector<std::vector<Part>> hands(classes.parts);
  Index dealt = 0;
  for (const Index own : order) {
    std::vector<Part>& hand = hands[own];
    while (size_of(hand) < counts[own]) hand.push_back(static_cast<Part>(dealt++ % parts));
    std::sort(hand.begin(), hand.end());
    shuffle(hand, random);
  }
  Partition partition{parts, classes.part_of_row};
  Indices used(classes.parts);
  for (Part& part : partition.part_of_row) part = hands[part][used[part]++];
  return partition;
}

Partition shuffled_partition(Index rows, Index parts, std::uint32_t seed) {
  std::vector<Part> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(seed);
  shuffle(order, random);

  Partition partition{parts, std::vector<Part>(rows)};
  for (Index part = 0, i = 0; part < parts; ++part) {
    const Index end = i + rows / parts + (part < rows % parts ? 1 : 0);
    for (; i < end; ++i) partition.part_of_row[order[i]] = static_cast<Part>(part);
  }
  return partition;
}

void require_rows(const Indices& listed, const char* role, Index fold, Index rows) {
  if (listed.empty()) throw InvalidInput("cv", text("has no ", role, " rows in fold ", fold, "."));
  for (const Index row : listed) {
    if (row >= 0 && row < rows) continue;
    throw InvalidInput("cv", text("has the ", role, " row ", row, " in fold ", fold, ", but X has ",
                                  count_of(rows, "row"), "."));
  }
}

std::optional<Partition> partition_of(const std::vector<Split>& splits, Index rows) {
  const auto untested = static_cast<Part>(splits.size());
  Partition partition{untested, std::vector<Part>(rows, untested)};
  std::vector<Part>& part_of = partition.part_of_row;
  std::vector<Part> last_trained(rows, -1);
  for (Part k = 0; k < untested; ++k) {
    if (size_of(splits[k].train) + size_of(splits[k].test) != rows) return std::nullopt;
    for (const Index row : splits[k].test) {
      if (std::exchange(part_of[row], k) != untested) return std::nullopt;
    }
    for (const Index row : splits[k].train) {
      if (part_of[row] == k || std::exchange(last_trained[row], k) == k) return std::nullopt;
    }
  }
  if (std::find(part_of.begin(), part_of.end(), untested) != part_of.end()) ++partition.parts;
  return partition;
}

}  // namespace

Folds::Folds(const CrossValidation& options, const Table& table, const Partition* classes)
    : rows_(table.rows()),
      weights_(table.weights()),
      size_(options.splits ? size_of(*options.splits) : options.folds) {
  require(rows_ <= std::numeric_limits<Part>::max(), "The number of rows",
          "be under 2^31 in cross-validation", rows_);
  if (const StandIn* stand_in = table.stand_in()) {
    if (options.splits || stand_in->parts.parts < 2 || stand_in->are_classes)
      require_real_rows(stand_in, "cv", "Pass a list of moments, one for each fold.");
    for (Index k = 0; k < stand_in->parts.parts; ++k) {
      if (stand_in->samples[k] == 0) throw InvalidInput("cv", text("has no rows in fold ", k, "."));
    }
    partition_ = stand_in->parts;
    size_ = partition_->parts;
    return;
  }
  if (!options.splits) {
    const std::string rule = text("be from 2 to the number of rows, ", rows_);
    require(size_ >= 2 && size_ <= rows_, "cv", rule.c_str(), size_);
    partition_ = classes != nullptr ? stratified_partition(*classes, size_, options.seed)
                                    : shuffled_partition(rows_, size_, options.seed);
    return;
  }
  splits_ = &*options.splits;
  if (size_ == 0) throw InvalidInput("cv", "has no folds. A generator can be used only once.");
  for (Index k = 0; k < size_; ++k) {
    require_rows((*splits_)[k].train, "training", k, rows_);
    require_rows((*splits_)[k].test, "test", k, rows_);
  }
  partition_ = partition_of(*splits_, rows_);
}

Fold Folds::operator[](Index index) const {
  Fold fold{index, weights_, {}, {}};
  if (partition_) {
    for (Index i = 0; i < rows_; ++i) {
      if (partition_->part_of_row[i] != index) continue;
      if (std::exchange(fold.train_weights[i], 0) > 0) fold.test_rows.push_back(i);
    }
    fold.test_weights = weights_(at(fold.test_rows));
  } else {
    fold.train_weights.setZero();
    for (const Index row : (*splits_)[index].train) fold.train_weights[row] += weights_[row];
    VectorXd tested = VectorXd::Zero(rows_);
    for (const Index row : (*splits_)[index].test) tested[row] += weights_[row];
    for (Index i = 0; i < rows_; ++i) {
      if (tested[i] > 0) fold.test_rows.push_back(i);
    }
    fold.test_weights = tested(at(fold.test_rows));
  }
  if (!fold.test_rows.empty() && fold.train_weights.maxCoeff() == 0) {
    throw InvalidInput("sample_weight", text("is zero in every training row of fold ", index, "."));
  }
  return fold;
}

}  // namespace snapline::internal
