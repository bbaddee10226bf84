#include "kernels/team.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "snapline/errors.h"

namespace snapline::internal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kPollInterval = std::chrono::milliseconds(100);
// Waking a sleeping thread takes about as long as the gaps between the loops of a fit.
constexpr auto kSpinTime = std::chrono::microseconds(200);
// Handing a loop to running threads is this much cheaper than starting them.
constexpr double kRunningDiscount = 8;
// After a loop this brief, waiting for threads to end would be much of the call. They end at once
// instead, while the caller goes on to solve.
constexpr double kBriefWork = 8 * Team::kWorthAThread;

template <typename Condition>
void spin_until(const Condition& holds) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!holds() && Clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

/// The threads other than the caller's, and the loop that they are working on.
class Team::Crew {
 public:
  /// Unless they stay, the threads work on one loop and end.
  explicit Crew(bool stays) : stays_(stays) {}
  Crew(const Crew&) = delete;
  Crew(Crew&&) = delete;
  Crew& operator=(const Crew&) = delete;
  Crew& operator=(Crew&&) = delete;

  ~Crew() {
    {
      const std::scoped_lock lock(mutex_);
      dismissed_ = true;
      ++round_;
    }
    wake_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  /// Returns false if the system refuses a thread.
  bool hire(Index count) {
    try {
      while (static_cast<Index>(workers_.size()) < count) {
        workers_.emplace_back([this] { serve(); });
      }
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  void run(Index tasks, const std::function<void(Index)>& body, Team& team) {
    {
      const std::scoped_lock lock(mutex_);
      body_ = &body;
      tasks_ = tasks;
      next_ = 0;
      open_ = true;
      ++round_;
    }
    wake_.notify_all();
    take_tasks();
    spin_until([this] { return busy_ == 0; });

    std::unique_lock lock(mutex_);
    open_ = false;
    while (!idle_.wait_for(lock, kPollInterval, [this] { return busy_ == 0; })) {
      lock.unlock();
      guarded([&team] { team.poll(); });
      lock.lock();
    }
    if (error_) {
      failed_ = false;
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
  }

  [[nodiscard]] bool stays() const { return stays_; }
  [[nodiscard]] bool has_failed() const { return failed_; }
  [[nodiscard]] bool is_caller() const { return std::this_thread::get_id() == caller_; }

 private:
  template <typename Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      failed_ = true;
    }
  }

  void take_tasks() {
    guarded([this] {
      for (Index task = next_++; task < tasks_ && !failed_; task = next_++) (*body_)(task);
    });
  }

  void serve() {
    for (Index seen = 0; stays_ || seen == 0;) {
      const auto has_news = [&] { return round_ != seen; };
      spin_until(has_news);
      std::unique_lock lock(mutex_);
      wake_.wait(lock, has_news);
      seen = round_;
      if (dismissed_) return;
      if (!open_) continue;
      ++busy_;
      lock.unlock();
      take_tasks();
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  bool stays_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable idle_;

  // Written under the mutex; the atomics are also read without it.
  const std::function<void(Index)>* body_ = nullptr;
  Index tasks_ = 0;
  bool open_ = false;
  bool dismissed_ = false;
  std::exception_ptr error_;
  std::atomic<Index> round_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<bool> failed_ = false;

  std::atomic<Index> next_ = 0;
};

Team::Team(const Execution& execution)
    : execution_(&execution), threads_(execution.threads), last_poll_(Clock::now()) {
  if (threads_ < 0) {
    throw InvalidInput("threads", "must not be negative, but is " + std::to_string(threads_) + ".");
  }
}

Team::~Team() = default;

int Team::size() {
  if (threads_ == 0) threads_ = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return threads_;
}

bool Team::should_share(double work) {
  if (sharing_) return false;
  const bool running = crew_ && crew_->stays();
  return work * (running ? kRunningDiscount : 1) >= kWorthAThread && size() > 1;
}

void Team::share(Index tasks, double work, const std::function<void(Index)>& body) {
  if (!crew_ || !crew_->stays()) {
    const bool may_be_the_only_loop = !crew_ && work < kBriefWork;
    crew_ = std::make_unique<Crew>(!may_be_the_only_loop);
  }
  // The result does not depend on the number of threads, so fewer will do.
  if (!crew_->hire(std::min<Index>(threads_, tasks) - 1)) threads_ = 1;
  sharing_ = true;
  try {
    crew_->run(tasks, body, *this);
  } catch (...) {
    sharing_ = false;
    throw;
  }
  sharing_ = false;
}

void Team::poll() {
  if (crew_) {
    if (crew_->has_failed()) throw Interrupted();
    if (!crew_->is_caller()) return;
  }
  if (!execution_->should_stop && !execution_->on_progress) return;
  const auto now = Clock::now();
  if (now - last_poll_ < kPollInterval) return;
  last_poll_ = now;
  if (execution_->should_stop && execution_->should_stop()) throw Interrupted();
  if (!execution_->on_progress) return;
  const double done = timed_from_ ? std::chrono::duration<double>(now - *timed_from_).count()
                                  : static_cast<double>(steps_);
  execution_->on_progress({std::min(done, expected_.total), expected_.total, expected_.unit});
}

void Team::expect_steps(Index total, const char* unit) {
  expected_ = {0, static_cast<double>(total), unit};
  steps_ = 0;
}

void Team::expect_seconds(double total) {
  expected_ = {0, std::isfinite(total) ? total : 0, "seconds"};
  timed_from_ = Clock::now();
}

}  // namespace snapline::internal
