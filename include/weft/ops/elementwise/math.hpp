#pragma once

#include "weft/backend/functors/arithmetic.hpp"
#include "weft/backend/functors/cast.hpp"
#include "weft/backend/functors/exponential.hpp"
#include "weft/ops/detail/elementwise.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using OnFloats = Uniform<Op, Takes::floats>;

template <class Op>
using OnAnything = Uniform<Op, Takes::anything>;

template <class U>
struct Casting {
  template <class A>
  static auto trace(const char* /*op*/, const A& a) {
    if constexpr (SameDType<U, ElementOf<A>>) {
      return expression<U>(a.node);
    } else {
      return expression<U>(call(CastTo<Canonical<U>>{}, a.node));
    }
  }
};

/// An expression as a `U`.
template <class U, Traced E>
auto as_type(const E& traced) {
  return Casting<U>::trace("cast", traced);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each element as a `U`. A float becomes an integer by truncating and saturating, and NaN becomes
/// 0. An integer wraps. Anything but zero is true.
template <Element U, class A>
  requires detail::Operands<A>
[[nodiscard]] auto cast(A&& a) {
  return detail::elementwise<detail::Casting<U>>("cast", std::forward<A>(a));
}

/// The absolute value of each element. That of the least signed integer wraps to itself.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto abs(A&& a) {
  return detail::elementwise<detail::Uniform<detail::Abs, detail::Takes::numbers>>(
      "abs", std::forward<A>(a));
}

/// The square root of each element.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sqrt(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Sqrt>>("sqrt", std::forward<A>(a));
}

/// e to the power of each element.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto exp(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Exp>>("exp", std::forward<A>(a));
}

/// The lesser of each pair, or NaN if either is.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto minimum(A&& a, B&& b) {
  return detail::elementwise<detail::OnAnything<detail::Minimum>>("minimum", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// The larger of each pair, or NaN if either is.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto maximum(A&& a, B&& b) {
  return detail::elementwise<detail::OnAnything<detail::Maximum>>("maximum", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// `minimum(maximum(a, low), high)` in one pass.
template <class A, class Low, class High>
  requires detail::Operands<A, Low, High>
[[nodiscard]] auto clamp(A&& a, Low&& low, High&& high) {
  return detail::elementwise<detail::OnAnything<detail::Clamp>>(
      "clamp", std::forward<A>(a), std::forward<Low>(low), std::forward<High>(high));
}

/// Whether each element is NaN.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isnan(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsNan>>("isnan", std::forward<A>(a));
}

/// Whether each element is infinite.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isinf(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsInf>>("isinf", std::forward<A>(a));
}

/// Whether each element is neither infinite nor NaN.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isfinite(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsFinite>>("isfinite", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
