#pragma once

#include <cstdint>
#include <cstdlib>

#include "weft/core/layout.hpp"

namespace weft::detail {

/// The offset of the lowest element for a direction of -1, and of the highest for +1.
WEFT_UNTYPED std::int64_t farthest_offset(const Layout& layout, int direction) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < layout.rank(); step_scalar(axis)) {
    const std::int64_t reach = (layout.shape().begin()[axis] - 1) * layout.strides().begin()[axis];
    if (reach * direction > 0) offset += reach;
  }
  return offset;
}

/// The bytes from the lowest to the highest element of some strided memory.
class Footprint {
 public:
  template <class T>
  Footprint(const T* data, const Layout& layout)
      : origin_(reinterpret_cast<std::intptr_t>(data)), element_size_(sizeof(T)), layout_(layout) {}

  [[nodiscard]] WEFT_NOINLINE bool overlaps(const Footprint& other) const {
    if (layout_.size() == 0 || other.layout_.size() == 0) return false;
    // The memory that starts lower can reach the other only with its highest element.
    const Footprint& low = origin_ < other.origin_ ? *this : other;
    const Footprint& high = origin_ < other.origin_ ? other : *this;
    return high.edge(-1) < low.edge(1) + low.element_size_;
  }

  /// Whether an element-wise op that writes to this memory could change an element of `input`
  /// before it has read it.
  [[nodiscard]] WEFT_TAGGED bool clobbers(const Footprint& input) const {
    const bool is_in_step =
        origin_ == input.origin_ && element_size_ == input.element_size_ &&
        (&layout_ == &input.layout_ || (layout_.shape() == input.layout_.shape() &&
                                        layout_.strides() == input.layout_.strides()));
    return !is_in_step && overlaps(input);
  }

 private:
  [[nodiscard]] std::int64_t edge(int direction) const {
    const std::int64_t if_dense = direction > 0 ? layout_.size() - 1 : 0;
    return origin_ + (layout_.is_contiguous() ? if_dense : farthest_offset(layout_, direction)) *
                         element_size_;
  }

  std::int64_t origin_;
  std::int64_t element_size_;
  const Layout& layout_;
};

/// Whether two positions may name one element: some axis steps no further than the finer axes span.
WEFT_UNTYPED_NOINLINE bool may_repeat_elements(const Layout& layout) {
  if (layout.is_contiguous()) return false;
  if (layout.rank() == 1) return *layout.strides().begin() == 0;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t step = std::abs(layout.strides()[axis]);
    std::int64_t finer_span = 0;
    for (int other = 0; other < layout.rank(); ++other) {
      const std::int64_t other_step = std::abs(layout.strides()[other]);
      if (other != axis && other_step <= step) {
        finer_span += (layout.shape()[other] - 1) * other_step;
      }
    }
    if (layout.shape()[axis] > 1 && step <= finer_span) return true;
  }
  return false;
}

}  // namespace weft::detail
