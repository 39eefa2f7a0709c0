#pragma once

#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// Takes two stacks of real matrices with any strides, neither of them empty, and returns their
/// product in the given `shape`. `P` is the `Factor` of their type, or for halves that type itself.
template <class P>
struct Product {
  const char* op;
  const Shape& shape;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
