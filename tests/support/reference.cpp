#include "support/reference.hpp"

namespace weft::test {

Reference::Walk::Walk(const Shape& shape) : sizes_(shape), is_inside_(Layout(shape).size() > 0) {
  for (int axis = 0; axis < shape.rank(); ++axis) position_.push_back(0);
}

Reference::Walk::Walk(const Shape& shape, const Walk& fixed)
    : sizes_(shape), position_(fixed.position_) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (fixed.sizes_[axis] != 1) sizes_[axis] = 1;
  }
}

void Reference::Walk::advance() {
  for (int axis = sizes_.rank() - 1; axis >= 0; --axis) {
    if (sizes_[axis] == 1) continue;
    if (++position_[axis] < sizes_[axis]) return;
    position_[axis] = 0;
  }
  is_inside_ = false;
}

std::int64_t Reference::Walk::offset(const Layout& layout, const Shape& position) {
  std::int64_t sum = 0;
  for (int axis = -layout.rank(); axis < 0; ++axis) {
    if (layout.shape()[axis] != 1) sum += position[axis] * layout.strides()[axis];
  }
  return sum;
}

}  // namespace weft::test
