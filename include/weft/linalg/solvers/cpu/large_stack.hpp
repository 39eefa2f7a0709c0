#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "weft/cpu/runtime/job.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA::dense {

/// Calls `body` on a thread with a large stack, and sleeps until it ends. Eigen's products take
/// more stack than an op may use, and its macro against that would change a user's own Eigen too.
inline void on_large_stack(FunctionRef<void()> body) {
  const auto one_item = [&](std::int64_t /*first*/, std::int64_t /*last*/) { body(); };
  struct Errand {
    Job job;
    std::mutex mutex{};
    std::condition_variable ending{};
    bool has_ended = false;
  } errand{Job(one_item, 1, 1)};

  const auto run = [](void* argument) {
    Errand& own = *static_cast<Errand*>(argument);
    own.job.run(0, 1);
    const std::lock_guard lock(own.mutex);
    own.has_ended = true;
    own.ending.notify_one();
    return platform::ThreadResult{};
  };
  if (!platform::start_thread(run, &errand, tuning::worker_stack_bytes)) return body();
  std::unique_lock lock(errand.mutex);
  errand.ending.wait(lock, [&] { return errand.has_ended; });
  errand.job.rethrow_failure();
}

}  // namespace weft::detail::inline WEFT_ISA::dense
