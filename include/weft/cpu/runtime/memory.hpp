#pragma once

#include <cstddef>

#include "weft/cpu/runtime/runtime.hpp"

namespace weft {

namespace detail {

/// Uninitialised host memory, aligned to a cache line.
WEFT_TAGGED inline Buffer allocate_block(std::size_t bytes) {
  return runtime().allocate(bytes);
}

}  // namespace detail

/// The most bytes of freed tensors that weft keeps for reuse.
[[nodiscard]] WEFT_TAGGED inline std::size_t cache_limit() {
  return detail::runtime().cache_limit();
}

/// Sets the most bytes of freed tensors that weft keeps for reuse. 0 turns the cache off.
WEFT_TAGGED inline void set_cache_limit(std::size_t bytes) {
  detail::runtime().set_cache_limit(bytes);
}

/// The bytes that the cache holds now, apart from the few small blocks that each thread keeps.
[[nodiscard]] WEFT_TAGGED inline std::size_t cached_bytes() {
  return detail::runtime().cached_bytes();
}

/// Returns the cached blocks, and the calling thread's small ones, to the system.
WEFT_TAGGED inline void empty_cache() {
  detail::runtime().empty_cache();
}

}  // namespace weft
