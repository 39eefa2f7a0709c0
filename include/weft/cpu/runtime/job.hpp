#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include "weft/core/config.hpp"
#include "weft/cpu/runtime/entries.hpp"
#include "weft/cpu/runtime/float_mode.hpp"
#include "weft/cpu/runtime/profile.hpp"
#include "weft/cpu/runtime/serial_scope.hpp"
#include "weft/cpu/runtime/thread_blocks.hpp"

namespace weft::detail {

/// A range of items that several threads work through, and the first exception that any threw. Each
/// thread does its part in the floating-point mode, under any ban on allocation, and within the
/// profiled op, of the thread that made the job.
class Job {
 public:
  WEFT_TAGGED WEFT_HOST_INLINE Job(RangeBody body, std::int64_t count, int shares,
                                   const ScratchBlocks& callers)
      : body_(body),
        share_size_(count / shares),
        longer_shares_(count % shares),
        shares_(shares),
        demand_(callers.sizes(false)) {}

  /// The record of the job's memory. A thread may call `run` only while it has a
  /// `ThreadBlocks::Participation` that reports here.
  [[nodiscard]] Demand& demand() { return demand_; }

  [[nodiscard]] WEFT_HOST_INLINE bool may_allocate() const { return !ban_.is_on(); }
  [[nodiscard]] int shares() const { return shares_; }
  [[nodiscard]] std::int64_t share_size() const { return share_size_; }
  [[nodiscard]] std::int64_t share_start(int share) const {
    return share * share_size_ + std::min<std::int64_t>(share, longer_shares_);
  }

  WEFT_NOINLINE void run(std::int64_t first, std::int64_t last) noexcept {
    if (has_failed_.load(std::memory_order_relaxed)) return;
    const SerialScope nested_ops_stay_here;
    const FloatMode own;
    mode_.replace(own);
    const AllocationBan own_ban = std::exchange(AllocationBan::current(), ban_);
    ProfileRow* const own_op = std::exchange(profiled_op, op_);
#if defined(__cpp_exceptions)
    try {
      body_(first, last);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
#else
    body_(first, last);
#endif
    profiled_op = own_op;
    AllocationBan::current() = own_ban;
    own.replace(mode_);
  }

  /// Runs a range as the calling thread's whole part in the job. A guest is an `Executor`'s thread.
  WEFT_NOINLINE void run_alone(std::int64_t first, std::int64_t last, bool is_guest) noexcept {
    const ThreadBlocks::Participation part(demand_, is_guest);
    run(first, last);
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  RangeBody body_;
  std::int64_t share_size_;
  std::int64_t longer_shares_;
  int shares_;
  FloatMode mode_;
  AllocationBan ban_ = AllocationBan::current();
  ProfileRow* op_ = profiled_op;
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
  Demand demand_;
};

}  // namespace weft::detail
