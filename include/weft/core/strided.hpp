#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/core/rearrange.hpp"
#include "weft/core/slice.hpp"

namespace weft::detail {

/// The members that `Tensor` and `View` share: questions about the layout, and the O(1) layout ops.
/// `Self` provides `layout()` and `rearranged(placement)`.
template <class Self, std::size_t ElementSize>
class Strided {
 public:
  /// The size of each axis.
  [[nodiscard]] WEFT_HOST_DEVICE const Shape& shape() const { return own().shape(); }
  /// The distance in elements between neighbours along each axis.
  [[nodiscard]] WEFT_HOST_DEVICE const Strides& strides() const { return own().strides(); }
  /// The number of axes.
  [[nodiscard]] WEFT_HOST_DEVICE int rank() const { return own().rank(); }
  /// The number of elements.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return own().size(); }
  /// The size of one axis.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size(int axis) const {
    return shape()[normalize_axis("size", axis, rank())];
  }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_contiguous() const { return own().is_contiguous(); }

  /// Drops an axis of size 1.
  [[nodiscard]] Self squeeze(int axis) const { return with(squeezed(own(), axis)); }
  /// Inserts an axis of size 1.
  [[nodiscard]] Self unsqueeze(int axis) const { return with(unsqueezed(own(), axis)); }
  /// Swaps the last two axes.
  [[nodiscard]] Self transpose() const { return with(swapped("transpose", own(), -2, -1)); }
  /// Swaps two axes.
  [[nodiscard]] Self swap_dims(int a, int b) const {
    return with(swapped("swap_dims", own(), a, b));
  }
  /// Reorders all the axes: axis `i` of the result is axis `order[i]`.
  [[nodiscard]] Self permute(const Axes& order) const { return with(permuted(own(), order)); }
  /// Moves one axis to another place. The others keep their order.
  [[nodiscard]] Self movedim(int from, int to) const { return with(moved(own(), from, to)); }

  /// Reverses the order of the elements along each of `axes`.
  [[nodiscard]] Self flip(const Axes& axes) const { return with(flipped(own(), axes)); }
  /// Broadcasts to a larger shape.
  [[nodiscard]] Self expand(const Shape& to) const {
    return with(expanded(own(), to, ElementSize));
  }
  /// Windows of `length` elements, `step` apart along `axis`. The window's own axis goes last.
  [[nodiscard]] Self unfold(int axis, std::int64_t length, std::int64_t step) const {
    return with(unfolded(own(), axis, length, step, ElementSize));
  }
  /// Keeps `length` elements from `start` along `axis`.
  [[nodiscard]] Self narrow(int axis, std::int64_t start, std::int64_t length) const {
    return with(narrowed(own(), axis, start, length));
  }
  /// Slices by NumPy's rules.
  [[nodiscard]] Self slice(const SliceList& items) const { return with(sliced(own(), items)); }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE const Layout& own() const {
    return static_cast<const Self&>(*this).layout();
  }
  [[nodiscard]] Self with(const Placement& placement) const {
    return static_cast<const Self&>(*this).rearranged(placement);
  }
};

}  // namespace weft::detail
