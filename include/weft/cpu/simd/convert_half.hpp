#pragma once

// Between packs of float and packs of the two half types.

#include "weft/cpu/simd/pack.hpp"
#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class U, class T, int N>
WEFT_INLINE Pack<U, N> convert(const Pack<T, N>& a);

template <class U, class T, int N>
WEFT_INLINE Pack<U, N> convert_step(const Pack<T, N>& a);

/// Where the fields of an `H` lie in a float.
template <Half H>
struct HalfInFloat {
  static constexpr int sign_shift = 16;
  static constexpr int float_fraction = Limits<float>::digits - 1;
  static constexpr int shift = float_fraction - H::fraction_bits;
  static constexpr std::uint32_t rebias = (Limits<float>::max_exponent - 1 - H::bias)
                                          << float_fraction;
  /// The float whose last digit counts the subnormal steps of an `H`.
  static constexpr float subnormal_base = Limits<H>::denorm_min() * (1 << float_fraction);
};

template <Half H, int N>
WEFT_INLINE Pack<float, N> half_to_float(const Pack<H, N>& a) {
  using Form = HalfInFloat<H>;
  if constexpr (Form::rebias == 0) {
#if defined(WEFT_WIDENS_IN_STRIPS)
    Pack<std::uint32_t, N> bits;
    WEFT_UNROLL
    for (std::size_t i = 0; i < a.count; ++i) {
      bits.parts[2 * i] = widen_upward<Part::low>(a.parts[i]);
      bits.parts[2 * i + 1] = widen_upward<Part::high>(a.parts[i]);
    }
    return reinterpret<float>(bits);
#else
    return reinterpret<float>(convert<std::uint32_t>(bits_of(a)) << Form::sign_shift);
#endif
  } else {
    const auto bits = convert<std::int32_t>(bits_of(a));
    const auto magnitude = bits & std::int32_t{H::sign_mask - 1};
    const auto moved = bits_of(magnitude << Form::shift) + Form::rebias;
    const auto normal = choose(magnitude < H::exponent_mask, moved, moved + Form::rebias);
    const auto subnormal = convert<float>(magnitude) * static_cast<float>(Limits<H>::denorm_min());
    return reinterpret<float>(
        choose(magnitude < (1 << H::fraction_bits), bits_of(subnormal), normal) |
        bits_of(bits ^ magnitude) << Form::sign_shift);
  }
}

/// Rounds floats to halves, with ties to even. x86's instruction for bfloat16 is not used, since it
/// flushes subnormals to zero.
template <Half H, int N>
WEFT_INLINE Pack<H, N> float_to_half(const Pack<float, N>& a) {
  using Form = HalfInFloat<H>;
  const auto shortened = [](const auto& bits) {
    const auto is_odd = bits >> Form::shift & 1U;
    return (bits + ((1U << (Form::shift - 1)) - 1) + is_odd) >> Form::shift;
  };
  if constexpr (Form::rebias == 0) {
    const auto nan = bits_of(a) >> Form::shift | H::quiet_bit;
    return reinterpret<H>(convert<std::uint16_t>(choose(IsNan{}(a), nan, shortened(bits_of(a)))));
  } else {
    constexpr float overflow = 1 << Limits<H>::max_exponent;
    const auto magnitude = Lesser{}(Abs{}(a), Pack<float, N>(overflow));
    const auto subnormal = bits_of(magnitude + Form::subnormal_base) -
                           std::bit_cast<std::uint32_t>(Form::subnormal_base);
    const auto number = choose(magnitude < static_cast<float>(Limits<H>::min()), subnormal,
                               shortened(bits_of(magnitude) - Form::rebias));
    const auto nan = (bits_of(a) >> Form::shift & (H::sign_mask - 1)) | H::quiet_bit;
    const auto sign = bits_of(a) >> Form::sign_shift & H::sign_mask;
    return reinterpret<H>(convert<std::uint16_t>(choose(IsNan{}(a), nan, number) | sign));
  }
}

#if defined(WEFT_CONVERTS_FLOAT16)
template <Half H, int N>
  requires(std::is_same_v<H, float16>)
WEFT_INLINE Pack<float, N> half_to_float(const Pack<H, N>& a) {
  Pack<float, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < a.count; ++i) {
    result.parts[2 * i] = widen_float16<Part::low>(a.parts[i]);
    result.parts[2 * i + 1] = widen_float16<Part::high>(a.parts[i]);
  }
  return result;
}

template <Half H, int N>
  requires(std::is_same_v<H, float16>)
WEFT_INLINE Pack<H, N> float_to_half(const Pack<float, N>& a) {
  Pack<H, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < result.count; ++i) {
    result.parts[i] = narrow_float16(a.parts[2 * i], a.parts[2 * i + 1]);
  }
  return result;
}
#endif

/// Doubles rounded to odd as floats, which can then be rounded to halves with no double-rounding
/// error.
template <int N>
WEFT_INLINE Pack<float, N> to_odd_float(const Pack<double, N>& a) {
  const auto nearest = convert_step<float>(a);
  const auto back = convert_step<double>(nearest);
  const auto truncated = choose(Abs{}(back) > Abs{}(a), bits_of(nearest) - 1U, bits_of(nearest));
  return reinterpret<float>(choose(back != a, truncated | 1U, truncated));
}

}  // namespace weft::detail::inline WEFT_ISA
