#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/core/error.hpp"
#include "weft/cpu/runtime/runtime.hpp"
#include "weft/cpu/runtime/serial_scope.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft {

/// The most threads that one op uses, the caller's included. The default is `WEFT_NUM_THREADS`, or
/// else the cores that the process may use. A value of that variable that is no positive whole
/// number throws `ValueError`.
[[nodiscard]] WEFT_TAGGED inline int num_threads() {
  return detail::runtime().num_threads();
}

/// Sets the most threads that one op uses; ops that are running are not affected. A count over 256
/// is taken as 256, and one below 1 throws `ValueError`.
WEFT_TAGGED inline void set_num_threads(int count) {
  if (count < 1) detail::fail<ValueError>("set_num_threads: {} is not positive", count);
  detail::runtime().set_num_threads(count);
}

/// Runs later ops on `executor`, which must outlive them, or on weft's pool again if it is null.
WEFT_TAGGED inline void set_executor(Executor* executor) {
  detail::runtime().set_executor(executor);
}

namespace detail {

/// Whether `work`, in bytes moved, is too little for two threads.
constexpr bool is_light(std::int64_t work) {
  return work < 2 * tuning::work_per_thread;
}

/// The number of threads that `work` keeps busy.
WEFT_TAGGED inline int threads_for(std::int64_t work) {
  if (is_light(work) || SerialScope::is_active()) return 1;
  return static_cast<int>(std::min<std::int64_t>(num_threads(), work / tuning::work_per_thread));
}

/// The work of `count` items of `cost` each. The count saturates, since a broadcast can have any
/// number of elements.
constexpr std::int64_t work_of(std::int64_t count, std::int64_t cost) {
  constexpr std::int64_t plenty = std::int64_t{1} << 40;
  return std::min(count, plenty) * cost;
}

/// Calls `body` on ranges that together cover the items below `count`, across threads if the
/// `work` of them all is worth it.
WEFT_NOINLINE inline void parallel_for(std::int64_t count, std::int64_t work, RangeBody body) {
  const auto shares = static_cast<int>(std::min<std::int64_t>(threads_for(work), count));
  if (shares <= 1) return body(0, count);
  runtime().share_out(count, shares, work, body);
}

}  // namespace detail
}  // namespace weft
