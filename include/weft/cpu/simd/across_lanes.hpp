#pragma once

// Ops that look at the lanes of a pack together.

#include <array>
#include <bit>
#include <climits>
#include <cstdint>

#include "weft/cpu/simd/pack.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A mask as an integer whose bit `i` is lane `i`.
template <std::size_t Width, int N>
  requires(N <= most_lanes)
WEFT_INLINE std::uint64_t lane_bits(const Mask<Width, N>& mask) {
  if constexpr (Width > 1 && Mask<Width, N>::count > 1) {
    return lane_bits(as_mask<Width / 2>(mask));
  } else {
    std::uint64_t bits = 0;
    WEFT_UNROLL
    for (std::size_t i = 0; i < mask.count; ++i) {
      bits |= mask_bits<Width>(mask.parts[i]) << (i * register_bytes / Width);
    }
    return bits;
  }
}

template <std::size_t Width, int N>
WEFT_INLINE bool any_lane(const Mask<Width, N>& mask) {
  MaskRegister<Width> merged = mask.parts[0];
  WEFT_UNROLL
  for (std::size_t i = 1; i < mask.count; ++i) merged = on_registers(Or{}, merged, mask.parts[i]);
  return mask_bits<Width>(merged) != 0;
}

template <class T, int N>
WEFT_INLINE Pack<T, N> look_up(const T* table, const Pack<std::int64_t, N>& offsets) {
  std::array<std::int64_t, N> at;
  offsets.store(at.data());
  std::array<T, N> found;
  for (std::size_t i = 0; i < found.size(); ++i) std::memcpy(&found[i], table + at[i], sizeof(T));
  return Pack<T, N>::load(found.data());
}

template <class T>
inline constexpr auto lane_numbers = [] {
  std::array<T, most_lanes> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<T>(i);
  return numbers;
}();

/// A mask that is true in lane `first` and all later lanes.
template <std::size_t Width, int N>
WEFT_HOST_INLINE Mask<Width, N> lanes_from(std::int64_t first) {
  using T = Signed<Width>;
  return Pack<T, N>::load(lane_numbers<T>.data()) > static_cast<T>(first - 1);
}

/// Joins the two halves of a pack with `op` until `Lanes` are left.
template <int Lanes, class Op, class T, int N>
WEFT_INLINE Pack<T, Lanes> fold_to(const Op& op, const Pack<T, N>& a) {
  if constexpr (N == Lanes) {
    return a;
  } else {
    Pack<T, N / 2> low;
    Pack<T, N / 2> high;
    WEFT_UNROLL
    for (std::size_t i = 0; i < low.count; ++i) {
      low.parts[i] = a.parts[i];
      high.parts[i] = a.parts[low.count + i];
    }
    return fold_to<Lanes>(op, op(low, high));
  }
}

/// All the lanes joined by `op`, pairwise.
template <int Span = register_bytes, class Op, class T, int N>
WEFT_INLINE T fold_lanes(const Op& op, const Pack<T, N>& a) {
  const auto low = fold_to<register_lanes<T>>(op, a);
  if constexpr (Span == sizeof(T)) {
    const auto lanes = lanes_of(low.parts[0]);
    if constexpr (ComplexElement<T>) {
      return JoinParts::scalar(lanes[0], lanes[1]);
    } else {
      return lanes[0];
    }
  } else {
    auto high = low;
    const Bytes bytes = as_register<std::uint8_t>(low.parts[0]);
    if constexpr (Span > sizeof(std::uint32_t)) {
      high.parts[0] = as_register<RealOf<T>>(swap_groups<Span / 2>(bytes));
    } else {
      // Groups that are too small to swap are shifted toward the start of their word.
      constexpr bool is_little = std::endian::native == std::endian::little;
      const ShiftAll<std::conditional_t<is_little, ShiftRight, ShiftLeft>> shift(Span / 2 *
                                                                                 CHAR_BIT);
      high.parts[0] =
          as_register<RealOf<T>>(on_registers(shift, as_register<std::uint32_t>(bytes)));
    }
    return fold_lanes<Span / 2>(op, op(low, high));
  }
}

}  // namespace weft::detail::inline WEFT_ISA
