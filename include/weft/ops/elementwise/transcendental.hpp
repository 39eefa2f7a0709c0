#pragma once

// Logarithms, powers and their kin. Special values follow C, and docs/edges.md lists the errors.

#include <utility>

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/erf.hpp"
#include "weft/formula/functors/logarithm.hpp"
#include "weft/formula/functors/power.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::detail::inline WEFT_ISA {

struct Power {
  template <class A, class B>
  static auto trace(const char* op, const A& base, const B& exponent) {
    using T = SharedElement<A, B>;
    if constexpr (ComplexArg<A> && Scalar<B> && !ComplexArg<B>) {
      return expression<T>(call(ComplexPowerOf{to_element<RealOf<T>>(op, exponent)}, base.node));
    } else if constexpr (ComplexArg<A> || ComplexArg<B>) {
      return OnComplex<ComplexPower>::trace(op, base, exponent);
    } else if constexpr (!FloatElement<T>) {
      return Uniform<IntegerPower, Takes::numbers>::trace(op, base, exponent);
    } else if constexpr (Scalar<B>) {
      return expression<T>(call(FloatPowerOf{to_element<T>(op, exponent)}, base.node));
    } else {
      return OnFloats<FloatPower>::trace(op, base, exponent);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The natural logarithm of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto log(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Log>>("log", std::forward<A>(a));
}

/// The logarithm to base 2 of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto log2(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Log2>>("log2", std::forward<A>(a));
}

/// `log(1 + a)`, accurate near 0, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto log1p(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Log1p>>("log1p", std::forward<A>(a));
}

/// `exp(a) - 1`, accurate near 0, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto expm1(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Expm1>>("expm1", std::forward<A>(a));
}

/// `a` to the power `b`, in the operands' type and broadcast shape. Integers wrap. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for an integer to a negative
/// power or a scalar that does not fit.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto pow(A&& a, B&& b) {
  return detail::elementwise<detail::Power>("pow", std::forward<A>(a), std::forward<B>(b));
}

/// `1 / a`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto recip(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Reciprocal>>("recip", std::forward<A>(a));
}

/// `1 / sqrt(a)`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto rsqrt(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::ReciprocalSqrt>>("rsqrt", std::forward<A>(a));
}

/// `sqrt(a * a + b * b)` without overflow or underflow on the way, in the operands' type and
/// broadcast shape. Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto hypot(A&& a, B&& b) {
  return detail::elementwise<detail::OnFloats<detail::Hypot>>("hypot", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// The error function of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto erf(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Erf>>("erf", std::forward<A>(a));
}

/// The logistic function `1 / (1 + exp(-a))`, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sigmoid(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Sigmoid>>("sigmoid", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
