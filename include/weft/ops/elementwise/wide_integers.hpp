#pragma once

// Integers of 64 bits in floating-point formulas. A double holds only 53 of their digits.

#include <cstdint>
#include <utility>

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/float_bits.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/rounding.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
concept WideInteger = IntegerElement<T> && !holds_all<T, double>;

/// A double holds every integer below this bound exactly.
inline constexpr double exact_doubles = 0x1p53;

/// The low bits of an integer that is too large for a double to hold exactly, and otherwise 0.
template <Traced E, class T = ElementOf<E>>
auto lost_digits(const E& x) {
  constexpr int digits = Limits<double>::digits;
  constexpr T dropped = (T{1} << (Limits<std::uint64_t>::digits - digits)) - 1;
  constexpr T exact_below = T{1} << digits;
  constexpr T lowest = std::is_signed_v<T> ? T{0} - exact_below : 0;
  return where((x >= lowest) & (x < exact_below), T{0}, x & dropped);
}

/// Two doubles whose exact sum is `x`.
template <Traced E>
auto in_two_doubles(const E& x) {
  if constexpr (WideInteger<ElementOf<E>>) {
    const auto low = lost_digits(x);
    return std::pair(as_type<double>(x - low), as_type<double>(as_type<std::int32_t>(low)));
  } else {
    return std::pair(as_type<double>(x), 0.0);
  }
}

/// `a - b` in double precision. What the two have in common cancels before anything is rounded.
template <Traced A, Traced B>
auto difference(const A& a, const B& b) {
  if constexpr (ComplexArg<A> || ComplexArg<B>) {
    return as_type<std::complex<double>>(a) - as_type<std::complex<double>>(b);
  } else if constexpr (WideInteger<ElementOf<A>> && SameDType<ElementOf<A>, ElementOf<B>>) {
    const auto size = as_type<double>(as_type<std::uint64_t>(maximum(a, b) - minimum(a, b)));
    return where(a < b, -size, size);
  } else if constexpr (WideInteger<ElementOf<A>> || WideInteger<ElementOf<B>>) {
    const auto [a_high, a_low] = in_two_doubles(a);
    const auto [b_high, b_low] = in_two_doubles(b);
    return a_high - b_high + (a_low - b_low);
  } else {
    return as_type<double>(a) - as_type<double>(b);
  }
}

/// The largest `U` that is at most `x`, or the least `U` if there is none. So the result can stand
/// for `x` in a search among values of type `U`.
template <class U, Traced E, class T = ElementOf<E>>
auto rounded_down(const E& x) {
  if constexpr (FloatElement<U>) {
    const auto nearest = as_type<U>(x);
    return where(nearest > x, nextafter(nearest, -infinity_of<Computed<U>>), nearest);
  } else if constexpr (FloatElement<T>) {
    return as_type<U>(floor(x));
  } else {
    return where(x < Limits<U>::lowest(), Limits<U>::lowest(),
                 where(x > Limits<U>::max(), Limits<U>::max(), as_type<U>(x)));
  }
}

}  // namespace weft::detail::inline WEFT_ISA
