#pragma once

// Moving runs of bytes.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/cpu/simd/simd.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Bytes from one row, and from one column, to the next.
struct Steps {
  std::int64_t row;
  std::int64_t col;
};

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

inline std::int64_t misalignment(const void* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % register_bytes);
}

/// Copies fewer than `2 * Piece` bytes, as two moves that overlap.
template <std::size_t Piece = register_bytes / 2>
WEFT_HOST_INLINE void copy_few(std::byte* to, const std::byte* from, std::int64_t count) {
  if constexpr (Piece > 0) {
    const std::int64_t second = count - std::int64_t{Piece};
    if (second < 0) return copy_few<Piece / 2>(to, from, count);
    std::memcpy(to, from, Piece);
    std::memcpy(to + second, from + second, Piece);
  }
}

/// Writes at least a register of bytes, taking the register for each offset from `source`.
template <class Source>
WEFT_HOST_INLINE void write_run(std::byte* to, std::int64_t count, bool streams, Source source) {
  std::int64_t at = 0;
  if (const std::int64_t skew = misalignment(to); skew != 0) {
    store_register(to, source(0));
    at = register_bytes - skew;
  }
  const std::int64_t last = count - register_bytes;
  for (; at <= last; at += register_bytes) {
    if (streams) {
      stream_register(to + at, source(at));
    } else {
      store_register(to + at, source(at));
    }
  }
  if (at < count) store_register(to + last, source(last));
}

/// Unlike `memcpy` it is inlined for short runs, and streams a run that is part of a large result.
WEFT_HOST_INLINE void copy_run(std::byte* to, const std::byte* from, std::int64_t count,
                               bool streams = false) {
  if (count < register_bytes) return copy_few(to, from, count);
  write_run(to, count, streams,
            [from](std::int64_t at) { return load_register<std::uint8_t>(from + at); });
}

}  // namespace weft::detail::inline WEFT_ISA
