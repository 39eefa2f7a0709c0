#pragma once

#include <cstdint>

#include "weft/backend/loop_nest.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A tensor that is reached through indices along one axis. Loops run over its slice at index 0,
/// and a kernel adds `step` bytes for each index, which must be below `size`.
struct IndexedOperand {
  IndexedOperand(const RawOperand& whole, int axis)
      : size(whole.layout->shape()[axis]),
        step(whole.layout->strides()[axis] * whole.element_size),
        first_slice(without(whole.layout->shape(), axis), whole.layout->strides()),
        operand(whole) {
    operand.layout = &first_slice;
  }
  IndexedOperand(const IndexedOperand&) = delete;
  IndexedOperand& operator=(const IndexedOperand&) = delete;

  static Shape without(Shape shape, int axis) {
    shape[axis] = 1;
    return shape;
  }

  std::int64_t size;
  std::int64_t step;
  Layout first_slice;
  RawOperand operand;
};

}  // namespace weft::detail::inline WEFT_ISA
