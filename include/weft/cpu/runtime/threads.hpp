#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "weft/core/error.hpp"
#include "weft/cpu/runtime/pool.hpp"

namespace weft {

/// A host program's own threads, such as TBB's or OpenMP's, for weft to use instead of its pool.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Calls `task(i)` once for each `i` below `count`, on any threads and in any order, and returns
  /// when all have ended. The task never throws. Several threads may call `run` at once.
  virtual void run(int count, FunctionRef<void(int)> task) = 0;
};

namespace detail {

inline std::atomic<Executor*> host_executor{nullptr};

/// 0 until it has been set or worked out.
inline std::atomic<int> thread_count{0};

WEFT_COLD inline int default_thread_count() {
  const char* text = std::getenv("WEFT_NUM_THREADS");
  if (text == nullptr || *text == '\0') return std::min(platform::usable_cores(), most_threads);
  constexpr int decimal = 10;
  char* end = nullptr;
  const long count = std::strtol(text, &end, decimal);
  if (*end != '\0' || count < 1) {
    fail<ValueError>("WEFT_NUM_THREADS: '{}' is not a positive whole number", text);
  }
  return static_cast<int>(std::min<long>(count, most_threads));
}

}  // namespace detail

/// The most threads that one op uses, the caller's included. It starts as `WEFT_NUM_THREADS`, or
/// else as the cores that the process may use.
[[nodiscard]] inline int num_threads() {
  int count = detail::thread_count.load(std::memory_order_relaxed);
  if (count == 0) {
    detail::thread_count.compare_exchange_strong(count, detail::default_thread_count());
    count = detail::thread_count.load();
  }
  return count;
}

/// Sets the most threads that one op uses, up to 256. Ops that are running are not affected.
inline void set_num_threads(int count) {
  if (count < 1) detail::fail<ValueError>("set_num_threads: {} is not positive", count);
  detail::thread_count = std::min(count, detail::most_threads);
}

/// Runs later ops on `executor`, which must outlive them, or on weft's pool again if it is null.
inline void set_executor(Executor* executor) {
  detail::host_executor = executor;
}

namespace detail {

/// Whether `work`, in bytes moved, is too little for two threads.
constexpr bool is_light(std::int64_t work) {
  return work < 2 * tuning::work_per_thread;
}

/// The number of threads that `work` keeps busy.
inline int threads_for(std::int64_t work) {
  if (is_light(work) || SerialScope::is_active()) return 1;
  return static_cast<int>(std::min<std::int64_t>(num_threads(), work / tuning::work_per_thread));
}

/// `count` items of `cost` each. It saturates, since a broadcast can have any number of elements.
constexpr std::int64_t work_of(std::int64_t count, std::int64_t cost) {
  constexpr std::int64_t plenty = std::int64_t{1} << 40;
  return std::min(count, plenty) * cost;
}

/// Calls `body` on ranges that together cover the items below `count`, across threads if the
/// `work` of them all is worth it.
WEFT_NOINLINE inline void parallel_for(std::int64_t count, std::int64_t work, RangeBody body) {
  const auto shares = static_cast<int>(std::min<std::int64_t>(threads_for(work), count));
  if (shares <= 1) return body(0, count);

  Job job(body, count, shares);
  if (Executor* executor = host_executor.load(std::memory_order_acquire)) {
    executor->run(shares,
                  [&](int share) { job.run(job.share_start(share), job.share_start(share + 1)); });
  } else if (Pool& pool = Pool::instance(); !pool.try_run(job, work)) {
    job.run(0, count);
    pool.note_lone_op();
  }
  job.rethrow_failure();
}

}  // namespace detail
}  // namespace weft
