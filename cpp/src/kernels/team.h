#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "snapline/eigen.h"
#include "snapline/execution.h"

namespace snapline::internal {

/// The threads of one call. They start when a loop first needs them and are joined when the team
/// is destroyed, so that none outlives the call or is lost in a fork.
class Team {
 public:
  /// Below this many multiply-adds, starting a thread costs more than it saves.
  static constexpr double kWorthAThread = 3e6;

  explicit Team(const Execution& execution);
  ~Team();
  Team(const Team&) = delete;
  Team(Team&&) = delete;
  Team& operator=(const Team&) = delete;
  Team& operator=(Team&&) = delete;

  /// Calls body(0) to body(tasks - 1), in any order, and passes on the first exception.
  /// `work` is the cost of the whole loop in multiply-adds. A loop within a loop is serial.
  template <typename Body>
  void parallel_for(Index tasks, double work, const Body& body) {
    if (tasks > 1 && should_share(work)) {
      share(tasks, work, std::cref(body));
    } else {
      for (Index task = 0; task < tasks; ++task) body(task);
    }
  }

  [[nodiscard]] int size();

  /// Throws if the call is to stop. Long loops call this, from any thread.
  void poll();

  /// From now on, `poll` reports progress: the steps that `advance` counts, or the time.
  void expect_steps(Index total, const char* unit);
  void expect_seconds(double total);
  void advance() { steps_.fetch_add(1, std::memory_order_relaxed); }

 private:
  class Crew;

  bool should_share(double work);
  void share(Index tasks, double work, const std::function<void(Index)>& body);

  const Execution* execution_;
  int threads_;
  std::chrono::steady_clock::time_point last_poll_;
  std::unique_ptr<Crew> crew_;
  bool sharing_ = false;
  Progress expected_;
  std::atomic<Index> steps_ = 0;
  std::optional<std::chrono::steady_clock::time_point> timed_from_;
};

}  // namespace snapline::internal
