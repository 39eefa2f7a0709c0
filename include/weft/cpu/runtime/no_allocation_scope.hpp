#pragma once

#include <cstddef>
#include <utility>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/recording.hpp"
#include "weft/core/error.hpp"

namespace weft {

/// While a `NoAllocationScope` exists, an op of the thread that made it throws `AllocationError`
/// instead of asking the system for memory. Memory that earlier ops have freed can still be used.
class NoAllocationScope {
 public:
  /// Bans allocation on the calling thread until the scope ends. Scopes may nest.
  NoAllocationScope() {
    const detail::Eagerly finishes_pending_work_first;
    outer_ = std::exchange(detail::AllocationBan::current().refuse, &refuse);
  }
  NoAllocationScope(const NoAllocationScope&) = delete;
  NoAllocationScope& operator=(const NoAllocationScope&) = delete;
  ~NoAllocationScope() { detail::AllocationBan::current().refuse = outer_; }

  /// Whether the calling thread is inside a `NoAllocationScope`.
  [[nodiscard]] static bool is_active() { return detail::AllocationBan::current().is_on(); }

 private:
  static void refuse(const char* op, std::size_t bytes) {
    detail::fail<AllocationError>(
        "{}: it would ask the system for {} bytes inside a NoAllocationScope", op, bytes);
  }

  void (*outer_)(const char*, std::size_t);
};

}  // namespace weft
