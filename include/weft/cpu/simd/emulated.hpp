#pragma once

// Lane ops that have no vector instruction, built from those that do.

#include "weft/cpu/simd/across_lanes.hpp"
#include "weft/cpu/simd/convert.hpp"
#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Integer division through floats, since there is no vector instruction. A float with a digit to
/// spare for both integers never rounds their quotient up to the next whole number.
template <IntegerElement T, int N>
WEFT_INLINE Pack<T, N> lanewise(const Divide& op, const Pack<T, N>& a, const Pack<T, N>& b) {
  using F = std::conditional_t<holds_all<T, float>, float, double>;
  if constexpr (!holds_all<T, F>) {
    constexpr std::uint64_t exact_below = std::uint64_t{1} << (Limits<F>::digits - 1);
    if (!converts_every_integer || any_lane((Magnitude{}(a) | Magnitude{}(b)) >= exact_below)) {
      return on_parts<Pack<T, N>>(op, a, b);
    }
  }
  return convert<T>(convert<F>(a) / convert<F>(b));
}

/// The exact remainder of two magnitudes, whose floored `quotient` is a small whole number.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V remainder_after(const V& quotient, const V& dividend, const V& divisor) {
  // A quotient that was rounded up to a whole number takes one divisor too many.
  const V remainder = Fma{}(Negate{}(quotient), divisor, dividend);
  return choose(remainder < T{}, remainder + divisor, remainder);
}

/// Reduces a dividend by long division, nearly a float's digits at a time, until its quotient is
/// small. Each step divides by the divisor times a power of two, which leaves the remainder
/// unchanged.
template <FloatElement T, int N>
WEFT_NOINLINE Pack<T, N> reduce_dividend(Pack<T, N> dividend, Pack<T, N> divisor) {
  constexpr auto exponent = infinity_bits<T>;
  constexpr T step = integer_base<T> / 4;
  const auto normal = choose(divisor < Limits<T>::min(), divisor * integer_base<T>, divisor);
  const auto is_valid = IsFinite{}(dividend) & (divisor > T{});
  while (true) {
    const auto is_long = is_valid & (dividend >= divisor * integer_base<T>);
    if (!any_lane(is_long)) return dividend;
    const auto raised = (bits_of(dividend * (1 / step)) & exponent) | (bits_of(normal) & ~exponent);
    const auto by = choose(dividend >= normal * step, reinterpret<T>(raised), normal);
    dividend = choose(is_long, remainder_after(Floor{}(dividend / by), dividend, by), dividend);
  }
}

/// `fmod` on packs. NaN, an infinite dividend and a divisor of 0 all give NaN with no special case.
template <FloatElement T, int N>
  requires(has_fma)
WEFT_INLINE Pack<T, N> lanewise(const Fmod& /*op*/, const Pack<T, N>& a, const Pack<T, N>& b) {
  Pack<T, N> dividend = Abs{}(a);
  const Pack<T, N> divisor = Abs{}(b);
  Pack<T, N> quotient = Floor{}(dividend / divisor);
  if (any_lane((quotient >= integer_base<T>)&IsFinite{}(dividend))) [[unlikely]] {
    dividend = reduce_dividend(dividend, divisor);
    quotient = Floor{}(dividend / divisor);
  }
  return with_sign_of(
      choose(dividend < divisor, dividend, remainder_after(quotient, dividend, divisor)), a);
}

template <class T, int N>
WEFT_INLINE Pack<T, N> lanewise(const MultiplyHigh& /*op*/, const Pack<T, N>& a,
                                const Pack<T, N>& b) {
  // Seen as lanes of twice the size, the even and the odd lanes each have room for their products.
  using Wide = Unsigned<2 * sizeof(T)>;
  constexpr int half = Limits<T>::digits;
  constexpr Wide low_half = Limits<T>::max();
  const auto p = Pack<Wide, N / 2>::load(&a.parts);
  const auto q = Pack<Wide, N / 2>::load(&b.parts);
  const auto times = [](const auto& x, const auto& y) {
    if constexpr (sizeof(Wide) == sizeof(std::uint64_t)) {
      return MultiplyHalves{}(x, y);
    } else {
      return (x & low_half) * (y & low_half);
    }
  };
  const auto both = (times(p, q) >> half) | (times(p >> half, q >> half) & Wide(~low_half));
  return Pack<T, N>::load(&both.parts);
}

/// Shifts of narrow lanes go through 32 bits, the narrowest lanes that can each shift by their own
/// count on AVX2.
template <OneOf<ShiftLeft, ShiftRight> Shift, class T, int N>
  requires(sizeof(T) < sizeof(std::int32_t))
WEFT_INLINE Pack<T, N> lanewise(const Shift& op, const Pack<T, N>& a, const Pack<T, N>& counts) {
  using Wide = Resized<T, sizeof(std::int32_t)>;
  return convert<T>(op(convert<Wide>(a), convert<Wide>(counts)));
}

#if defined(WEFT_SIMD_X86) && !defined(__SSE4_2__)
/// `floor` without SSE4. In any rounding mode, adding `integer_base` rounds to one of the two whole
/// neighbours. xsimd's own emulation would not survive -ffast-math.
template <FloatElement T, int N>
WEFT_INLINE Pack<T, N> lanewise(const Floor& /*op*/, const Pack<T, N>& a) {
  const auto x = Abs{}(a);
  const auto whole =
      with_sign_of(choose(x < integer_base<T>, x + integer_base<T> - integer_base<T>, x), a);
  return choose(whole > a, whole - T{1}, whole);
}
#elif defined(WEFT_SIMD_X86)
/// Rounds to the nearest, with ties to even. The instruction names its own rounding mode, so the
/// thread's mode does not matter.
template <FloatElement T, int N>
WEFT_INLINE Pack<T, N> native_round(const Pack<T, N>& a) {
  Pack<T, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < a.count; ++i) result.parts[i] = xsimd::nearbyint(a.parts[i]);
  return result;
}
#endif

#if defined(WEFT_SIMD_AVX512)
template <FloatElement T, int N>
WEFT_INLINE Pack<T, N> native_scale(const Pack<T, N>& a, const Pack<T, N>& n) {
  Pack<T, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < a.count; ++i)
    result.parts[i] = scale_register(a.parts[i], n.parts[i]);
  return result;
}
#endif

}  // namespace weft::detail::inline WEFT_ISA
