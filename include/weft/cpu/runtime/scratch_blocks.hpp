#pragma once

// One thread's scratch memory, which stands in for its stack. The blocks stay with the thread, and
// so in its core's cache.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "weft/cpu/runtime/block_cache.hpp"

namespace weft::detail {

/// The sizes of some scratch blocks, from the largest down, and then zeros.
class ScratchSizes {
 public:
  static constexpr std::size_t most = tuning::most_scratch_blocks;

  WEFT_TAGGED WEFT_HOST_INLINE void add(std::size_t bytes) {
    for (std::size_t i = 0; i < most && bytes > 0; ++i) {
      if (bytes_[i] < bytes) std::swap(bytes_[i], bytes);
    }
  }

  /// Whether each of these blocks is at least as large as the `other` block of the same rank.
  [[nodiscard]] WEFT_TAGGED WEFT_HOST_INLINE bool cover(const ScratchSizes& other) const {
    for (std::size_t i = 0; i < most; ++i) {
      if (bytes_[i] < other.bytes_[i]) return false;
    }
    return true;
  }

  WEFT_TAGGED void raise_to(const ScratchSizes& other) {
    for (std::size_t i = 0; i < most; ++i) bytes_[i] = std::max(bytes_[i], other.bytes_[i]);
  }

  [[nodiscard]] WEFT_TAGGED std::size_t total() const {
    std::size_t sum = 0;
    for (const std::size_t bytes : bytes_) sum += bytes;
    return sum;
  }

  std::size_t operator[](std::size_t rank) const { return bytes_[rank]; }

 private:
  std::array<std::size_t, most> bytes_{};
};

class ScratchBlocks {
 public:
  using Release = void (*)(BufferHeader*) noexcept;

  /// Lends the smallest free block that is large enough, or else a new one. Gives null if all the
  /// slots are lent, or if a new block is needed while allocation is banned.
  WEFT_TAGGED WEFT_HOST_INLINE HostBlock* take(std::size_t bytes) {
    Slot* best = nullptr;
    for (Slot& slot : slots_) {
      if (!slot.is_lent && slot.bytes >= bytes && (best == nullptr || slot.bytes < best->bytes))
        best = &slot;
    }
    if (best == nullptr && (best = slot_for_new(bytes)) == nullptr) return nullptr;
    best->is_lent = true;
    best->asked = std::max(best->asked, bytes);
    was_used_ = true;
    ++holds_;
    return best->block;
  }

  WEFT_TAGGED WEFT_HOST_INLINE void give_back(const BufferHeader* header) {
    for (Slot& slot : slots_) slot.is_lent = slot.is_lent && slot.block != header;
    if (holder_ && header == &*holder_) holder_.reset();
    --holds_;
  }

  /// While a block is lent or a hold lasts, all the blocks stay, whatever the cache's limit.
  [[nodiscard]] bool is_held() const { return holds_ > 0; }
  void hold() { ++holds_; }
  void drop_hold() { --holds_; }

  /// A hold as a buffer with no memory, which ends with `give_back`.
  WEFT_TAGGED Buffer hold_until(Release release) {
    if (holder_) {
      holder_->owners.fetch_add(1, std::memory_order_relaxed);
    } else {
      holder_.emplace(nullptr, release, false);
      ++holds_;
    }
    return Buffer(&*holder_);
  }

  [[nodiscard]] WEFT_TAGGED WEFT_HOST_INLINE ScratchSizes sizes(bool counts_lent) const {
    ScratchSizes found;
    for (const Slot& slot : slots_) found.add(counts_lent || !slot.is_lent ? slot.bytes : 0);
    return found;
  }

  /// Resets the record that `used` reports.
  WEFT_TAGGED WEFT_HOST_INLINE void reset_use() {
    if (!std::exchange(was_used_, false)) return;
    for (Slot& slot : slots_) slot.asked = 0;
  }

  [[nodiscard]] bool was_used() const { return was_used_; }

  /// The smallest sizes that would have served every request since `reset_use`.
  [[nodiscard]] WEFT_TAGGED ScratchSizes used() const {
    ScratchSizes found;
    for (const Slot& slot : slots_) found.add(slot.asked);
    return found;
  }

  /// Makes the free blocks cover some sizes, or returns false if there is no memory.
  WEFT_COLD bool grow(const ScratchSizes& wanted) {
    for (std::size_t rank = 0; rank < ScratchSizes::most; ++rank) {
      if (sizes(false)[rank] >= wanted[rank]) continue;
      Slot* const slot = largest_free_below(wanted[rank]);
      HostBlock* const block = slot != nullptr ? HostBlock::make(SizeClass(wanted[rank])) : nullptr;
      if (block == nullptr) return false;
      fill(*slot, block);
    }
    return true;
  }

  /// Whether the cache has been emptied since the first of the blocks was made.
  [[nodiscard]] WEFT_TAGGED WEFT_HOST_INLINE bool is_stale() const {
    return epoch_ != cache_epoch.load(std::memory_order_relaxed);
  }

  /// Frees all the blocks, none of which may be lent.
  WEFT_COLD void clear() {
    for (Slot& slot : slots_) fill(slot, nullptr);
    epoch_ = cache_epoch;
  }

 private:
  struct Slot {
    HostBlock* block = nullptr;
    std::size_t bytes = 0;
    std::size_t asked = 0;
    bool is_lent = false;
  };

  WEFT_COLD Slot* slot_for_new(std::size_t bytes) {
    if (AllocationBan::current().is_on()) return nullptr;
    Slot* const slot = largest_free_below(bytes);
    if (slot != nullptr) fill(*slot, new_block(bytes));
    return slot;
  }

  WEFT_TAGGED Slot* largest_free_below(std::size_t bytes) {
    Slot* best = nullptr;
    for (Slot& slot : slots_) {
      if (!slot.is_lent && slot.bytes < bytes && (best == nullptr || slot.bytes > best->bytes))
        best = &slot;
    }
    return best;
  }

  WEFT_TAGGED void fill(Slot& slot, HostBlock* block) {
    if (sizes(true)[0] == 0) epoch_ = cache_epoch;
    if (slot.block != nullptr) slot.block->destroy();
    claimed_bytes -= slot.bytes;
    slot.block = block;
    slot.bytes = block != nullptr ? block->size.bytes : 0;
    if (block != nullptr) SharedBlocks::instance().claim(slot.bytes);
  }

  std::array<Slot, ScratchSizes::most> slots_{};
  std::optional<BufferHeader> holder_;
  int holds_ = 0;
  unsigned epoch_ = 0;
  bool was_used_ = false;
};

}  // namespace weft::detail
