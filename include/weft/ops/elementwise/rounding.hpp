#pragma once

// Rounding to whole numbers, and the sign. Rounding leaves integers as they are.

#include <utility>

#include "weft/formula/functors/rounding.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using Rounding = Uniform<ToWhole<Op>, Takes::numbers>;

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The nearest whole numbers, with ties to the even one, in the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto round(A&& a) {
  return detail::elementwise<detail::Rounding<detail::NearestEven>>("round", std::forward<A>(a));
}

/// Each element rounded down, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto floor(A&& a) {
  return detail::elementwise<detail::Rounding<detail::Floor>>("floor", std::forward<A>(a));
}

/// Each element rounded up, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto ceil(A&& a) {
  return detail::elementwise<detail::Rounding<detail::Upward>>("ceil", std::forward<A>(a));
}

/// Each element rounded toward zero, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto trunc(A&& a) {
  return detail::elementwise<detail::Rounding<detail::TowardZero>>("trunc", std::forward<A>(a));
}

/// The sign of each element, as -1, 0 or 1, or NaN for NaN, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sign(A&& a) {
  return detail::elementwise<detail::Uniform<detail::Sign, detail::Takes::numbers>>(
      "sign", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
