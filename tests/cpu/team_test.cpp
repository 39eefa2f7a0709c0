// The pool's protocol on atomics that count. A line's traffic is the number of times that it would
// move between cores if each thread had a core, so the counts do not depend on the machine's own.

#include "weft/cpu/runtime/team.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <bitset>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "support/catch.hpp"

// In an unnamed namespace, the atomics would make GCC warn of the headers that they are handed to.
namespace weft::test::counting {

/// A model of coherent caches: a read shares a line, and a write takes it from all other threads.
struct Caches {
  using Threads = std::bitset<detail::most_threads>;

  struct Line {
    Threads holders;
    Threads visitors;
    int transfers = 0;
  };

  void touch(const void* address, bool writes) {
    Line& line = lines[reinterpret_cast<std::uintptr_t>(address) / detail::platform::cache_line];
    const Threads own = Threads().set(thread);
    const Threads holders = writes ? own : line.holders | own;
    if (holders != line.holders) ++line.transfers;
    line.holders = holders;
    line.visitors |= own;
  }

  static inline thread_local std::size_t thread = 0;
  std::mutex mutex;
  std::map<std::uintptr_t, Line> lines;
  std::map<std::size_t, int> wakes_by_thread;
} caches;

template <class T>
class Counted {
 public:
  explicit Counted(T value) : value_(value) {}

  [[nodiscard]] T load(std::memory_order /*order*/ = {}) const {
    const std::lock_guard lock(caches.mutex);
    caches.touch(this, false);
    return value_;
  }

  void store(T value, std::memory_order /*order*/ = {}) {
    update([&](T) {
      // The protocol's only flag says that a worker is asleep, so clearing it is a wake-up.
      if constexpr (std::is_same_v<T, bool>)
        caches.wakes_by_thread[Caches::thread] += value ? 0 : 1;
      return value;
    });
  }

  bool compare_exchange_strong(T expected, T value) {
    return update([&](T old) { return old == expected ? value : old; }) == expected;
  }
  T fetch_add(T amount, std::memory_order /*order*/) {
    return update([&](T old) { return old + amount; });
  }
  T fetch_sub(T amount, std::memory_order order) { return fetch_add(-amount, order); }
  T fetch_and(T mask, std::memory_order /*order*/) {
    return update([&](T old) { return old & mask; });
  }

 private:
  template <class F>
  T update(F change) {
    const std::lock_guard lock(caches.mutex);
    caches.touch(this, true);
    return std::exchange(value_, change(value_));
  }

  T value_;
};

/// A team with a thread for each worker that `comes`. The other workers never run.
template <template <class> class Atomic>
class RunningTeam {
 public:
  template <class F>
  RunningTeam(int threads, F comes) : threads_(threads) {
    for (int worker = 1; worker < threads; ++worker) {
      if (comes(worker)) workers_.emplace(worker, [this, worker] { work(worker); });
    }
  }
  RunningTeam(const RunningTeam&) = delete;
  RunningTeam& operator=(const RunningTeam&) = delete;

  ~RunningTeam() {
    wait_until_all_sleep();
    is_last_job_ = true;
    run(/*waits_for_all=*/true);
    for (auto& worker : workers_) worker.second.join();
  }

  void wait_until_all_sleep() {
    for (const auto& worker : workers_) {
      while (!team_->is_asleep(worker.first)) std::this_thread::yield();
    }
  }

  /// Runs a job, and returns whether each item was done exactly once. If it `waits_for_all`, no
  /// piece ends until every thread has begun one.
  bool run(bool waits_for_all) {
    constexpr int items_per_thread = 19;
    std::vector<int> visits(static_cast<std::size_t>(threads_ * items_per_thread + 1));
    std::mutex mutex;
    std::condition_variable all_came;
    Caches::Threads came;
    const auto body = [&](std::int64_t first, std::int64_t last) {
      std::for_each(visits.begin() + first, visits.begin() + last, [](int& count) { ++count; });
      has_done_last_job = is_last_job_;
      if (!waits_for_all) return;
      std::unique_lock lock(mutex);
      const auto are_all_here = [&] { return came.count() == workers_.size() + 1; };
      came.set(Caches::thread);
      if (are_all_here()) all_came.notify_all();
      all_came.wait(lock, are_all_here);
    };
    detail::Job job(body, std::ssize(visits), threads_,
                    *detail::ThreadBlocks::instance().scratch());
    team_->lead(job);
    return std::ranges::count(visits, 1) == std::ssize(visits);
  }

