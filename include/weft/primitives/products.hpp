#pragma once

#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// Takes two tensors that `matmul` has checked, and returns their product as an `R`. One may be a
/// vector, but not both. The tensors may be the user's own, so a kernel takes no slice of them.
template <class R>
struct MatrixProduct {
  const char* op;
};

/// Takes two tensors that `cross` has checked, and returns the cross products along `axis` as `R`.
/// `determinant` is the formula of one component, `p * q - r * s`.
template <class R, class Formula>
struct Cross {
  int axis;
  const Formula& determinant;
};

/// Takes two stacks of real matrices with any strides, neither of them empty, and returns their
/// product in the given `shape`. `P` is the `Factor` of their type, or for halves that type itself.
template <class P>
struct Product {
  const char* op;
  const Shape& shape;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
