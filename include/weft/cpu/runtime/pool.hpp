#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/runtime/team.hpp"
#include "weft/cpu/runtime/workers_scratch.hpp"

namespace weft::detail {

/// A fork-join pool with one job slot and no queue.
///
/// Each thread starts on the same share of every job, so its data stays in its cache, and then
/// helps with other shares. The caller never waits for a worker to arrive, only for those that
/// have joined to leave, so a worker that is asleep or descheduled costs little.
class Pool {
 public:
  /// The one pool, which is never destroyed, so ops work in static destructors and nothing waits at
  /// exit.
  WEFT_HOST_INLINE static Pool& instance() {
    static Pool* const pool = create();
    return *pool;
  }

  /// The pool, or null if no op has needed it yet.
  WEFT_TAGGED static Pool* existing() { return is_created ? &instance() : nullptr; }

  /// Runs the job, or returns false if the pool is busy, not worth waking for so little `work`, or
  /// lacks the caller's scratch memory.
  WEFT_TAGGED bool try_run(Job& job, std::int64_t work, const ScratchBlocks& callers) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return false;
    bool runs = !are_workers_asleep() || is_worth_waking(work);
    if (runs && threads_ < job.shares() && job.may_allocate()) start_workers(job.shares());
    runs = runs && scratch_.match(callers, std::min(threads_, job.shares()), job.may_allocate());
    if (runs) team_.lead(job);
    is_taken_.store(false, std::memory_order_release);
    return runs;
  }

  /// Calls `change(scratch, threads)` with the workers' scratch memory, unless the pool is busy.
  template <class F>
  WEFT_TAGGED void between_jobs(const F& change) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return;
    change(scratch_, threads_);
    is_taken_.store(false, std::memory_order_release);
  }

  /// Notes the end of an op that `try_run` turned away. Ops that follow each other at once are a
  /// burst, whose work adds up towards being worth waking the workers.
  void note_lone_op() { last_lone_op_.store(SteadyClock::now(), std::memory_order_relaxed); }

 private:
  /// What a new thread is told.
  struct Worker {
    Pool* pool;
    int number;
  };

  WEFT_COLD static Pool* create() {
    require_may_allocate(sizeof(Pool));
    // A forked child has none of the workers, and their locks may be held: it starts afresh.
    platform::on_fork(nullptr, nullptr, [] {
      instance().between_jobs([](WorkersScratch& scratch, int threads) { scratch.clear(threads); });
      new (&instance()) Pool;
    });
    auto* const pool = new Pool;
    is_created = true;
    return pool;
  }

  [[nodiscard]] bool are_workers_asleep() { return threads_ == 1 || team_.is_asleep(1); }

  bool is_worth_waking(std::int64_t work) {
    const bool is_burst =
        SteadyClock::now() - last_lone_op_.load(std::memory_order_relaxed) < spin_time;
    burst_work_ = std::min(work + (is_burst ? burst_work_ : 0), tuning::work_worth_waking);
    return burst_work_ == tuning::work_worth_waking;
  }

  /// Starts workers until there are `threads`, the caller included. If the system refuses a thread,
  /// the others take over its share.
  WEFT_COLD void start_workers(int threads) {
    platform::keep_code_loaded();  // Pins the code until the workers have pinned it themselves.
    const auto start = [](void* argument) -> platform::ThreadResult {
      platform::keep_code_loaded();
      const Worker& worker = *static_cast<Worker*>(argument);
      worker.pool->serve(worker.number);
    };
    for (; threads_ < threads; ++threads_) {
      Worker& worker = workers_[static_cast<std::size_t>(threads_)];
      worker = {this, threads_};
      if (!platform::start_thread(start, &worker, tuning::worker_stack_bytes)) return;
    }
  }

  [[noreturn]] WEFT_TAGGED void serve(int worker) {
    ThreadBlocks::instance().use_scratch(scratch_.of(worker));
    platform::ProcessAffinity affinity;
    while (true) {
      affinity.follow();
      team_.serve(worker);
      team_.sleep(worker);
    }
  }

  static inline std::atomic<bool> is_created{false};

  std::atomic<bool> is_taken_{false};
  std::atomic<SteadyClock::time_point> last_lone_op_{};
  std::int64_t burst_work_ = 0;
  int threads_ = 1;

  Team<std::atomic> team_;
  std::array<Worker, most_threads> workers_{};
  WorkersScratch scratch_;
};

}  // namespace weft::detail
