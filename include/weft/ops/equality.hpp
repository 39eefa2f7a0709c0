#pragma once

#include "weft/ops/arithmetic.hpp"
#include "weft/ops/bits.hpp"
#include "weft/ops/compare.hpp"

namespace weft::inline WEFT_ISA {

/// Whether two tensors have one shape and equal elements, by true value. NaN equals nothing.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] bool array_equal(const A& a, const B& b) {
  const auto differ = [](auto x, auto y) { return x != y; };
  return a.shape() == b.shape() &&
         !detail::holds_anywhere("array_equal", detail::Formula{detail::trace<A, B>(differ).node},
                                 a.shape(), a, b);
}

/// Whether `|a - b| <= atol + rtol * |b|` for every pair of the broadcast tensors, computed in
/// double. An infinity is close only to itself, and NaN to nothing.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  const auto are_far = [&](auto first, auto second) {
    const auto x = cast<double>(first);
    const auto y = cast<double>(second);
    return !((x == y) | (isfinite(y) & (abs(x - y) <= atol + rtol * abs(y))));
  };
  return !detail::holds_anywhere("allclose", detail::Formula{detail::trace<A, B>(are_far).node},
                                 detail::broadcast("allclose", a.shape(), b.shape()), a, b);
}

}  // namespace weft::inline WEFT_ISA
