#pragma once

// Conversions between complex numbers and their parts. A real number counts as one whose imaginary
// part is 0.

#include <utility>

#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

struct RealPartRule {
  template <class A>
  static auto trace(const char* /*op*/, const A& a) {
    return real_part(a);
  }
};

struct ImagPartRule {
  template <class A>
  static auto trace(const char* /*op*/, const A& a) {
    return imag_part(a);
  }
};

struct ConjugateRule {
  template <class A>
  static auto trace([[maybe_unused]] const char* op, const A& a) {
    if constexpr (ComplexArg<A>) {
      return OnComplex<Conjugate>::trace(op, a);
    } else {
      return a;
    }
  }
};

struct PhaseRule {
  template <class A>
  static auto trace(const char* op, const A& a) {
    if constexpr (ComplexArg<A>) {
      return OnComplex<Phase>::trace(op, a);
    } else {
      return Uniform<Atan2, Takes::floats>::trace(op, 0, a);
    }
  }
};

struct MakeComplexRule {
  template <class A, class B>
  static auto trace(const char* op, const A& re, const B& im) {
    WEFT_REQUIRE(!ComplexArg<A> && !ComplexArg<B>, "weft: make_complex takes two real parts");
    using T = SharedComplex<A, B>;
    return expression<T>(call(JoinParts{}, node_of<RealOf<T>>(op, re), node_of<RealOf<T>>(op, im)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The complex numbers with the given parts, of `float` or `double`, in the parts' broadcast shape.
/// One part may be a scalar. Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto make_complex(A&& re, B&& im) {
  return detail::elementwise<detail::MakeComplexRule>("make_complex", std::forward<A>(re),
                                                      std::forward<B>(im));
}

/// The real part of each element, in the real type and the shape of `z`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto real(A&& z) {
  return detail::elementwise<detail::RealPartRule>("real", std::forward<A>(z));
}

/// The imaginary part of each element, in the real type and the shape of `z`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto imag(A&& z) {
  return detail::elementwise<detail::ImagPartRule>("imag", std::forward<A>(z));
}

/// Each element with its imaginary part negated, with the type and shape of `z`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto conj(A&& z) {
  return detail::elementwise<detail::ConjugateRule>("conj", std::forward<A>(z));
}

/// Each element's angle from the positive real axis, -π to π, in the real type and shape of `z`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto angle(A&& z) {
  return detail::elementwise<detail::PhaseRule>("angle", std::forward<A>(z));
}

}  // namespace weft::inline WEFT_ISA
