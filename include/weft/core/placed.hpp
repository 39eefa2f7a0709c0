#pragma once

#include <concepts>
#include <type_traits>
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

  // A temporary gives copies, so that a reference to its layout or device does not dangle.
  [[nodiscard]] WEFT_HOST_DEVICE const Layout& layout() const& { return layout_; }
  [[nodiscard]] WEFT_HOST_DEVICE Layout layout() const&& { return layout_; }
  [[nodiscard]] WEFT_HOST_DEVICE const D& device() const& { return device_; }
  [[nodiscard]] WEFT_HOST_DEVICE D device() const&& { return device_; }

  /// An entry of a braced list that mixes tensors and views. Such a list cannot let go of a
  /// temporary slice afterwards, so the slice first gives up its share of the buffer.
  template <std::derived_from<Placed> Temporary>
    requires requires(Temporary t) {
      unshared(t);
    }
  Placed(Temporary&& t)  // NOLINT(bugprone-forwarding-reference-overload)
      : Placed(static_cast<const Placed&>(unshared(t))) {}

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

template <class A>
using ElementOf = typename std::remove_cvref_t<A>::value_type;

template <class A>
using DeviceOf = typename std::remove_cvref_t<A>::device_type;

/// The `Tensor` or the `View` that `A` is, or is derived from.
template <class A>
using KindOf = typename std::remove_cvref_t<A>::self_type;

/// A tensor or a view. Every op takes its tensors by this concept.
template <class A>
concept Source = std::is_base_of_v<Placed<ElementOf<A>, DeviceOf<A>>, KindOf<A>>;

}  // namespace weft::detail
