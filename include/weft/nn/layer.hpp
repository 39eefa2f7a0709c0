#pragma once

// What the layers share: checks of their parameters, and the step that adds a bias and rounds.

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/primitives/layers.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Checks that all the tensors of a layer have one floating-point type, and one device. The return
/// type is deduced for the reason that `require_element` gives.
template <Source First, Source... Rest>
auto require_layer_operands(const char* op, const First& first, const Rest&... rest) {
  require_element<Takes::floats, ElementOf<First>>();
  (require_same_element<ElementOf<First>, ElementOf<Rest>>(), ...);
  common_device(op, first, rest...);
}

inline void require_shape(const char* op, const char* name, const Shape& given,
                          const Shape& needed) {
  if (given == needed) return;
  fail<ShapeError>("{}: the {} has shape {}, but {} is needed", op, name, given, needed);
}

inline void require_rank(const char* op, const char* name, const Shape& shape, int least, int most,
                         const char* axes) {
  if (shape.rank() >= least && shape.rank() <= most) return;
  fail<ShapeError>("{}: the {} has shape {}, but needs the axes {}", op, name, shape, axes);
}

/// A value for each channel, to broadcast against that many `later` axes.
template <class T, class D>
Tensor<T, D> by_channel(const Tensor<T, D>& values, int later) {
  Tensor<T, D> result = values;
  for (; later > 0; --later) result = result.unsqueeze(-1);
  return result;
}

/// Sums plus the bias, if there is one, rounded to `T`.
template <class T>
inline constexpr auto add_bias =
    [](auto sum, auto... bias) { return cast<T>((sum + ... + cast<Computed<T>>(bias))); };

}  // namespace weft::detail::inline WEFT_ISA
