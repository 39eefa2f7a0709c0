#pragma once

// What the calls of CUB's device-wide algorithms share.

#include <cstddef>
#include <cstdint>

#include <cub/version.cuh>

#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

/// A count for CUB's selections and scans, which before version 2.8 narrow it to an `int`.
inline auto cub_count(const char* action, std::int64_t count) {
#if CUB_VERSION < 200800
  if (count > Limits<int>::max()) {
    fail<DeviceError>("cuda: {} {} elements needs CUDA 12.9 or later", action, count);
  }
  return static_cast<int>(count);
#else
  static_cast<void>(action);
  return count;
#endif
}

/// Calls one of CUB's algorithms twice: to learn how much scratch it needs, and to run it.
template <class Algorithm>
void run_cub(const Queue& queue, const char* action, Algorithm algorithm) {
  std::size_t bytes = 0;
  require_success(algorithm(nullptr, bytes), action);
  const Temporary<std::byte> scratch(queue, static_cast<std::int64_t>(bytes));
  require_success(algorithm(scratch.data(), bytes), action);
}

}  // namespace weft::detail::gpu
