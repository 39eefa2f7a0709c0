#pragma once

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"

namespace weft::detail::inline WEFT_ISA {

struct Nearness {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b, double rtol, double atol) {
    const auto in_double = [op]<class V>(const V& value) {
      if constexpr (Scalar<V>) {
        // As in any comparison, a scalar beside floats is first rounded to their type.
        using T =
            std::conditional_t<FloatElement<SharedElement<A, B>>, SharedElement<A, B>, double>;
        return expression<double>(ConstantNode<double>{to_element<T>(op, value)});
      } else {
        return as_type<double>(value);
      }
    };
    const auto x = in_double(a);
    const auto y = in_double(b);
    return (x == y) | (isfinite(y) & (abs(x - y) <= atol + rtol * abs(y)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Whether two tensors have one shape and equal elements, by true value. NaN equals nothing.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] bool array_equal(const A& a, const B& b) {
  const auto differ = [](auto x, auto y) { return x != y; };
  return a.shape() == b.shape() &&
         !detail::holds_anywhere("array_equal", detail::Formula{detail::trace<A, B>(differ).node},
                                 a.shape(), a, b);
}

/// Whether `|a - b| <= atol + rtol * |b|` for each pair, computed in double. An infinity is close
/// only to itself, and NaN to nothing.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto isclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  return detail::elementwise<detail::Nearness>("isclose", a, b, rtol, atol);
}

/// Whether `isclose` holds for every pair of the broadcast tensors.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  const auto are_far = [&](auto x, auto y) { return !isclose(x, y, rtol, atol); };
  return !detail::holds_anywhere("allclose", detail::Formula{detail::trace<A, B>(are_far).node},
                                 detail::broadcast("allclose", a.shape(), b.shape()), a, b);
}

}  // namespace weft::inline WEFT_ISA
