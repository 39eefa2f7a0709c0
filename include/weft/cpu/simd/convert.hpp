#pragma once

// `convert` on packs, as a chain of the steps that instruction sets have.

#include <bit>
#include <cstdint>

#include "weft/cpu/simd/convert_half.hpp"
#include "weft/cpu/simd/pack.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One step of `widen`, `narrow` or `convert_register`.
template <class U, class T, int N>
WEFT_INLINE Pack<U, N> convert_step(const Pack<T, N>& a) {
  Pack<U, N> result;
  constexpr std::size_t steps = std::min(Pack<T, N>::count, Pack<U, N>::count);
  WEFT_UNROLL
  for (std::size_t i = 0; i < steps; ++i) {
    if constexpr (sizeof(U) > sizeof(T)) {
      result.parts[2 * i] = strict(widen<U, Part::low>(a.parts[i]));
      result.parts[2 * i + 1] = strict(widen<U, Part::high>(a.parts[i]));
    } else if constexpr (sizeof(U) < sizeof(T)) {
      result.parts[i] = strict(narrow<U>(a.parts[2 * i], a.parts[2 * i + 1]));
    } else {
      result.parts[i] = strict(convert_register<U>(a.parts[i]));
    }
  }
  return result;
}

/// Converts the two halves of each integer exactly, by placing them in a float's low bits, so that
/// only their sum rounds.
template <FloatElement F, class T, int N>
WEFT_INLINE Pack<F, N> convert_by_halves(const Pack<T, N>& a) {
  using Bits = Unsigned<sizeof(T)>;
  constexpr int half = Limits<Bits>::digits / 2;
  constexpr F low_base = integer_base<F>;
  constexpr F high_base = low_base * static_cast<F>(Bits{1} << half);
  constexpr Bits bias = std::is_signed_v<T> ? Bits{1} << (2 * half - 1) : 0;
  const auto bits = bits_of(a) ^ bias;
  const auto high = reinterpret<F>((bits >> half) | std::bit_cast<Bits>(high_base));
  const auto low = reinterpret<F>((bits & ((Bits{1} << half) - 1)) | std::bit_cast<Bits>(low_base));
  return high - (high_base + low_base + static_cast<F>(bias)) + low;
}

/// `round_to_odd` on packs: a double that can be rounded again to a shorter float with no
/// double-rounding error.
template <class T, int N>
WEFT_INLINE Pack<double, N> to_odd_double(const Pack<T, N>& a) {
  if constexpr (holds_all<T, double>) {
    return convert<double>(a);
  } else {
    constexpr T dropped = (T{1} << (Limits<std::uint64_t>::digits - Limits<double>::digits)) - 1;
    constexpr T exact_below = T{1} << Limits<double>::digits;
    const Pack<T, N> with_sticky_bit = (a | ((a & dropped) + dropped)) & ~dropped;
    const auto is_exact = bits_of(a + (std::is_signed_v<T> ? exact_below : 0)) <
                          (std::is_signed_v<T> ? 2 : 1) * std::uint64_t{exact_below};
    return convert<double>(choose(is_exact, a, with_sticky_bit));
  }
}

template <FloatElement F, class T, int N>
WEFT_INLINE Pack<F, N> integer_to_float(const Pack<T, N>& a) {
  if constexpr (holds_all<T, std::int32_t>) {
    return convert_step<F>(convert<std::int32_t>(a));
  } else if constexpr (sizeof(T) < sizeof(F)) {
    return integer_to_float<F>(convert<std::uint64_t>(a));
  } else if constexpr (sizeof(T) > sizeof(F)) {
    return convert_step<F>(to_odd_double(a));
  } else if constexpr (converts_every_integer) {
    return convert_step<F>(a);
  } else {
    return convert_by_halves<F>(a);
  }
}

template <IntegerElement U, class F, int N>
WEFT_INLINE Pack<U, N> float_to_integer(const Pack<F, N>& a) {
  if constexpr (holds_all<U, std::int32_t>) {
    return convert<U>(convert_step<std::int32_t>(a));
  } else if constexpr (sizeof(U) == sizeof(F) && converts_every_integer) {
    return convert_step<U>(a);
  } else if constexpr (sizeof(U) == sizeof(double)) {
    return convert_step<U>(convert<double>(a));
  } else {
    return convert<U>(bits_of(Floor{}(convert<double>(a)) + integer_base<double>));
  }
}

template <class U, class T, int N>
WEFT_INLINE Pack<U, N> convert(const Pack<T, N>& a) {
  if constexpr (std::is_same_v<U, T>) {
    return a;
  } else if constexpr (Boolean<T>) {
    return convert<U>(reinterpret<std::uint8_t>(a));
  } else if constexpr (Half<T>) {
    return convert<U>(half_to_float(a));
  } else if constexpr (Half<U> && holds_all<T, float>) {
    return float_to_half<U>(convert<float>(a));
  } else if constexpr (Half<U>) {
    return float_to_half<U>(to_odd_float(to_odd_double(a)));
  } else if constexpr (FloatElement<T> && FloatElement<U>) {
    return convert_step<U>(a);
  } else if constexpr (FloatElement<T>) {
    return float_to_integer<U>(a);
  } else if constexpr (FloatElement<U>) {
    return integer_to_float<U>(a);
  } else if constexpr (sizeof(U) == sizeof(T)) {
    return reinterpret<U>(a);
#if defined(WEFT_WIDENS_IN_STRIPS)
  } else if constexpr (std::is_same_v<T, std::uint8_t> && sizeof(U) >= 4) {
    return convert<U>(widened_bytes<Pack<std::uint32_t, N>, false>(a));
#endif
  } else {
    constexpr std::size_t next = sizeof(U) > sizeof(T) ? 2 * sizeof(T) : sizeof(T) / 2;
    return convert<U>(convert_step<Resized<T, next>>(a));
  }
}

template <class U, std::size_t Width, int N>
WEFT_INLINE Pack<U, N> convert(const Mask<Width, N>& mask) {
  if constexpr (sizeof(U) == 1) {
    return convert<U>(storable(mask));
  } else {
    return choose(mask, Pack<U, N>(1), Pack<U, N>(0));
  }
}

}  // namespace weft::detail::inline WEFT_ISA
