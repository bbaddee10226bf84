#include "kernels/team.h"

#include <doctest/doctest.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

#include "snapline/errors.h"

namespace snapline::testing {
namespace {

using internal::Team;

constexpr double kHeavy = 10 * Team::kWorthAThread;

TEST_CASE("each task runs once, loop after loop, nested loops included") {
  const Execution execution{4};
  Team team(execution);
  std::vector<int> counts(60);
  for (int loop = 0; loop < 200; ++loop) {
    // The first loop's threads end with it, and the later ones share theirs.
    team.parallel_for(20, Team::kWorthAThread, [&](Index outer) {
      team.parallel_for(3, kHeavy, [&](Index inner) { ++counts[3 * outer + inner]; });
    });
  }
  CHECK(counts == std::vector<int>(60, 200));
}

TEST_CASE("a light loop stays on the calling thread") {
  const Execution execution{4};
  Team team(execution);
  std::vector<std::thread::id> runners(100);
  team.parallel_for(100, 1000, [&](Index task) { runners[task] = std::this_thread::get_id(); });
  CHECK(runners == std::vector(100, std::this_thread::get_id()));
}

TEST_CASE("an exception stops the other tasks and reaches the caller") {
  const Execution execution{3};
  Team team(execution);
  const auto fail_or_wait = [&](Index task) {
    if (task == 1) throw std::range_error("task 1");
    for (;;) team.poll();
  };
  CHECK_THROWS_AS(team.parallel_for(3, kHeavy, fail_or_wait), std::range_error);

  std::vector<int> done(3);
  team.parallel_for(3, kHeavy, [&](Index task) { done[task] = 1; });
  CHECK(done == std::vector{1, 1, 1});
}

TEST_CASE("the stop callback runs on the calling thread, even while that only waits") {
  const auto caller = std::this_thread::get_id();
  std::thread::id asked_on;
  const Execution execution{2, [&] {
                              asked_on = std::this_thread::get_id();
                              return true;
                            }};
  Team team(execution);
  std::atomic<bool> worker_is_busy = false;
  const auto task = [&](Index /*task*/) {
    if (std::this_thread::get_id() == caller) {
      while (!worker_is_busy) std::this_thread::yield();
      return;
    }
    worker_is_busy = true;
    for (;;) team.poll();
  };
  CHECK_THROWS_AS(team.parallel_for(2, kHeavy, task), Interrupted);
  CHECK(asked_on == caller);
}

TEST_CASE("progress counts the steps of every thread") {
  Progress last;
  Execution execution{2};
  execution.on_progress = [&](const Progress& progress) { last = progress; };
  Team team(execution);
  team.expect_steps(50, "fits");
  team.parallel_for(20, kHeavy, [&](Index /*task*/) { team.advance(); });
  last = {};
  while (last.total == 0) team.poll();
  CHECK(last.done == 20);
  CHECK(last.total == 50);
}

}  // namespace
}  // namespace snapline::testing
