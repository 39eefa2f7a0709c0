#pragma once

#include <utility>

#include "weft/core/layout.hpp"

namespace weft::detail {

struct Access;

/// Where the elements of a tensor or a view are. It is the base of both, with a `T` that is never
/// const, so one braced list can hold both kinds.
template <class T, class D>
class Placed {
 public:
  using value_type = T;
  using device_type = D;

  [[nodiscard]] WEFT_HOST_DEVICE const Layout& layout() const { return layout_; }
  [[nodiscard]] WEFT_HOST_DEVICE const D& device() const { return device_; }

 protected:
  friend struct Access;

  Placed() = default;

  // These copy the layout member by member. For the whole, GCC would call `memcpy`.

  WEFT_HOST_DEVICE Placed(T* data, const Layout& layout, const D& device)
      : data_(data), layout_(layout, std::piecewise_construct), device_(device) {}

  void set_layout(const Layout& layout) {
    layout_.shape_ = layout.shape_;
    layout_.strides_ = layout.strides_;
    layout_.size_ = layout.size_;
    layout_.is_contiguous_ = layout.is_contiguous_;
  }

  /// The row-major layout of a valid shape, with no memory yet.
  WEFT_TAGGED Placed(const Shape& shape, const D& device) : layout_(shape), device_(device) {}

  T* data_ = nullptr;
  Layout layout_;
  [[no_unique_address]] D device_{};
};

}  // namespace weft::detail
