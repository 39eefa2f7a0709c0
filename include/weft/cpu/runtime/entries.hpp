#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/core/function_ref.hpp"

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

struct Profiler;

inline constexpr int most_threads = 256;

/// The body of a parallel loop, which does the items from the first argument up to the second.
using RangeBody = FunctionRef<void(std::int64_t, std::int64_t)>;

/// The identity of a cached plan. `type` is an address that stands for the plan's type.
struct PlanKey {
  friend bool operator==(const PlanKey&, const PlanKey&) = default;

  const void* type;
  std::int64_t length;
  int variant;
};

/// The table of functions through which ops reach the pool and the block cache. A header-only file
/// has its own, and a file with WEFT_COMPILED calls the library's.
struct Runtime {
  Buffer (*allocate)(std::size_t bytes);
  /// Scratch memory of the calling thread. While any is in use, even a buffer of 0 bytes, the
  /// thread keeps all its scratch blocks.
  Buffer (*allocate_scratch)(std::size_t bytes);
  std::size_t (*cache_limit)();
  void (*set_cache_limit)(std::size_t bytes);
  std::size_t (*cached_bytes)();
  void (*empty_cache)();

  int (*num_threads)();
  void (*set_num_threads)(int count);
  void (*set_executor)(Executor* executor);
  /// Calls `body` on ranges that together cover the items below `count`, in that many `shares`.
  void (*share_out)(std::int64_t count, int shares, std::int64_t work, RangeBody body);

  /// Shared ownership of the plan for a key. If the cache has none, `make` builds one in memory
  /// from `allocate_table`, and returns its address. A plan is freed with no destructor.
  Buffer (*cached_plan)(const PlanKey& key, FunctionRef<void*()> make);
  void* (*allocate_table)(std::size_t bytes);

  /// The profiler, or null unless WEFT_PROFILE asks for one.
  const Profiler* (*start_profile)();
};

}  // namespace detail
}  // namespace weft
