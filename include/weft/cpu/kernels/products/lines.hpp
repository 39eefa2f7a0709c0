#pragma once

// A product as dot products, for a few rows against dense columns.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/kernels/products/registers.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The shortest line that can be multiplied.
template <class C, class S>
inline constexpr int line_lanes = std::max(2 * register_lanes<C>, lanes_for<sizeof(S)>);

template <class C, class S, std::size_t Count>
WEFT_HOST_INLINE std::array<C, Count> dot_products(const C* scales,
                                                   const std::array<const S*, Count>& lines,
                                                   std::int64_t length) {
  constexpr int lanes = line_lanes<C, S>;
  using Sums = Pack<C, lanes>;
  const std::int64_t last = length - lanes;
  std::array<Sums, Count> sums;
  WEFT_UNROLL
  for (std::size_t i = 0; i < Count; ++i) sums[i] = C{};
  for (std::int64_t k = 0; k < last; k += lanes) {
    const Sums factors = Sums::load(scales + k);
    WEFT_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      sums[i] = plus_product(sums[i], factors, load_widened<C, lanes>(lines[i] + k));
    }
  }

  // The last pack overlaps the one before, so those of its lanes are cleared.
  using Bits = Unsigned<sizeof(C)>;
  static constexpr auto zeros_then_ones = [] {
    std::array<Bits, std::size_t{2} * lanes> bits{};
    std::fill(bits.begin() + lanes, bits.end(), Limits<Bits>::max());
    return bits;
  }();
  const auto kept = Pack<Bits, lanes>::load(zeros_then_ones.data() + (length - 1) % lanes + 1);
  const Sums ending = reinterpret<C>(reinterpret<Bits>(Sums::load(scales + last)) & kept);
  std::array<C, Count> totals;
  WEFT_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const auto terms = reinterpret<Bits>(load_widened<C, lanes>(lines[i] + last)) & kept;
    totals[i] = fold_lanes(Add{}, plus_product(sums[i], ending, reinterpret<C>(terms)));
  }
  return totals;
}

/// Multiplies by dot products, reading `right` once, in a few streams. The streams lie far apart,
/// so that each goes on where its last column ended.
template <class C, class S>
WEFT_NOINLINE void multiply_lines(StridedMatrix<C> out, StridedMatrix<const C> left,
                                  StridedMatrix<const S> right, bool adds) {
  constexpr unsigned together = 4;
  const std::int64_t spacing = ceil_div(out.cols, together);
  for (std::int64_t first = 0; first < spacing; ++first) {
    const auto col_of = [&](unsigned stream) { return first + std::int64_t{stream} * spacing; };
    std::array<const S*, together> lines;
    WEFT_UNROLL
    for (unsigned i = 0; i < together; ++i)
      lines[i] = right.at(0, std::min(col_of(i), out.cols - 1));
    for (std::int64_t row = 0; row < out.rows; ++row) {
      const auto totals = dot_products(left.at(row, 0), lines, left.cols);
      WEFT_UNROLL
      for (unsigned i = 0; i < together; ++i) {
        if (col_of(i) >= out.cols) continue;
        C& result = *out.at(row, col_of(i));
        result = adds ? result + totals[i] : totals[i];
      }
    }
  }
}

}  // namespace weft::detail::inline WEFT_ISA
