#pragma once

// Where the inputs come from. inputs.py makes the same ones.

#include <cstdint>

namespace bench {

/// Each input draws on its own sequence of random numbers.
enum class Stream { x, y, row, col, x4, s4, k, l, m, m2, idx, pick, img };

/// 24 random bits, for an index that is a `uint64_t`, or stands for one inside `fuse`.
template <class Index>
auto random_bits(Stream stream, Index index) {
  const auto first =
      (index + ((static_cast<std::uint64_t>(stream) << 40U) + 1)) * 0x9E3779B97F4A7C15U;
  const auto second = (first ^ (first >> 32U)) * 0xD6E8FEB86659FD93U;
  return (second ^ (second >> 32U)) * 0xD6E8FEB86659FD93U >> 40U;
}

}  // namespace bench
