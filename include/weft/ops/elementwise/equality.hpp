#pragma once

#include <utility>

#include "weft/ops/elementwise/wide_integers.hpp"

namespace weft::detail::inline WEFT_ISA {

struct IsCloseRule {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b, double rtol, double atol) {
    const auto traced = [&]<class V>(const V& value) {
      if constexpr (!Scalar<V>) {
        return value;
      } else if constexpr (ComplexArg<A> || ComplexArg<B>) {
        using T = std::conditional_t<Inexact<Computed<SharedElement<A, B>>>,
                                     Computed<SharedElement<A, B>>, double>;
        return constant(to_element<ComplexOf<T>>(op, value));
      } else if constexpr (FloatElement<SharedElement<A, B>>) {
        // As in any comparison, a scalar beside floats is first rounded to their type.
        return constant<double>(to_element<SharedElement<A, B>>(op, value));
      } else {
        return constant(static_cast<std::conditional_t<WideInteger<V>, V, double>>(value));
      }
    };
    const auto x = traced(a);
    const auto y = traced(b);
    using Wide = std::conditional_t<ComplexArg<decltype(y)>, std::complex<double>, double>;
    const auto size = abs(as_type<Wide>(y));
    return (x == y) | (isfinite(size) & (abs(difference(x, y)) <= atol + rtol * size));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Whether two tensors have one shape and equal elements, by true value. NaN equals nothing, and
/// shapes that differ give false.
template <detail::Source A, detail::Source B>
[[nodiscard]] bool array_equal(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  const auto differ = [](auto x, auto y) { return x != y; };
  return a.shape() == b.shape() &&
         !detail::holds_anywhere("array_equal", detail::Formula{detail::trace<A, B>(differ).node},
                                 a.shape(), a, b);
}

/// Whether `|a - b| <= atol + rtol * |b|` for each pair, as bools of the operands' broadcast shape.
/// The difference is rounded once, to double; an infinity is close only to itself, and NaN to
/// nothing. Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto isclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8) {
  return detail::elementwise<detail::IsCloseRule>("isclose", std::forward<A>(a), std::forward<B>(b),
                                                  rtol, atol);
}

/// Whether `isclose` holds for every pair. Throws `ShapeError` if the operands do not broadcast.
template <detail::Source A, detail::Source B>
[[nodiscard]] bool allclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  const auto are_far = [&](auto x, auto y) { return !isclose(x, y, rtol, atol); };
  return !detail::holds_anywhere("allclose", detail::Formula{detail::trace<A, B>(are_far).node},
                                 detail::broadcast("allclose", a.shape(), b.shape()), a, b);
}

}  // namespace weft::inline WEFT_ISA
