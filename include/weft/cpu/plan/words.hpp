#pragma once

// Single elements in untyped memory.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/core/config.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
WEFT_HOST_INLINE T load_as(const std::byte* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class T>
WEFT_HOST_INLINE void store_as(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Stores a complex number by its parts. Copied whole, parts that were just computed would go
/// through the stack, where a wide load stalls on two narrow stores.
template <class T>
WEFT_HOST_INLINE void store_as(std::byte* to, std::complex<T> value) {
  store_as(to, value.real());
  store_as(to + sizeof(T), value.imag());
}

template <class T>
inline constexpr std::int64_t size_of = sizeof(T);

/// The bits of the widest element, a `std::complex<double>`.
struct DoubleWord {
  std::uint64_t low;
  std::uint64_t high;
};

/// Calls `f` with a value of the unsigned type of `size` bytes, or else with a `DoubleWord`.
template <class F>
WEFT_HOST_INLINE auto with_word(std::int64_t size, F f) {
  if (size == size_of<std::uint8_t>) return f(std::uint8_t{});
  if (size == size_of<std::uint16_t>) return f(std::uint16_t{});
  if (size == size_of<std::uint32_t>) return f(std::uint32_t{});
  if (size == size_of<std::uint64_t>) return f(std::uint64_t{});
  return f(DoubleWord{});
}

}  // namespace weft::detail::inline WEFT_ISA
