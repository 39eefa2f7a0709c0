#pragma once

// The plans that the cache keeps, such as those of Fourier transforms. A plan is plain memory, so
// freeing one runs no code of the shared library that made it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cpu/runtime/entries.hpp"
#include "weft/cpu/runtime/host_block.hpp"

namespace weft::detail {

/// The blocks of one plan, owned jointly by the cache and the ops that are using the plan.
struct CachedPlan : BufferHeader {
  WEFT_TAGGED explicit CachedPlan(const PlanKey& of)
      : BufferHeader(nullptr, &destroy, false), key(of) {}

  WEFT_TAGGED static void destroy(BufferHeader* header) noexcept {
    auto* const plan = static_cast<CachedPlan*>(header);
    while (plan->tables != nullptr) std::exchange(plan->tables, plan->tables->next)->destroy();
    delete plan;
  }

  WEFT_TAGGED void* add_table(HostBlock* block) {
    block->next = std::exchange(tables, block);
    footprint += sizeof(HostBlock) + block->size.bytes;
    return block->data;
  }

  WEFT_TAGGED Buffer share() {
    release = &destroy;
    owners.fetch_add(1, std::memory_order_relaxed);
    return Buffer(this);
  }

  PlanKey key;
  HostBlock* tables = nullptr;
  std::size_t footprint = sizeof(CachedPlan);
  std::uint64_t used_at = 0;
  CachedPlan* newer = nullptr;
  CachedPlan* older = nullptr;
  CachedPlan* next_in_bucket = nullptr;
};

/// An LRU list of plans, with a hash table to find them by key.
class PlanList {
 public:
  /// The plan for a key, which then becomes the newest, or null.
  WEFT_TAGGED CachedPlan* find(const PlanKey& key) {
    CachedPlan* const plan = link_to(key);
    if (plan == nullptr) return nullptr;
    unlink(*plan);
    link_as_newest(*plan);
    return plan;
  }

  /// Adds a plan, whose key must not be in the list yet.
  WEFT_TAGGED void add(CachedPlan& plan) {
    plan.owners.fetch_add(1, std::memory_order_relaxed);
    link_to(plan.key) = &plan;
    link_as_newest(plan);
  }

  [[nodiscard]] const CachedPlan* oldest() const { return oldest_; }

  WEFT_TAGGED void drop_oldest() {
    CachedPlan& plan = *oldest_;
    unlink(plan);
    link_to(plan.key) = plan.next_in_bucket;
    if (plan.owners.fetch_sub(1, std::memory_order_acq_rel) == 1) CachedPlan::destroy(&plan);
  }

 private:
  /// The count is prime, so that lengths which are all multiples of a power of two still spread
  /// out.
  static constexpr std::size_t bucket_count = 1021;

  /// The link that points to a key's plan, or the null one at the end of its bucket.
  WEFT_TAGGED CachedPlan*& link_to(const PlanKey& key) {
    CachedPlan** link = &buckets_[static_cast<std::size_t>(key.length) % bucket_count];
    while (*link != nullptr && (*link)->key != key) link = &(*link)->next_in_bucket;
    return *link;
  }

  WEFT_TAGGED void unlink(const CachedPlan& plan) {
    (plan.newer != nullptr ? plan.newer->older : newest_) = plan.older;
    (plan.older != nullptr ? plan.older->newer : oldest_) = plan.newer;
  }

  WEFT_TAGGED void link_as_newest(CachedPlan& plan) {
    plan.newer = nullptr;
    plan.older = newest_;
    (newest_ != nullptr ? newest_->newer : oldest_) = &plan;
    newest_ = &plan;
  }

  std::array<CachedPlan*, bucket_count> buckets_{};
  CachedPlan* newest_ = nullptr;
  CachedPlan* oldest_ = nullptr;
};

}  // namespace weft::detail
