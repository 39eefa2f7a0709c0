#pragma once

// Moving runs of bytes.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/simd/simd.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Bytes from one row, and from one column, to the next.
struct Steps {
  std::int64_t row;
  std::int64_t col;
};

/// The most bytes that a kernel reads or writes of one operand at once.
inline constexpr std::int64_t widest_pack_bytes = most_lanes * size_of<DoubleWord>;

/// The number of lanes with which the narrowest of these element sizes fills a register.
template <std::size_t... Sizes>
inline constexpr int lanes_for = register_bytes / static_cast<int>(std::min({Sizes...}));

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

/// Writes `count` bytes, at least a register of them. `source(offset)` gives the register for each
/// offset. The first and last stores overlap their neighbours, so that all the others are aligned.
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

/// Copies `count` bytes. Unlike `memcpy`, this is inlined, which suits short runs, and uses
/// non-temporal stores if `streams`.
WEFT_HOST_INLINE void copy_run(std::byte* to, const std::byte* from, std::int64_t count,
                               bool streams = false) {
  if (count < register_bytes) return copy_few(to, from, count);
  write_run(to, count, streams,
            [from](std::int64_t at) { return load_register<std::uint8_t>(from + at); });
}

/// Calls `f` with a function that copies a run of `bytes` to its first argument from its second. A
/// short run is two moves that may overlap, whose size is chosen here and not for each run.
template <class F>
WEFT_HOST_INLINE auto with_run_copy(std::int64_t bytes, bool streams, F f) {
  if (bytes == 0 || bytes >= 2 * size_of<DoubleWord>)
    return f([=](std::byte* to, const std::byte* from) { copy_run(to, from, bytes, streams); });
  const auto piece = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return with_word(piece, [&]<class Word>(Word) {
    return f([last = bytes - piece](std::byte* to, const std::byte* from) {
      store_as(to, load_as<Word>(from));
      store_as(to + last, load_as<Word>(from + last));
    });
  });
}

}  // namespace weft::detail::inline WEFT_ISA
