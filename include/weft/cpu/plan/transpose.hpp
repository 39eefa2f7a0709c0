#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "weft/cpu/plan/bytes.hpp"
#include "weft/cpu/runtime/platform.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Transposes a tile that is one register wide and one strip (`strip_bytes`) high. Each strip of
/// the registers is transposed as a square of its own, by rounds of interleaving.
template <class Word>
WEFT_HOST_INLINE void transpose_tile(std::byte* to, std::int64_t to_row, const std::byte* from,
                                     std::int64_t from_col, bool streams) {
  constexpr std::size_t side = strip_bytes / sizeof(Word);
  std::array<Bytes, side> lines;
  WEFT_UNROLL
  for (Bytes& line : lines) {
    line = load_strips(from, std::int64_t{side} * from_col);
    from += from_col;
  }
  if constexpr (side > 1) {
    WEFT_UNROLL
    for (std::size_t round = 1; round < side; round *= 2) {
      const std::array<Bytes, side> before = lines;
      WEFT_UNROLL
      for (std::size_t i = 0; i < side / 2; ++i) {
        lines[2 * i] = zip<sizeof(Word), Part::low>(before[i], before[i + side / 2]);
        lines[2 * i + 1] = zip<sizeof(Word), Part::high>(before[i], before[i + side / 2]);
      }
    }
  }
  WEFT_UNROLL
  for (const Bytes& line : lines) {
    if (streams) {
      stream_register(to, line);
    } else {
      store_register(to, line);
    }
    to += to_row;
  }
}

constexpr bool fits_transpose(std::int64_t size, std::int64_t rows, std::int64_t cols) {
  return rows * size >= strip_bytes && cols * size >= register_bytes;
}

/// Copies a block whose source is dense down its columns to one that is dense along its rows. The
/// last tile in each direction overlaps the one before.
template <class Word>
WEFT_NOINLINE void transpose(std::byte* to, std::int64_t to_row, const std::byte* from,
                             std::int64_t from_col, std::int64_t rows, std::int64_t cols,
                             bool streams) {
  constexpr std::int64_t size = size_of<Word>;
  constexpr std::int64_t tile_rows = strip_bytes / size;
  constexpr std::int64_t tile_cols = register_lanes<Word>;
  streams = streams && (misalignment(to) | to_row | cols * size) % register_bytes == 0;
  // Source rows a power of two apart evict each other. Where a register writes a whole cache line,
  // each source line is used up at once; otherwise the written lines are finished first.
  constexpr std::int64_t band = register_bytes == platform::cache_line ? tile_cols : tile_rows;
  for (std::int64_t first_row = 0; first_row < rows; first_row += band) {
    const std::int64_t end_row = std::min(first_row + band, rows);
    for (std::int64_t next_col = 0; next_col < cols; next_col += tile_cols) {
      const std::int64_t col = std::min(next_col, cols - tile_cols);
      for (std::int64_t next_row = first_row; next_row < end_row; next_row += tile_rows) {
        const std::int64_t row = std::min(next_row, rows - tile_rows);
        transpose_tile<Word>(to + (row * to_row + col * size), to_row,
                             from + (col * from_col + row * size), from_col, streams);
      }
    }
  }
}

}  // namespace weft::detail::inline WEFT_ISA
