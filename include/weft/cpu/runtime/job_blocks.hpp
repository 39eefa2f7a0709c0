#pragma once

// The memory that threads take while they work on a job. How much they hold at once depends on who
// does which piece, and when. So each thread reports its peak, and the cache is then stocked for
// all the threads to reach that peak. No later run of the job needs more.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/cpu/runtime/scratch_blocks.hpp"

namespace weft::detail {

/// The peak memory of a job: the most blocks of each class, and scratch, that any one thread held.
class Demand {
 public:
  /// `scratch` is the sizes of the scratch blocks that the job's caller has free.
  WEFT_TAGGED WEFT_HOST_INLINE explicit Demand(const ScratchSizes& scratch)
      : callers_scratch_(scratch) {}

  WEFT_TAGGED void note_blocks(std::size_t index, std::uint32_t count) {
    const std::lock_guard lock(mutex_);
    if (!blocks_) blocks_.emplace();
    (*blocks_)[index] = std::max((*blocks_)[index], count);
  }

  WEFT_TAGGED void note_scratch(const ScratchSizes& used) {
    if (callers_scratch_.cover(used)) return;
    const std::lock_guard lock(mutex_);
    scratch_.raise_to(used);
  }

  /// Stocks the cache for that many threads, and grows the caller's scratch.
  WEFT_TAGGED WEFT_HOST_INLINE void provide(int threads, ScratchBlocks& callers) const {
    if (scratch_[0] > 0) callers.grow(scratch_);
    if (blocks_) stock(*blocks_, static_cast<std::size_t>(threads));
  }

 private:
  using Counts = std::array<std::uint32_t, size_classes>;

  /// Stocks the cache with `counts` blocks for each thread, unless they would not all fit and would
  /// only evict one another.
  WEFT_NOINLINE static void stock(const Counts& counts, std::size_t threads) {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < size_classes; ++index) {
      if (counts[index] > 0) bytes += counts[index] * SizeClass::at(index).bytes;
    }
    if (bytes >= SharedBlocks::capacity() / threads) return;
    for (std::size_t index = 0; index < size_classes; ++index) {
      if (counts[index] > 0)
        SharedBlocks::instance().stock(SizeClass::at(index), counts[index] * threads);
    }
  }

  ScratchSizes callers_scratch_;
  ScratchSizes scratch_;
  std::mutex mutex_;
  std::optional<Counts> blocks_;
};

/// The blocks that one thread has freed in a job. The thread reuses them with no lock until it
/// leaves, so at the end their number is its peak.
class JobBlocks {
 public:
  WEFT_NOINLINE HostBlock* take(std::size_t bytes) {
    if (!lists_) lists_.emplace();
    const SizeClass size(bytes);
    HostBlock* block = pop(size.index);
    if (block == nullptr) block = SharedBlocks::instance().take(size);
    if (block == nullptr && AllocationBan::current().is_on()) block = take_larger(size);
    if (block == nullptr) block = new_block(bytes);
    ++(*lists_)[block->size.index].lent;
    return block;
  }

  /// Keeps a freed block for reuse in this job. Returns false for a block that this thread did not
  /// take, or that the cache could not hold.
  WEFT_TAGGED bool keep(HostBlock* block) {
    if (!lists_ || block->size.bytes >= SharedBlocks::capacity()) return false;
    List& list = (*lists_)[block->size.index];
    if (list.lent == 0) return false;
    --list.lent;
    block->next = std::exchange(list.first, block);
    return true;
  }

  /// Returns the blocks to the shared cache, and reports their numbers to `demand`.
  WEFT_TAGGED WEFT_HOST_INLINE void flush(Demand& demand) {
    if (lists_) flush_lists(demand);
  }

 private:
  struct List {
    HostBlock* first;
    std::size_t lent;
  };

  WEFT_TAGGED HostBlock* pop(std::size_t index) {
    HostBlock*& first = (*lists_)[index].first;
    return first != nullptr ? std::exchange(first, first->next) : nullptr;
  }

  /// A larger block, as the last resort under a ban on allocation. A short last piece may ask for a
  /// size that no warm-up run allocated, if there it always followed a longer piece.
  WEFT_COLD HostBlock* take_larger(SizeClass size) {
    for (std::size_t index = size.index + 1; index < size_classes; ++index) {
      if (HostBlock* const block = pop(index)) return block;
    }
    return SharedBlocks::instance().take_larger(size);
  }

  WEFT_NOINLINE void flush_lists(Demand& demand) {
    for (std::size_t index = 0; index < size_classes; ++index) {
      std::uint32_t count = 0;
      for (; (*lists_)[index].first != nullptr; ++count) SharedBlocks::instance().keep(pop(index));
      if (count > 0) demand.note_blocks(index, count);
    }
  }

  std::optional<std::array<List, size_classes>> lists_;
};

}  // namespace weft::detail