 private:
  void work(int worker) {
    Caches::thread = static_cast<std::size_t>(worker);
    do {
      team_->sleep(worker);
      team_->serve(worker);
    } while (!has_done_last_job);
  }

  static inline thread_local bool has_done_last_job = false;
  int threads_;
  std::unique_ptr<detail::Team<Atomic>> team_ = std::make_unique<detail::Team<Atomic>>();
  bool is_last_job_ = false;
  std::map<int, std::thread> workers_;
};

/// The worst counts of one job: over its cache lines, and over its threads.
struct Traffic {
  int visitors = 0;
  int transfers = 0;
  int wakes = 0;
  int callers_wakes = 0;
};

Traffic traffic_of_a_job(RunningTeam<Counted>& team, bool waits_for_all) {
  team.wait_until_all_sleep();
  {
    const std::lock_guard lock(caches.mutex);
    caches.lines.clear();
    caches.wakes_by_thread.clear();
  }
  CHECK(team.run(waits_for_all));
  Traffic worst;
  const std::lock_guard lock(caches.mutex);
  for (const auto& [address, line] : caches.lines) {
    worst.visitors = std::max(worst.visitors, static_cast<int>(line.visitors.count()));
    worst.transfers = std::max(worst.transfers, line.transfers);
  }
  for (const auto& [thread, wakes] : caches.wakes_by_thread)
    worst.wakes = std::max(worst.wakes, wakes);
  worst.callers_wakes = caches.wakes_by_thread[0];
  return worst;
}

constexpr auto everyone = [](int /*worker*/) { return true; };

TEST_CASE("a job's traffic on any cache line, and any thread's waking, grow like log n") {
  for (const int threads : {2, 3, 4, 8, 16, 32, 64, 100, 128}) {
    const auto log_n = static_cast<int>(std::bit_width(static_cast<unsigned>(threads - 1)));
    RunningTeam<Counted> team(threads, everyone);
    for (const bool waits_for_all : {true, false}) {
      const Traffic traffic = traffic_of_a_job(team, waits_for_all);
      CAPTURE(threads, waits_for_all);
      // A seat's line is visited by its worker, by the holder of each seat whose neighbour it is,
      // and by the thread that closes it.
      CHECK(traffic.visitors <= log_n + 2);
      CHECK(traffic.transfers <= 12 * log_n + 20);
      CHECK(traffic.callers_wakes == log_n);
      // A worker may find a child in the tree asleep again by the time that it invites that child.
      CHECK(traffic.wakes <= 2 * log_n);
    }
  }
}

TEST_CASE("a job ends though no worker comes") {
  for (const int threads : {2, 5, 128, detail::most_threads}) {
    RunningTeam<std::atomic> team(threads, [](int /*worker*/) { return false; });
    for (int job = 0; job < 3; ++job) CHECK(team.run(/*waits_for_all=*/false));
  }
}

TEST_CASE("workers that never come keep no other from a job") {
  RunningTeam<std::atomic> team(32, [](int worker) { return worker != 1 && worker % 7 != 2; });
  for (int job = 0; job < 3; ++job) CHECK(team.run(/*waits_for_all=*/true));
}

TEST_CASE("each item runs once, whichever workers come in time") {
  for (const int threads : {2, 3, 7, 24}) {
    RunningTeam<std::atomic> team(threads, everyone);
    int right = 0;
    constexpr int jobs = 500;
    for (int job = 0; job < jobs; ++job) right += team.run(job % 50 == 0) ? 1 : 0;
    CHECK(right == jobs);
  }
}

}  // namespace weft::test::counting
