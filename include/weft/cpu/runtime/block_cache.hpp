#pragma once

// Freed blocks are kept for reuse: a large fresh one costs more in page faults than most ops do.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>

#include "weft/cpu/runtime/host_block.hpp"
#include "weft/cpu/runtime/plan_list.hpp"

namespace weft::detail {

/// The most bytes that the cache may keep. The constructor of `SharedBlocks` sets the default.
inline std::atomic<std::size_t> cache_byte_limit{0};

/// The part of `cache_byte_limit` that threads have claimed for blocks of their own.
inline std::atomic<std::size_t> claimed_bytes{0};

/// A counter whose rise tells every thread to free its own blocks, which no other thread may touch.
inline std::atomic<unsigned> cache_epoch{0};

WEFT_HOST_INLINE bool are_claims_over_limit(std::size_t more = 0) {
  return claimed_bytes.load(std::memory_order_relaxed) + more >
         cache_byte_limit.load(std::memory_order_relaxed);
}

/// The blocks and plans that all threads share. Over the limit, the longest unused go first.
class SharedBlocks {
 public:
  /// The one cache, which is never destroyed, since tensors with static storage may outlive
  /// anything else.
  WEFT_HOST_INLINE static SharedBlocks& instance() {
    static auto* const blocks = new SharedBlocks;
    return *blocks;
  }

  HostBlock* take(SizeClass size) {
    const std::lock_guard lock(mutex_);
    HostBlock* block = lists_[size.index];
    if (block != nullptr) unlink(lists_[size.index]);
    return block;
  }

  WEFT_TAGGED void keep(HostBlock* block) {
    if (block->size.bytes >= capacity()) return block->destroy();
    const std::lock_guard lock(mutex_);
    block->freed_at = ++clock_;
    block->next = std::exchange(lists_[block->size.index], block);
    bytes_ += block->size.bytes;
    if (bytes_ > capacity()) evict_down_to(capacity());
  }

  /// Takes the smallest block of a class above `size`, or gives null.
  WEFT_COLD HostBlock* take_larger(SizeClass size) {
    const std::lock_guard lock(mutex_);
    for (std::size_t index = size.index + 1; index < size_classes; ++index) {
      if (lists_[index] != nullptr) return unlink(lists_[index]);
    }
    return nullptr;
  }

  /// Adds blocks of a class until there are `count`, or until memory runs out.
  WEFT_TAGGED void stock(SizeClass size, std::size_t count) {
    {
      const std::lock_guard lock(mutex_);
      for (HostBlock* block = lists_[size.index]; block != nullptr && count > 0; --count)
        block = block->next;
    }
    for (HostBlock* block = nullptr; count > 0 && (block = HostBlock::make(size)) != nullptr;
         --count)
      keep(block);
  }

  /// Counts memory that a thread keeps for itself, and evicts shared blocks to stay within the
  /// limit.
  WEFT_COLD void claim(std::size_t bytes) {
    claimed_bytes += bytes;
    // A claim that passes the limit lasts only until its op ends.
    if (!are_claims_over_limit()) trim(capacity());
  }

  /// Shared ownership of the plan for a key, or an empty buffer if none is cached.
  WEFT_TAGGED Buffer find_plan(const PlanKey& key) {
    const std::lock_guard lock(mutex_);
    CachedPlan* const plan = plans_.find(key);
    if (plan == nullptr) return {};
    plan->used_at = ++clock_;
    return plan->share();
  }

  WEFT_TAGGED void keep_plan(CachedPlan& plan) {
    const std::lock_guard lock(mutex_);
    if (plan.footprint >= capacity() || plans_.find(plan.key) != nullptr) return;
    plans_.add(plan);
    plan.used_at = ++clock_;
    bytes_ += plan.footprint;
    evict_down_to(capacity());
  }

  /// The bytes that the shared blocks and plans may take: the limit, less the threads' claims.
  WEFT_HOST_INLINE static std::size_t capacity() {
    const std::size_t limit = cache_byte_limit.load(std::memory_order_relaxed);
    return limit - std::min(limit, claimed_bytes.load(std::memory_order_relaxed));
  }

  void trim(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    evict_down_to(bytes);
  }

  [[nodiscard]] std::size_t bytes() {
    const std::lock_guard lock(mutex_);
    return bytes_ + claimed_bytes;
  }

  void set_limit(std::size_t bytes) {
    is_limit_user_set_ = true;
    apply_limit(bytes);
  }

  /// Lowers the default limit if need be, since a program may lower its own `ulimit` at any time.
  WEFT_COLD void review_limit() {
    if (is_limit_user_set_) return;
    const std::size_t allowed = share_of(platform::mappable_memory());
    if (allowed < cache_byte_limit) apply_limit(allowed);
  }

 private:
  WEFT_TAGGED static std::size_t share_of(double memory) {
    return static_cast<std::size_t>(
        std::min({memory / tuning::cache_share_of_memory, double{tuning::cache_ceiling},
                  static_cast<double>(Limits<std::ptrdiff_t>::max())}));
  }

  WEFT_TAGGED void apply_limit(std::size_t bytes) {
    cache_byte_limit = caches_blocks ? bytes : 0;
    ++cache_epoch;
    trim(capacity());
  }

  WEFT_COLD SharedBlocks() {
    apply_limit(share_of(platform::usable_memory()));
    const auto unlock = [] { instance().mutex_.unlock(); };
    platform::on_fork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  HostBlock* unlink(HostBlock*& link) {
    bytes_ -= link->size.bytes;
    return std::exchange(link, link->next);
  }

  /// Evicts the least recently used until at most `bytes` are left. Each round takes either the
  /// size class whose latest block was freed longest ago, or a plan that is older by
  /// `tuning::plan_grace`.
  WEFT_COLD void evict_down_to(std::size_t bytes) {
    while (bytes_ > bytes) {
      HostBlock** stalest = lists_.data();
      for (HostBlock*& list : lists_) {
        if (*stalest == nullptr || (list != nullptr && list->freed_at < (*stalest)->freed_at)) {
          stalest = &list;
        }
      }
      const CachedPlan* const plan = plans_.oldest();
      if (plan != nullptr &&
          (*stalest == nullptr || plan->used_at + tuning::plan_grace < (*stalest)->freed_at)) {
        bytes_ -= plan->footprint;
        plans_.drop_oldest();
        continue;
      }
      while (bytes_ > bytes && *stalest != nullptr) unlink(*stalest)->destroy();
    }
  }

  std::mutex mutex_;
  std::array<HostBlock*, size_classes> lists_{};
  PlanList plans_;
  std::size_t bytes_ = 0;
  std::uint64_t clock_ = 0;
  std::atomic<bool> is_limit_user_set_{false};
};

WEFT_NOINLINE inline HostBlock* new_block(std::size_t bytes) {
  require_may_allocate(bytes);
  const SizeClass size(bytes);
  SharedBlocks& shared = SharedBlocks::instance();
  if (size.bytes >= platform::huge_page) shared.review_limit();
  if (HostBlock* block = HostBlock::make(size)) return block;
  shared.trim(0);
  return HostBlock::make_or_throw(size);
}

WEFT_NOINLINE inline HostBlock* take_shared_or_new_block(std::size_t bytes) {
  HostBlock* const block = SharedBlocks::instance().take(SizeClass(bytes));
  return block != nullptr ? block : new_block(bytes);
}

}  // namespace weft::detail
