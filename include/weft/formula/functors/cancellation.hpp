#pragma once

// Double-word arithmetic for the functions whose terms cancel near a zero. Only packs that come
// near a zero take this slower path, which has about twice the digits.

#include <cstddef>

#include "weft/formula/functors/power.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `any_lane`, or always true for symbolic lanes, which hold no values to test.
template <BoolLanes Truths>
WEFT_INLINE bool may_hold(const Truths& truths) {
  if constexpr (requires { any_lane(truths); }) {
    return any_lane(truths);
  } else {
    return true;
  }
}

/// The exact sum of two values of any sizes, by Knuth's TwoSum.
template <FloatLanes V>
WEFT_INLINE Doubled<V> exact_sum(const V& a, const V& b) {
  const V rounded = a + b;
  const V part_of_b = rounded - a;
  return {rounded, (a - (rounded - part_of_b)) + (b - part_of_b)};
}

/// A polynomial in double-word arithmetic, with the highest power first. The `Minor` terms are
/// small enough to be rounded, and each coefficient of the `Major` ones is a high part followed by
/// a low one.
template <const auto& Minor, const auto& Major, FloatLanes V>
WEFT_INLINE Doubled<V> fine_polynomial(const V& x) {
  constexpr auto parts = Major;
  Doubled<V> sum{polynomial<Minor>(x), ValueOf<V>{}};
  WEFT_UNROLL
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    const auto product = Doubled<V>::product(sum.high, x);
    const auto next = exact_sum(product.high, V(parts[i]));
    sum = {next.high, mul_add(sum.low, x, product.low + next.low + parts[i + 1])};
  }
  return sum;
}

}  // namespace weft::detail::inline WEFT_ISA
