// Many small least squares fits in one call.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "snapline/data.h"
#include "snapline/execution.h"

namespace snapline {

enum class FitStatus : std::uint8_t {
  kOk,
  kTooFewRows,
  /// Its columns are dependent, as `ols` would judge them.
  kRankDeficient,
  /// Its values, or its coefficients, are too far in size from the rest for a double.
  kOutOfRange,
};

struct BatchOptions {
  bool fit_intercept = true;
  /// The weight of a ridge penalty, as in `ridge`.
  double alpha = 0.0;
  /// Gives a row that has a NaN in X or y no weight, where it would be an error.
  bool skip_missing = false;
};

/// An entry, or a column, for each fit. They are NaN unless its status is `kOk`.
struct BatchFit {
  MatrixXd coefs;
  VectorXd intercepts;
  /// The classical errors of `ols`. They are empty under a penalty, and NaN for a fit that has no
  /// more rows than parameters.
  MatrixXd stderrs;
  VectorXd intercept_stderrs;
  VectorXd r2;
  /// The rows of positive weight.
  Eigen::VectorX<Index> n_samples;
  std::vector<FitStatus> status;
};

/// Fits `ols`, or `ridge`, to the rows of each group, to the accuracy of QR. `groups` is a column
/// that has each row's group, from 0 to count - 1, in any order; a row of group -1 is left out.
///
/// Throws `InvalidInput`. X must be dense, with at most 1000 columns, and y one column.
BatchFit grouped_ols(const Data& data, const MatrixView& groups, Index count,
                     const BatchOptions& options = {}, const Execution& execution = {});
/// The same for groups of one size that follow one another.
BatchFit grouped_ols(const Data& data, Index count, const BatchOptions& options = {},
                     const Execution& execution = {});

struct RollingOptions : BatchOptions {
  /// How many rows a fit has, its own being the last. If unset, it has all so far.
  std::optional<Index> window = std::nullopt;
  /// If set, a row's weight halves with each so many later rows. The errors then take the number
  /// of rows to be (sum d)^2 / sum d^2, for those decays d.
  std::optional<double> halflife = std::nullopt;
  /// The fewest rows of positive weight for a fit. By default that is one for each parameter, but
  /// there is no fit before the first window is complete.
  std::optional<Index> min_rows = std::nullopt;
};

struct RollingFit : BatchFit {
  /// Each row's prediction by the fit of the row before.
  VectorXd forecast;
};

/// A fit for each row, on it and earlier rows, to the accuracy of QR. Nothing is ever subtracted,
/// so a row that has left the window leaves no trace.
///
/// Throws `InvalidInput`. X must be dense, with at most 200 columns, and y one column.
RollingFit rolling_ols(const Data& data, const RollingOptions& options = {},
                       const Execution& execution = {});

}  // namespace snapline
