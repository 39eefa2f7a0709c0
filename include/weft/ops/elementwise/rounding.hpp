#pragma once

// Whole numbers, in the type of the input. Integers stay as they are.

#include <utility>

#include "weft/formula/functors/rounding.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using Rounding = Uniform<ToWhole<Op>, Takes::numbers>;

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The nearest whole number, with ties to the even one.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto round(A&& a) {
  return detail::elementwise<detail::Rounding<detail::NearestEven>>("round", std::forward<A>(a));
}

/// Each element rounded down.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto floor(A&& a) {
  return detail::elementwise<detail::Rounding<detail::Floor>>("floor", std::forward<A>(a));
}

/// Each element rounded up.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto ceil(A&& a) {
  return detail::elementwise<detail::Rounding<detail::Upward>>("ceil", std::forward<A>(a));
}

/// Each element rounded toward zero.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto trunc(A&& a) {
  return detail::elementwise<detail::Rounding<detail::TowardZero>>("trunc", std::forward<A>(a));
}

/// -1, 0 or 1, or NaN for NaN.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sign(A&& a) {
  return detail::elementwise<detail::Uniform<detail::Sign, detail::Takes::numbers>>(
      "sign", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
