#pragma once

// The innermost loop of a matrix product, whose sums stay in registers. The loop computes in `C`,
// and reads the right factor as `S`, which may be narrower.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/kernels/products/matrix.hpp"
#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Six rows of sums and one of factors leave a register or two to spare.
inline constexpr std::int64_t strip_rows = 6;
template <class C>
inline constexpr int panel_cols = register_lanes<C>*(register_count / 8);

template <class C, int N, class S>
WEFT_HOST_INLINE Pack<C, N> load_widened(const S* from) {
  return convert<C>(Pack<S, N>::load(from));
}

/// A `diagonal` that leaves out nothing.
inline constexpr std::int64_t no_diagonal = Limits<std::int64_t>::min() / 2;

/// Where the rows of a panel start: at even steps, or at offsets from a list.
struct EvenRows {
  WEFT_HOST_INLINE std::int64_t operator[](std::int64_t row) const { return row * pitch; }

  std::int64_t pitch;
};

struct ListedRows {
  WEFT_HOST_INLINE std::int64_t operator[](std::int64_t row) const { return offsets[row]; }

  const std::int64_t* offsets;
};

/// The product of a `left` with dense rows and a right factor that lies in panels of columns. Each
/// row of a panel is read in whole packs, even past its end.
template <class C, class S, class RowStarts = EvenRows>
struct PanelProduct {
  static constexpr int least_cols = lanes_for<sizeof(S)>;
  /// Narrow factors are read a whole cache line at a time.
  static constexpr int most_cols = std::max<int>(
      panel_cols<C>, std::is_same_v<C, S>
                         ? 0
                         : std::min<int>(platform::cache_line / sizeof(S), 8 * register_lanes<C>));

  /// The columns of the right factor that are read for a result with `cols`.
  static std::int64_t columns_read(std::int64_t cols) {
    const auto rest = static_cast<std::uint64_t>(cols % most_cols);
    const auto packs =
        static_cast<std::int64_t>(std::bit_ceil(std::max<std::uint64_t>(rest, least_cols)));
    return rest == 0 ? cols : cols - cols % most_cols + packs;
  }

  WEFT_HOST_INLINE void run() const {
    std::int64_t row = 0;
    if constexpr (std::is_same_v<C, S>) {
      for (; row + strip_rows <= out.rows; row += strip_rows) strip<strip_rows>(row);
      if (row + 4 <= out.rows) strip<4>(std::exchange(row, row + 4));
      if (row + 2 <= out.rows) strip<2>(std::exchange(row, row + 2));
    }
    for (; row < out.rows; ++row) strip<1>(row);
  }

  StridedMatrix<C> out;
  StridedMatrix<const C> left;
  const S* right;
  RowStarts right_rows;
  /// How far a panel lies from the first, for each column before it.
  std::int64_t panel_stride;
  /// Whether the product is added to `out`.
  bool adds;
  /// Row `r` is needed only from column `r + diagonal` on.
  std::int64_t diagonal;

 private:
  template <int Rows>
  WEFT_NOINLINE void strip(std::int64_t row) const {
    std::int64_t col = std::max<std::int64_t>(row + diagonal, 0) / most_cols * most_cols;
    for (; col < out.cols; col += most_cols) tile<Rows, most_cols>(row, col);
  }

  template <int Rows, int Cols>
  WEFT_HOST_INLINE void tile(std::int64_t row, std::int64_t col) const {
    if constexpr (Cols > least_cols) {
      if (out.cols - col <= Cols / 2) return tile<Rows, Cols / 2>(row, col);
    }
    using Sums = Pack<C, Cols>;
    std::array<Sums, Rows> sums;
    C* const to = out.data + row * out.row_stride + col;
    const std::int64_t pitch = out.row_stride;
    WEFT_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) sums[i] = C{};
    const C* scales = left.data + row * left.row_stride;
    const S* terms = right + col * panel_stride;
    const std::int64_t left_pitch = left.row_stride;
    const RowStarts starts = right_rows;
    for (std::int64_t k = 0, depth = left.cols; k < depth; ++k) {
      const Sums factors = load_widened<C, Cols>(terms + starts[k]);
      WEFT_UNROLL
      for (unsigned i = 0; i < Rows; ++i) {
        sums[i] = plus_product(sums[i], Sums(scales[std::int64_t{i} * left_pitch + k]), factors);
      }
    }
    if (const std::int64_t cols = out.cols - col; cols < Cols) {
      std::array<C, std::size_t{Rows} * Cols> spilled;
      WEFT_UNROLL
      for (std::size_t i = 0; i < Rows; ++i) sums[i].store(&spilled[i * Cols]);
      return store_narrow(to, {spilled.data(), Rows, cols, Cols, 1});
    }
    const bool is_added = adds;
    WEFT_UNROLL
    for (unsigned i = 0; i < Rows; ++i) {
      C* const place = to + std::int64_t{i} * pitch;
      (is_added ? sums[i] + Sums::load(place) : sums[i]).store(place);
    }
  }

  WEFT_HOST_INLINE void store_narrow(C* to, StridedMatrix<const C> sums) const {
    const std::int64_t pitch = out.row_stride;
    for (std::int64_t row = 0; row < sums.rows; ++row) {
      const C* const from = sums.at(row, 0);
      if (adds) {
        for (std::int64_t col = 0; col < sums.cols; ++col) to[row * pitch + col] += from[col];
      } else {
        copy_run(reinterpret_cast<std::byte*>(to + row * pitch),
                 reinterpret_cast<const std::byte*>(from), sums.cols * size_of<C>);
      }
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
