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

/// The blocks of one plan, which the cache shares with the ops that are using it.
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

/// Plans by key, and in the order of their last use.
class PlanList {
 public:
  /// A plan that is found becomes the newest.
  WEFT_TAGGED CachedPlan* find(const PlanKey& key) {
    CachedPlan* const plan = link_to(key);
    if (plan == nullptr) return nullptr;
    leave_order(*plan);
    become_newest(*plan);
    return plan;
  }

  /// No plan has its key yet.
  WEFT_TAGGED void add(CachedPlan& plan) {
    plan.owners.fetch_add(1, std::memory_order_relaxed);
    link_to(plan.key) = &plan;
    become_newest(plan);
  }

  [[nodiscard]] const CachedPlan* oldest() const { return oldest_; }

  WEFT_TAGGED void drop_oldest() {
    CachedPlan& plan = *oldest_;
    leave_order(plan);
    link_to(plan.key) = plan.next_in_bucket;
    if (plan.owners.fetch_sub(1, std::memory_order_acq_rel) == 1) CachedPlan::destroy(&plan);
  }

 private:
  /// A prime, so that lengths which are all multiples of a power of two still spread out.
  static constexpr std::size_t bucket_count = 1021;

  /// The link that points to a key's plan, or the null one at the end of its bucket.
  WEFT_TAGGED CachedPlan*& link_to(const PlanKey& key) {
    CachedPlan** link = &buckets_[static_cast<std::size_t>(key.length) % bucket_count];
    while (*link != nullptr && (*link)->key != key) link = &(*link)->next_in_bucket;
    return *link;
  }

  WEFT_TAGGED void leave_order(const CachedPlan& plan) {
    (plan.newer != nullptr ? plan.newer->older : newest_) = plan.older;
    (plan.older != nullptr ? plan.older->newer : oldest_) = plan.newer;
  }

  WEFT_TAGGED void become_newest(CachedPlan& plan) {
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
