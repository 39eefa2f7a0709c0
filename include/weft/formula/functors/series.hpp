#pragma once

// What the transcendental functions share. Each reduces its argument to a short interval, and
// evaluates there a polynomial that was fitted to minimise the largest error of the whole result.

#include <cstddef>
#include <type_traits>

#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Picks, of two constants, the one that is meant for `T`.
template <class T, class ForFloat, class ForDouble>
constexpr auto by_precision(const ForFloat& for_float, const ForDouble& for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class T>
constexpr T power_of_two(int exponent) {
  using Bits = Unsigned<sizeof(T)>;
  return std::bit_cast<T>(static_cast<Bits>(exponent + Limits<T>::max_exponent - 1)
                          << (Limits<T>::digits - 1));
}

/// `a * b + c` in the quickest way that the instruction set has.
template <FloatLanes V>
WEFT_INLINE V mul_add(const V& a, const std::type_identity_t<V>& b,
                      const std::type_identity_t<V>& c) {
  if (fuses_steps(a)) return Fma{}(a, b, c);
  return a * b + c;
}

/// A sum with one more term, for floats or integers.
template <class V>
WEFT_INLINE V plus_product(const V& sum, const V& a, const V& b) {
  if constexpr (FloatLanes<V>) {
    return mul_add(a, b, sum);
  } else {
    return a * b + sum;
  }
}

/// A polynomial in `x` by Horner's rule, with the coefficient of the highest power first.
template <const auto& Coefficients, FloatLanes V>
WEFT_INLINE V polynomial(const V& x) {
  // A CUDA kernel cannot refer to the host's constant, only to a copy of it.
  constexpr auto coefficients = Coefficients;
  V sum = coefficients[0];
  WEFT_UNROLL
  for (std::size_t i = 1; i < coefficients.size(); ++i) sum = mul_add(sum, x, coefficients[i]);
  return sum;
}

/// Adding this constant to a small value rounds it to a whole number, which lands in the sum's low
/// bits.
template <FloatElement T>
inline constexpr T rounding_shift = static_cast<T>(3ULL << (Limits<T>::digits - 2));

/// `x + x * square * P(square)`, the form of the odd functions that start as `x`.
template <const auto& Coefficients, FloatLanes V>
WEFT_INLINE V odd_series(const V& x, const V& square) {
  return mul_add(x * square, polynomial<Coefficients>(square), x);
}

/// `a`, negated wherever `sign` has its sign bit set.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V times_sign_of(const V& a, const V& sign) {
  return reinterpret<T>(bits_of(a) ^ (bits_of(sign) & sign_bit<T>));
}

}  // namespace weft::detail::inline WEFT_ISA
