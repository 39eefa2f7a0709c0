#pragma once

#include <cstddef>
#include <utility>

#include "weft/backend/allocation_ban.hpp"
#include "weft/core/error.hpp"

namespace weft {

/// While one exists, an op of the thread that made it throws `AllocationError` instead of asking
/// the system for memory. What earlier ops have freed can still be used.
class NoAllocationScope {
 public:
  NoAllocationScope() : outer_(std::exchange(detail::AllocationBan::current().refuse, &refuse)) {}
  NoAllocationScope(const NoAllocationScope&) = delete;
  NoAllocationScope& operator=(const NoAllocationScope&) = delete;
  ~NoAllocationScope() { detail::AllocationBan::current().refuse = outer_; }

  /// Whether the calling thread is inside one.
  [[nodiscard]] static bool is_active() { return detail::AllocationBan::current().is_on(); }

 private:
  static void refuse(const char* op, std::size_t bytes) {
    detail::fail<AllocationError>(
        "{}: it would ask the system for {} bytes inside a NoAllocationScope", op, bytes);
  }

  void (*outer_)(const char*, std::size_t);
};

}  // namespace weft
