#pragma once

#include <concepts>
#include <initializer_list>
#include <tuple>

#include "weft/tensor/parameters.hpp"

namespace weft::inline WEFT_ISA {

/// The shape that some shapes broadcast to. The first three may be braced lists. Throws
/// `ShapeError` if the shapes do not broadcast, or if one is not valid.
template <std::convertible_to<Shape>... Others>
[[nodiscard]] Shape broadcast_shapes(const Shape& a = {}, const Shape& b = {}, const Shape& c = {},
                                     const Others&... others) {
  Shape joint;
  for (const Shape& shape : {a, b, c, Shape(others)...}) {
    detail::require_valid_shape("broadcast_shapes", shape, 1);
    joint = detail::broadcast("broadcast_shapes", joint, shape);
  }
  detail::require_valid_shape("broadcast_shapes", joint, 1);
  return joint;
}

/// A tuple of the tensors, each expanded to the shape that they broadcast to, in O(1). A view stays
/// a view. Throws `ShapeError` if the tensors do not broadcast.
template <detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] std::tuple<detail::KindOf<Sources>...> broadcast_arrays(Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  const Shape shape = detail::broadcast("broadcast_arrays", tensors.shape()...);
  return {tensors.expand(shape)...};
}

}  // namespace weft::inline WEFT_ISA
