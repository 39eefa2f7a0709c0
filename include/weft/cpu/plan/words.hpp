#pragma once

// Single elements in untyped memory.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/core/config.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
WEFT_HOST_INLINE T load_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
WEFT_HOST_INLINE void store_as(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
inline constexpr std::int64_t size_of = sizeof(T);

/// Calls `f` with a value of the unsigned type of `size` bytes.
template <class F>
WEFT_HOST_INLINE auto with_word(std::int64_t size, F f) {
  if (size == size_of<std::uint8_t>) return f(std::uint8_t{});
  if (size == size_of<std::uint16_t>) return f(std::uint16_t{});
  if (size == size_of<std::uint32_t>) return f(std::uint32_t{});
  return f(std::uint64_t{});
}

}  // namespace weft::detail::inline WEFT_ISA
