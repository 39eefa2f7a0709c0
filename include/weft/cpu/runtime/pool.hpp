#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "weft/cpu/runtime/job.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/thresholds.hpp"
#include "weft/cpu/runtime/workers_scratch.hpp"

namespace weft::detail {

/// A fork-join pool with one job slot and no queue.
///
/// Each thread starts on the same share of every job, so its data stays in its cache, and then
/// helps with the other shares. The caller never waits for a worker to arrive, only for those that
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
    if (runs) run(job);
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
  void note_lone_op() { last_lone_op_.store(Clock::now(), std::memory_order_relaxed); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds spin_time{tuning::spin_microseconds};
  static constexpr std::chrono::microseconds patience{tuning::patience_microseconds};

  /// The job on offer. A worker whose number is below `shares` joins by adding 1 to `joined`.
  /// Without the alignment, clang would call libatomic for an atomic `Offer`.
  struct alignas(std::uint64_t) Offer {
    std::uint32_t serial;
    std::uint16_t shares;
    std::uint16_t joined;
  };

  struct alignas(platform::cache_line) Share {
    std::atomic<std::int64_t> next{0};
  };

  /// What one worker thread sleeps on.
  struct alignas(platform::cache_line) Worker {
    std::atomic<bool> is_asleep{false};
    std::mutex mutex;
    std::condition_variable wakeup;
    Pool* pool = nullptr;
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

  /// Spins until `is_ready()`, and returns false if that takes too long.
  template <class F>
  static bool spin_until(F is_ready) {
    constexpr int checks_between_yields = 256;
    Clock::time_point deadline{};
    while (true) {
      for (int i = 0; i < checks_between_yields; ++i) {
        if (is_ready()) return true;
        platform::relax();
      }
      const Clock::time_point now = Clock::now();
      if (deadline == Clock::time_point{}) deadline = now + spin_time;
      if (now > deadline) return false;
      std::this_thread::yield();
    }
  }

  [[nodiscard]] bool are_workers_asleep() const {
    return threads_ == 1 || workers_[1].is_asleep.load(std::memory_order_relaxed);
  }

  bool is_worth_waking(std::int64_t work) {
    const bool is_burst = Clock::now() - last_lone_op_.load(std::memory_order_relaxed) < spin_time;
    burst_work_ = std::min(work + (is_burst ? burst_work_ : 0), tuning::work_worth_waking);
    return burst_work_ == tuning::work_worth_waking;
  }

  WEFT_TAGGED void run(Job& job) noexcept {
    for (int share = 0; share < job.shares(); ++share) {
      next_of(share).store(job.share_start(share), std::memory_order_relaxed);
    }
    job_ = &job;
    offer_.store({++serial_, static_cast<std::uint16_t>(job.shares()), 0});
    for (int worker = 1; worker < job.shares(); ++worker) wake(state_of(worker));

    work_on(job, 0, serial_);

    update_offer([](Offer& offer) { offer.shares = 0; });
    while (!spin_until([&] { return offer_.load(std::memory_order_acquire).joined == 0; })) {
      std::this_thread::sleep_for(spin_time);
    }
  }

  WEFT_NOINLINE void work_on(Job& job, int own_share, std::uint32_t serial) {
    const ThreadBlocks::Participation part(job.demand(), /*is_guest=*/false);
    // Every other job takes its pieces in reverse, so it starts on what the last left in the cache.
    const bool is_backward = serial % 2 == 0;
    const std::int64_t piece =
        std::max<std::int64_t>(job.share_size() / tuning::pieces_per_share, 1);
    Clock::time_point deadline{};
    for (int i = 0; i < job.shares(); ++i) {
      const int share = (own_share + i) % job.shares();
      const std::int64_t end = job.share_start(share + 1);
      const std::int64_t mirror = job.share_start(share) + end;
      std::atomic<std::int64_t>& next = next_of(share);
      if (i > 0) wait_for_owner(next, job.share_start(share), end, deadline);
      while (next.load(std::memory_order_relaxed) < end) {
        const std::int64_t first = next.fetch_add(piece, std::memory_order_relaxed);
        if (first >= end) break;
        const std::int64_t last = std::min(first + piece, end);
        job.run(is_backward ? mirror - last : first, is_backward ? mirror - first : last);
      }
    }
  }

  /// Gives the owner of a share some time to finish it, if it has begun. Stealing a piece would
  /// move its data to this core, which would make the owner late for the next job too, and so on.
  static void wait_for_owner(const std::atomic<std::int64_t>& next, std::int64_t start,
                             std::int64_t end, Clock::time_point& deadline) {
    // Looks are spaced out, since each takes the counter's cache line from the owner.
    constexpr std::chrono::nanoseconds between_looks{700};
    for (std::int64_t at = 0; (at = next.load(std::memory_order_relaxed)) > start && at < end;) {
      const Clock::time_point now = Clock::now();
      if (deadline == Clock::time_point{}) deadline = now + patience;
      if (now > deadline) return;
      while (Clock::now() < now + between_looks) platform::relax();
    }
  }

  template <class F>
  void update_offer(F change) {
    Offer seen = offer_.load(std::memory_order_relaxed);
    Offer changed{};
    do {
      change(changed = seen);
    } while (!offer_.compare_exchange_weak(seen, changed, std::memory_order_acq_rel));
  }

  /// Starts workers until there are `threads`, the caller included. If the system refuses a thread,
  /// the others take over its share.
  WEFT_COLD void start_workers(int threads) {
    platform::keep_code_loaded();  // Pins the code until the workers have pinned it themselves.
    const auto start = [](void* argument) -> platform::ThreadResult {
      platform::keep_code_loaded();
      Worker& state = *static_cast<Worker*>(argument);
      state.pool->serve(static_cast<int>(&state - state.pool->workers_.data()));
    };
    for (; threads_ < threads; ++threads_) {
      Worker& state = state_of(threads_);
      state.pool = this;
      if (!platform::start_thread(start, &state, tuning::worker_stack_bytes)) return;
    }
  }

  [[noreturn]] WEFT_TAGGED void serve(int worker) {
    ThreadBlocks::instance().use_scratch(scratch_.of(worker));
    platform::ProcessAffinity affinity;
    affinity.follow();
    std::uint32_t served = 0;
    Offer offer{};
    const auto is_wanted = [&] {
      offer = offer_.load();
      return offer.serial != served && worker < offer.shares;
    };
    while (true) {
      if (!spin_until(is_wanted)) {
        sleep(state_of(worker), is_wanted);
        affinity.follow();
        continue;
      }
      Offer joined = offer;
      ++joined.joined;
      if (!offer_.compare_exchange_weak(offer, joined, std::memory_order_acquire)) continue;
      served = offer.serial;
      work_on(*job_, worker, served);
      update_offer([](Offer& current) { --current.joined; });
    }
  }

  template <class F>
  static void sleep(Worker& state, F is_wanted) {
    std::unique_lock lock(state.mutex);
    state.is_asleep = true;
    if (is_wanted()) state.is_asleep = false;
    state.wakeup.wait(lock, [&] { return !state.is_asleep; });
  }

  static void wake(Worker& state) {
    if (!state.is_asleep) return;
    {
      const std::lock_guard lock(state.mutex);
      state.is_asleep = false;
    }
    state.wakeup.notify_one();
  }

  std::atomic<std::int64_t>& next_of(int share) {
    return shares_[static_cast<std::size_t>(share)].next;
  }
  Worker& state_of(int worker) { return workers_[static_cast<std::size_t>(worker)]; }

  static inline std::atomic<bool> is_created{false};

  // The offer, on which the workers spin, has a cache line apart from the caller's own state.
  alignas(platform::cache_line) std::atomic<Offer> offer_{};
  Job* job_ = nullptr;

  alignas(platform::cache_line) std::atomic<bool> is_taken_{false};
  std::atomic<Clock::time_point> last_lone_op_{};
  std::int64_t burst_work_ = 0;
  std::uint32_t serial_ = 0;
  int threads_ = 1;

  std::array<Share, most_threads> shares_{};
  std::array<Worker, most_threads> workers_;
  WorkersScratch scratch_;
};

}  // namespace weft::detail
