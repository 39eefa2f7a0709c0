#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "weft/cpu/runtime/scratch_blocks.hpp"

namespace weft::detail {

/// The scratch memory of the pool's workers, which a caller may change between jobs. Each gets as
/// much as its callers have, so whether a loop is warm does not depend on who did which piece.
class WorkersScratch {
 public:
  /// The scratch of one worker. Workers count from 1, since thread 0 is the caller.
  ScratchBlocks& of(int worker) { return workers_[static_cast<std::size_t>(worker)].blocks; }

  /// Gives the workers among `threads` as much scratch as the caller has, and returns whether they
  /// may help with its job.
  WEFT_TAGGED WEFT_HOST_INLINE bool match(const ScratchBlocks& callers, int threads,
                                          bool may_allocate) {
    const ScratchSizes wanted = callers.sizes(true);
    if (wanted[0] == 0 || (threads <= threads_ && each_.cover(wanted))) return true;
    return may_allocate && grow(wanted, std::max(threads, threads_), callers.is_held());
  }

  /// Frees all the workers' scratch if the cache has been emptied, or is over its limit.
  WEFT_TAGGED WEFT_HOST_INLINE void trim(int threads) {
    if (epoch_ != cache_epoch.load(std::memory_order_relaxed) || are_claims_over_limit())
      clear(threads);
  }

  WEFT_COLD void clear(int threads) {
    epoch_ = cache_epoch;
    each_ = {};
    threads_ = 1;
    for (int worker = 1; worker < threads; ++worker) of(worker).clear();
  }

 private:
  struct alignas(platform::cache_line) Worker {
    ScratchBlocks blocks;
  };

  /// Grows each worker's scratch, or returns false if there is no memory. Where that would pass the
  /// cache's limit, workers allocate as they go instead. The exception is a caller that
  /// `is_prepared`: it takes all memory before it writes, since running out later would leave a
  /// donated operand half written, so its workers must do the same.
  WEFT_COLD bool grow(ScratchSizes wanted, int threads, bool is_prepared) {
    wanted.raise_to(each_);
    const std::size_t more = wanted.total() * static_cast<std::size_t>(threads - 1) -
                             each_.total() * static_cast<std::size_t>(threads_ - 1);
    if (!is_prepared && are_claims_over_limit(more)) return true;
    for (int worker = 1; worker < threads; ++worker) {
      if (!of(worker).grow(wanted)) return false;
    }
    each_ = wanted;
    threads_ = threads;
    return true;
  }

  /// The scratch that each of the first `threads_` threads has at least, the caller aside.
  ScratchSizes each_;
  int threads_ = 1;
  unsigned epoch_ = cache_epoch;
  std::array<Worker, most_threads> workers_;
};

}  // namespace weft::detail
