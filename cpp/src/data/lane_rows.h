// Small problems are solved side by side, one in each lane of a vector.
#pragma once

#include <vector>

#include "data/blocks.h"
#include "data/table.h"
#include "kernels/simd.h"
#include "snapline/batch.h"

namespace snapline::internal {

/// The checked input of a batch of fits.
struct BatchTable {
  BatchTable(const Data& data, const BatchOptions& options, const char* model, Index max_columns,
             Team& team);

  Table table;
  /// Powers of two that bring typical values of [X y] into range.
  VectorXd scale;
  /// The relative rounding in each value of a predictor.
  VectorXd rounding;
  /// With the weights as they are read.
  double root_penalty;
  bool skips_missing;
};

/// Some rows for each lane. A row is the root of its weight, X, y, and a share: 0 if the row is
/// absent, and otherwise how far it has decayed. The values of an absent row may be NaN.
class LaneRows {
 public:
  LaneRows(const BatchTable& batch, Index capacity, Team& team);

  /// Each gives a lane its rows, which `interleave` then puts in place. Those of a range that are
  /// outside the table are absent; it starts within it or lies wholly outside.
  void read(int lane, Range rows);
  void read(int lane, const Indices& rows);
  /// From [X y] as it is scaled, and the weights.
  void read(int lane, const Data& rows);
  /// Lanes that were given fewer rows, or none, are filled up with absent ones.
  void interleave(Index count);
  /// Multiplies the last row's weight by decay^age, and each earlier one's by one more decay.
  void age(double decay, Index age);

  /// What a lane was given, as [X y], with zeros in the absent rows, and their weights.
  Data cleaned(int lane);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Lanes* operator[](Index row) { return rows_.data() + row * stride_; }

 private:
  /// The weights, and then [X y].
  [[nodiscard]] Block block_of(int lane, Index rows);
  template <typename RowOf>
  void drop_missing(const Block& block, Index count, const RowOf& row_of);

  const BatchTable* batch_;
  Team* team_;
  Index stride_;
  Index size_ = 0;
  BlockBuffer staged_;
  Indices counts_ = Indices(kLanes);
  MatrixXd gathered_;
  std::vector<Lanes> rows_;
};

}  // namespace snapline::internal
