#pragma once

// What the element-wise ops do with complex operands. A real operand beside them must have their
// precision, and a scalar takes the precision of the tensors.

#include "weft/formula/functors/complex_power.hpp"
#include "weft/formula/functors/division.hpp"
#include "weft/formula/functors/rounding.hpp"
#include "weft/ops/elementwise/rules.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The real part of an expression or a scalar, which may be real itself.
template <class A>
auto real_part(const A& a) {
  if constexpr (!ComplexArg<A>) {
    return a;
  } else if constexpr (Scalar<A>) {
    return a.real();
  } else {
    return OnComplex<RealPart>::trace("real", a);
  }
}

template <class A>
auto imag_part(const A& a) {
  if constexpr (Scalar<A> && ComplexArg<A>) {
    return a.imag();
  } else if constexpr (Scalar<A>) {
    return A{};
  } else if constexpr (ComplexArg<A>) {
    return OnComplex<ImagPart>::trace("imag", a);
  } else {
    return constant(ElementOf<A>{});
  }
}

/// `Op` of a complex expression and a real operand, which is not widened to a complex one.
template <class Op, class Z, class X>
auto with_real(const char* op, const Z& z, const X& x) {
  using T = SharedComplex<Z, X>;
  return expression<T>(call(Op{}, node_of<T>(op, z), node_of<RealOf<T>>(op, x)));
}

/// The rule that applies a real `Op` to each part, and combines the two results by `Join`.
template <class Op, class Join>
struct OnEachPart {
  template <class Z>
  static auto trace(const char* /*op*/, const Z& z) {
    const auto node = call(Join{}, call(Op{}, real_part(z).node), call(Op{}, imag_part(z).node));
    return expression<typename decltype(node)::Value>(node);
  }
};

template <OneOf<Add, Subtract, Square> Op>
struct ComplexRule<Op> : OnComplex<Op> {};

template <>
struct ComplexRule<Multiply> {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b) {
    if constexpr (!ComplexArg<B>) {
      return with_real<TimesReal>(op, a, b);
    } else if constexpr (!ComplexArg<A>) {
      return with_real<TimesReal>(op, b, a);
    } else {
      return OnComplex<Multiply>::trace(op, a, b);
    }
  }
};

template <>
struct ComplexRule<Quotient<AnyDivisor>> {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b) {
    if constexpr (ComplexArg<B>) {
      return OnComplex<ComplexQuotient>::trace(op, a, b);
    } else {
      return with_real<OverReal>(op, a, b);
    }
  }
};

template <>
struct ComplexRule<Reciprocal> {
  template <class Z>
  static auto trace(const char* op, const Z& z) {
    return OnComplex<ComplexQuotient>::trace(op, 1, z);
  }
};

template <>
struct ComplexRule<Sign> : OnComplex<ComplexSign> {};
template <>
struct ComplexRule<Negate> : OnComplex<ComplexNegate> {};
template <>
struct ComplexRule<Abs> : OnComplex<Modulus> {};
template <>
struct ComplexRule<Exp> : OnComplex<ComplexExp> {};
template <>
struct ComplexRule<Log> : OnComplex<ComplexLog> {};
template <>
struct ComplexRule<Sqrt> : OnComplex<ComplexSqrt> {};
template <>
struct ComplexRule<ToWhole<NearestEven>> : OnEachPart<ToWhole<NearestEven>, JoinParts> {};
template <OneOf<IsNan, IsInf> Test>
struct ComplexRule<Test> : OnEachPart<Test, Or> {};
template <>
struct ComplexRule<IsFinite> : OnEachPart<IsFinite, And> {};

template <OneOf<Minimum, Maximum, Clamp> Op>
struct ComplexRule<Op> {
  template <class... Args>
  static auto trace(const char* /*op*/, const Args&... /*args*/) {
    require_order<SharedComplex<Args...>>();
    return constant(false);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
