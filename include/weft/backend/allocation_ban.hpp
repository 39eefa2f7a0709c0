#pragma once

// The per-thread state through which a `NoAllocationScope` stops the allocators.

#include <cstddef>

#include "weft/core/config.hpp"

namespace weft::detail {

struct AllocationBan {
  /// The calling thread's state. Under WEFT_COMPILED it is exported, so that a program and the
  /// library share one variable.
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

  /// Reports a banned allocation, and is null without a ban. The file that made the scope supplies
  /// the function, so that file's flags decide whether it throws or aborts.
  void (*refuse)(const char* op, std::size_t bytes) = nullptr;
  /// The op that began last, for the error message.
  const char* op = "weft";
};

WEFT_HOST_INLINE void note_op(const char* op) {
  AllocationBan::current().op = op;
}

/// Throws inside a `NoAllocationScope`. Whatever asks the system for memory calls this first.
WEFT_HOST_INLINE void require_may_allocate(std::size_t bytes) {
  if (const AllocationBan& ban = AllocationBan::current(); ban.is_on()) ban.refuse(ban.op, bytes);
}

}  // namespace weft::detail
