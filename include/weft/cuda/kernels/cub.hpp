#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// Calls one of CUB's algorithms twice: to learn how much scratch it needs, and to run it.
template <class Algorithm>
void run_cub(const Queue& queue, const char* action, Algorithm algorithm) {
  std::size_t bytes = 0;
  require_success(algorithm(nullptr, bytes), action);
  const Temporary<std::byte> scratch(queue, static_cast<std::int64_t>(bytes));
  require_success(algorithm(scratch.data(), bytes), action);
}

}  // namespace weft::detail::gpu
