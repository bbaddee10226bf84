#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "snapline/fit.h"

namespace snapline {

/// What chooses a size. With m for the size, plus 1 for an intercept, and n rows of positive
/// weight:
enum class Criterion : std::uint8_t {
  /// 2 m - 2 log-likelihood, as in `OlsStatistics`.
  kAic,
  /// m log(n) - 2 log-likelihood.
  kBic,
  /// BIC with its penalty times n / (n - m). With few rows to spare, BIC itself takes nearly all
  /// columns, since they then fit noise almost exactly.
  kCorrectedBic,
  /// BIC plus twice the logarithm of the most subsets that a size up to this one has, which allows
  /// for how well the best of very many fits noise.
  kExtendedBic,
  /// Mallows's RSS / sigma^2 - n + 2 m, with sigma from the fit on all columns.
  kCp,
};

struct BestSubsetOptions {
  bool fit_intercept = true;
  /// If set, the fit has this many columns.
  std::optional<Index> size = std::nullopt;
  /// If set instead, the size minimises RSS / 2W + alpha size, where W is the sum of the weights.
  std::optional<double> alpha = std::nullopt;
  /// Chooses the size if neither of those does. By default it is BIC if n >= 2 p, the corrected
  /// BIC if n > p, and otherwise the extended BIC.
  std::optional<Criterion> criterion = std::nullopt;
  /// The largest size to search. By default it is p if there are more rows than columns, and
  /// otherwise n / log(p + 1) beyond `include`, but below the highest possible rank. But with
  /// `size` and a wide X, or over 40 columns, it is `size`.
  std::optional<Index> max_size = std::nullopt;
  /// Columns that are in every subset, and count towards its size.
  std::vector<Index> include{};
  /// The seconds after which the search gives up; it may be infinite. Reading the data, and forward
  /// selection up to 500 columns or `size`, are never cut short. Sizes not reached are left out.
  double time_limit = 60;
};

/// Least squares on the chosen columns; `coef` is zero for the others.
struct BestSubsetFit : LinearFit {
  /// The chosen columns, ascending.
  std::vector<Index> support;
  /// These have an entry for each size from 0. Sizes that are too small for `include` have no
  /// columns and an infinite RSS.
  std::vector<std::vector<Index>> supports;
  VectorXd rss_by_size;
  /// The criterion, or with `alpha` the objective. It is infinite where it leaves a size out.
  VectorXd criterion_by_size;
  /// Unset with `alpha`.
  std::optional<Criterion> criterion;
  /// Whether no other subset has a lower RSS, beyond rounding, at any of the sizes. If not, they
  /// are the best that were found, and there is a `kNotConverged` warning.
  bool proven = false;
};

/// Finds the columns of least weighted RSS, for one target and each size, by branch and bound. A
/// proven result has the same bits at each call, for any number of threads. Columns that add
/// nothing, being constant or dependent, are taken only for sizes beyond the rank.
///
/// Throws `InvalidInput` or `NoSolution`.
BestSubsetFit best_subset(const Data& data, const BestSubsetOptions& options = {},
                          const Execution& execution = {});

}  // namespace snapline
