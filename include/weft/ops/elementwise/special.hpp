#pragma once

// Other bases, and the special functions of statistics. Special values follow C, and docs/edges.md
// lists the errors.

#include <numbers>
#include <utility>

#include "weft/formula/functors/bases.hpp"
#include "weft/formula/functors/erf.hpp"
#include "weft/formula/functors/log_add_exp.hpp"
#include "weft/formula/functors/log_gamma.hpp"
#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct ComplexRule<Identity> : OnComplex<Identity> {};

template <>
struct ComplexRule<Log10> {
  template <class Z>
  static auto trace(const char* op, const Z& z) {
    return ComplexRule<Log>::trace(op, z) * std::numbers::log10e;
  }
};

/// In `exp2` of a complex number the real part stays in base 2, where a large one loses no digits.
template <>
struct ComplexRule<Exp2> {
  template <class Z>
  static auto trace(const char* op, const Z& z) {
    const auto turn = ComplexRule<Exp>::trace(op, make_complex(0, imag(z) * std::numbers::ln2));
    const auto size = OnFloats<Exp2>::trace(op, real(z));
    return where(imag(z) == 0, make_complex(size, imag(z)), turn * size);
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each element as it is (NumPy's `positive`), with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator+(A&& a) {
  return detail::elementwise<detail::Arithmetic<detail::Identity>>("operator+", std::forward<A>(a));
}

/// `a * a`, with the type and shape of `a`. Integers wrap.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto square(A&& a) {
  return detail::elementwise<detail::Arithmetic<detail::Square>>("square", std::forward<A>(a));
}

/// The real cube root of each element, of a negative one too, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto cbrt(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Cbrt>>("cbrt", std::forward<A>(a));
}

/// 2 to the power of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto exp2(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Exp2>>("exp2", std::forward<A>(a));
}

/// The logarithm to base 10 of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto log10(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Log10>>("log10", std::forward<A>(a));
}

/// `log(exp(a) + exp(b))` without overflow or underflow on the way, in the operands' type and
/// broadcast shape. Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logaddexp(A&& a, B&& b) {
  return detail::elementwise<detail::OnFloats<detail::LogAddExp>>("logaddexp", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// `1 - erf(a)`, accurate where that is near 0, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto erfc(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Erfc>>("erfc", std::forward<A>(a));
}

/// The logarithm of the magnitude of the gamma function, with the type and shape of `a`. It is
/// infinite at 0, -1, -2 and so on.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto lgamma(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::LogGamma>>("lgamma", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA
