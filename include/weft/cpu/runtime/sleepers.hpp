#pragma once

#include <array>
#include <bit>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "weft/cpu/runtime/entries.hpp"
#include "weft/cpu/runtime/platform.hpp"

namespace weft::detail {

/// Where idle workers sleep. A worker that is woken wakes its children in a binomial tree, even if
/// it has come too late for the job, so the rest are up for the next one.
template <template <class> class Atomic>
class Sleepers {
 public:
  [[nodiscard]] bool is_asleep(int worker) { return of(worker).is_asleep.load(); }

  /// Blocks until the worker is woken, unless `is_wanted()`. A waker makes that true before it
  /// calls `wake`. Each side thus writes before it reads, in sequentially consistent order, so one
  /// of them sees the other and no wake-up is lost.
  template <class F>
  WEFT_TAGGED void sleep(int worker, F is_wanted) {
    Sleeper& own = of(worker);
    std::unique_lock lock(own.mutex);
    own.is_asleep.store(true);
    if (is_wanted()) return own.is_asleep.store(false);
    own.wakeup.wait(lock, [&] { return !own.is_asleep.load(); });
    const int threads = own.threads_wanted;
    lock.unlock();

    const auto first_step = static_cast<int>(std::bit_ceil(static_cast<unsigned>(worker) + 1));
    for (int step = first_step; worker + step < threads; step *= 2) wake(worker + step, threads);
  }

  /// Wakes the worker if it is asleep, and through it those of its subtree below `threads`.
  WEFT_TAGGED void wake(int worker, int threads) {
    if (!is_asleep(worker)) return;
    Sleeper& sleeper = of(worker);
    {
      const std::lock_guard lock(sleeper.mutex);
      sleeper.threads_wanted = threads;
      sleeper.is_asleep.store(false);
    }
    sleeper.wakeup.notify_one();
  }

 private:
  struct alignas(platform::cache_line) Sleeper {
    Atomic<bool> is_asleep{false};
    int threads_wanted = 0;
    std::mutex mutex;
    std::condition_variable wakeup;
  };

  Sleeper& of(int worker) { return sleepers_[static_cast<std::size_t>(worker)]; }

  std::array<Sleeper, most_threads> sleepers_;
};

}  // namespace weft::detail
