#pragma once

#include <functional>

namespace snapline {

/// How one call runs. Nothing here changes a bit of its result.
struct Execution {
  /// The most threads to use, the caller's included; 0 means one for each hardware thread.
  /// They are joined before the call returns, and small problems start none.
  int threads = 0;
  /// Asked about ten times a second, on the calling thread. If it returns true, the call throws
  /// `Interrupted`; if it throws, the call passes the exception on.
  std::function<bool()> should_stop = nullptr;
};

}  // namespace snapline
