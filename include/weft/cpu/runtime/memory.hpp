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

/// The most bytes that weft keeps for reuse: freed tensors, scratch memory and plans.
[[nodiscard]] WEFT_TAGGED inline std::size_t cache_limit() {
  return detail::runtime().cache_limit();
}

/// Sets the most bytes that weft keeps for reuse. 0 turns the cache off.
WEFT_TAGGED inline void set_cache_limit(std::size_t bytes) {
  detail::runtime().set_cache_limit(bytes);
}

/// The bytes that weft now keeps for reuse, which count towards `cache_limit()`.
[[nodiscard]] WEFT_TAGGED inline std::size_t cached_bytes() {
  return detail::runtime().cached_bytes();
}

/// Frees all the memory that weft keeps for reuse. Another thread of the program frees its own few
/// blocks in its next op, or when it ends.
WEFT_TAGGED inline void empty_cache() {
  detail::runtime().empty_cache();
}

}  // namespace weft
