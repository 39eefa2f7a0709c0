#pragma once

// What a `NoAllocationScope` and the allocators know of each other.

#include <cstddef>

#include "weft/core/config.hpp"

namespace weft::detail {

struct AllocationBan {
  /// The calling thread's.
#if defined(WEFT_COMPILED)
  WEFT_VISIBLE
#endif
  WEFT_HOST_INLINE static AllocationBan& current() {
    static constinit thread_local AllocationBan ban;
    return ban;
  }

  [[nodiscard]] WEFT_HOST_INLINE bool is_on() const {
    return refuse != nullptr;
  }

  /// It is null without a ban. The scope's file gives it, and so decides whether errors throw.
  void (*refuse)(const char* op, std::size_t bytes) = nullptr;
  /// The op that began last.
  const char* op = "weft";
};

WEFT_HOST_INLINE void note_op(const char* op) {
  AllocationBan::current().op = op;
}

/// All that asks the system for memory calls this first.
WEFT_HOST_INLINE void require_may_allocate(std::size_t bytes) {
  if (const AllocationBan& ban = AllocationBan::current(); ban.is_on()) ban.refuse(ban.op, bytes);
}

}  // namespace weft::detail
