#pragma once

#include <functional>

namespace snapline {

/// How far a call has come.
struct Progress {
  /// Paths and cross-validation count "fits", or for ridge "folds". `best_subset` counts "seconds"
  /// towards its time limit. The total is 0 if it is not known.
  double done = 0;
  double total = 0;
  const char* unit = "";
};

/// How one call runs. Nothing here changes a bit of its result.
struct Execution {
  /// The most threads to use, the caller's included; 0 means one for each hardware thread.
  /// They are joined before the call returns, and small problems start none.
  int threads = 0;
  /// Asked about ten times a second, on the calling thread. If it returns true, the call throws
  /// `Interrupted`; if it throws, the call passes the exception on.
  std::function<bool()> should_stop = nullptr;
  /// Told at the same times and on the same thread, so never in a brief call. It too may throw.
  std::function<void(const Progress&)> on_progress = nullptr;
};

}  // namespace snapline
