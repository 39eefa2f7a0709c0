#pragma once

// Kernels handle a float of 8 bits as a plain byte. These functors convert that byte to and from
// wider floats.

#include <bit>
#include <cstdint>

#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The constants that map the bits of a `Byte` float to those of a `Wide` one.
template <Float8Element Byte, class Wide>
struct ByteInWide {
  using Bits = Signed<sizeof(Wide)>;

  static constexpr int shift = Limits<Wide>::digits - 1 - Byte::fraction_bits;
  static constexpr int sign_shift = 8 * (sizeof(Wide) - 1);
  static constexpr Bits offset = Bits{Limits<Wide>::max_exponent - 1 - Byte::bias}
                                 << Byte::fraction_bits;
  static constexpr Bits first_normal = 1 << Byte::fraction_bits;
  static constexpr Bits overflow = Byte::overflow_bits;
  static constexpr Bits nan = Byte::nan_bits;
  static constexpr Bits sign = Byte::sign_mask;
};

template <Float8Element Byte>
struct FromFloat8 {
  template <class V>
  WEFT_INLINE auto operator()(const V& byte) const {
    using In = ByteInWide<Byte, float>;
    constexpr auto infinite = std::bit_cast<std::int32_t>(Limits<float>::infinity());
    constexpr auto not_a_number = std::bit_cast<std::int32_t>(Limits<float>::quiet_NaN());
    const auto bits = convert<std::int32_t>(byte);
    const auto magnitude = bits & std::int32_t{In::nan};
    auto wide = choose(magnitude < std::int32_t{In::first_normal},
                       reinterpret<std::int32_t>(convert<float>(magnitude) * float{Byte::least}),
                       (magnitude + std::int32_t{In::offset}) << int{In::shift});
    wide = choose(magnitude < std::int32_t{In::overflow}, wide, splat_like(bits, not_a_number));
    if constexpr (Byte::has_infinity)
      wide = choose(magnitude == std::int32_t{In::overflow}, splat_like(bits, infinite), wide);
    return reinterpret<float>(wide | (bits & std::int32_t{In::sign}) << int{In::sign_shift});
  }
};

template <Float8Element Byte>
struct ToFloat8 {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE auto operator()(const V& a) const {
    using In = ByteInWide<Byte, T>;
    using Bits = typename In::Bits;
    // The last digit of `base` is worth the least subnormal, so adding it rounds to a subnormal.
    constexpr T base = T{Byte::least} * static_cast<T>(Bits{1} << (Limits<T>::digits - 1));
    constexpr T least_normal = T{Byte::least} * In::first_normal;
    constexpr Bits under_half = (Bits{1} << (In::shift - 1)) - 1;
    const V magnitude = Lesser{}(Abs{}(a), V(T{0x1p20}));
    const auto bits = reinterpret<Bits>(magnitude);
    const auto normal =
        ((bits + under_half + (bits >> int{In::shift} & Bits{1})) >> int{In::shift}) -
        Bits{In::offset};
    const auto finite =
        choose(magnitude < least_normal,
               reinterpret<Bits>(magnitude + base) - std::bit_cast<Bits>(base), normal);
    const auto code = choose(IsNan{}(a), splat_like(bits, Bits{In::nan}),
                             Lesser{}(finite, splat_like(bits, Bits{In::overflow})));
    return convert<std::uint8_t>(code |
                                 (reinterpret<Bits>(a) >> int{In::sign_shift} & Bits{In::sign}));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
