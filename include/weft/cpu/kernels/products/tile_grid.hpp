#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/products/registers.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The length of about equal pieces of `whole`, each of up to `most`, in multiples of `unit`.
inline std::int64_t even_piece(std::int64_t whole, std::int64_t most, std::int64_t unit) {
  if (whole <= most) return whole;
  return ceil_div(ceil_div(whole, ceil_div(whole, most)), unit) * unit;
}

/// Results of one size, cut into tiles of whole strips and panels.
struct TileGrid {
  /// Starting from the `largest` tile, it cuts the longer side until the tiles of all the `results`
  /// come out even in groups of `round`. For a triangle it cuts columns while it can.
  WEFT_NOINLINE static TileGrid of(std::int64_t results, BlockSize whole, BlockSize largest,
                                   std::int64_t panel, std::int64_t round,
                                   bool is_triangle = false) {
    if (whole.cols > largest.cols) largest.cols = std::max(largest.cols / panel * panel, panel);
    while (true) {
      const BlockSize tile{even_piece(whole.rows, largest.rows, strip_rows),
                           even_piece(whole.cols, largest.cols, panel)};
      const TileGrid grid{tile, ceil_div(whole.rows, tile.rows), ceil_div(whole.cols, tile.cols)};
      const std::int64_t tasks = results * grid.count();
      if (tasks % round == 0 || tasks >= round * tuning::pieces_per_share) return grid;
      if (tile.cols > panel && (is_triangle || 2 * tile.cols >= tile.rows)) {
        largest.cols = (tile.cols - 1) / panel * panel;
      } else if (tile.rows > 2 * strip_rows) {
        largest.rows = (tile.rows - 1) / strip_rows * strip_rows;
      } else {
        return grid;
      }
    }
  }

  /// The grid with its tiles halved until there are `wanted` of them, or until a half would have a
  /// side shorter than `least` allows.
  [[nodiscard]] WEFT_NOINLINE TileGrid refined(BlockSize whole, std::int64_t wanted,
                                               BlockSize least, std::int64_t panel) const {
    TileGrid grid = *this;
    while (grid.count() < wanted) {
      if (grid.tile.cols >= 2 * std::max(least.cols, panel)) {
        grid.tile.cols = ceil_div(grid.tile.cols, 2 * panel) * panel;
      } else if (grid.tile.rows >= 2 * std::max<std::int64_t>(least.rows, strip_rows)) {
        grid.tile.rows = ceil_div(grid.tile.rows, std::int64_t{2} * strip_rows) * strip_rows;
      } else {
        break;
      }
      grid.down = ceil_div(whole.rows, grid.tile.rows);
      grid.across = ceil_div(whole.cols, grid.tile.cols);
    }
    return grid;
  }

  [[nodiscard]] std::int64_t count() const { return down * across; }

  BlockSize tile;
  std::int64_t down;
  std::int64_t across;
};

/// The work of some products, in bytes moved.
template <class C>
std::int64_t work_of_products(std::int64_t count, BlockSize size, std::int64_t terms) {
  const auto rows = static_cast<double>(size.rows);
  const auto cols = static_cast<double>(size.cols);
  const auto depth = static_cast<double>(terms);
  const double elements =
      rows * cols * (depth / tuning::products_per_element + 1) + depth * (rows + cols);
  return static_cast<std::int64_t>(
      std::min(static_cast<double>(count) * elements * sizeof(C), byte_limit));
}

}  // namespace weft::detail::inline WEFT_ISA
