#pragma once

// Circular and hyperbolic functions, in radians. Special values follow C.

#include <utility>

#include "weft/formula/functors/hyperbolic.hpp"
#include "weft/formula/functors/inverse_trigonometric.hpp"
#include "weft/formula/functors/trigonometric.hpp"
#include "weft/ops/elementwise/complex_trigonometry.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::inline WEFT_ISA {

/// The sine of each element, which is in radians, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sin(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Periodic<detail::Sine>>>("sin",
                                                                               std::forward<A>(a));
}

/// The cosine of each element, which is in radians, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto cos(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Periodic<detail::Cosine>>>(
      "cos", std::forward<A>(a));
}

/// The tangent of each element, which is in radians, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto tan(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Periodic<detail::Tangent>>>(
      "tan", std::forward<A>(a));
}

/// The inverse of `sin`, from -π/2 to π/2, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto asin(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Asin>>("asin", std::forward<A>(a));
}

/// The inverse of `cos`, from 0 to π, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto acos(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Acos>>("acos", std::forward<A>(a));
}

/// The inverse of `tan`, from -π/2 to π/2, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto atan(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Atan>>("atan", std::forward<A>(a));
}

/// The angle of each point (x, y), from -π to π, in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast.
template <class Y, class X>
  requires detail::Operands<Y, X>
[[nodiscard]] auto atan2(Y&& y, X&& x) {
  return detail::elementwise<detail::OnFloats<detail::Atan2>>("atan2", std::forward<Y>(y),
                                                              std::forward<X>(x));
}

/// The hyperbolic sine of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sinh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Sinh>>("sinh", std::forward<A>(a));
}

/// The hyperbolic cosine of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto cosh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Cosh>>("cosh", std::forward<A>(a));
}

/// The hyperbolic tangent of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto tanh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Tanh>>("tanh", std::forward<A>(a));
}

/// The inverse of `sinh`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto asinh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Asinh>>("asinh", std::forward<A>(a));
}

/// The inverse of `cosh`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto acosh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Acosh>>("acosh", std::forward<A>(a));
}

/// The inverse of `tanh`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto atanh(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Atanh>>("atanh", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
