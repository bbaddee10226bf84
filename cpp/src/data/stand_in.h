// Moments reach the models as a few weighted rows that have the same means and cross products. So
// no solver needs a second form, and only what counts or reads single rows has to know.
#pragma once

#include <vector>

#include "data/checks.h"
#include "data/reduce.h"
#include "snapline/moments.h"

namespace snapline::internal {

struct StandIn {
  /// [X y], and the weights.
  MatrixXd rows;
  VectorXd weights;
  /// Which of several moments each row is from, and how many rows each of those had.
  Partition parts;
  Indices samples;
  /// Of all the parts together. It has neither means nor a factor.
  MomentsState totals;
  /// Whether y has been replaced by the part's number.
  bool are_classes = false;
  AskParts ask = nullptr;
};

/// Throws `InvalidInput` if the data are not real rows. `way_out` may be a sentence.
inline void require_real_rows(const StandIn* stand_in, const char* option,
                              const char* way_out = "") {
  if (stand_in == nullptr) return;
  throw InvalidInput(option, text("needs the rows themselves, not their moments.",
                                  *way_out != 0 ? " " : "", way_out));
}

}  // namespace snapline::internal
