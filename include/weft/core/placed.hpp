#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "weft/core/rearrange.hpp"

namespace weft::detail {

struct Access;

/// The address, layout and device of some elements. `Tensor` and `View` both derive from this
/// class, with a `T` that is never const, so one braced list can hold both kinds.
template <class T, class D>
class Placed {
 public:
  using value_type = T;
  using device_type = D;

  /// The shape and the strides.
  [[nodiscard]] WEFT_HOST_DEVICE const Layout& layout() const& { return layout_; }
  /// The shape and the strides of a temporary, by value so that no reference dangles.
  [[nodiscard]] WEFT_HOST_DEVICE Layout layout() const&& { return layout_; }
  /// The device that holds the elements.
  [[nodiscard]] WEFT_HOST_DEVICE const D& device() const& { return device_; }
  /// The device of a temporary, by value so that no reference dangles.
  [[nodiscard]] WEFT_HOST_DEVICE D device() const&& { return device_; }

  /// An entry of a braced list that mixes tensors and views. Such a list cannot let go of a
  /// temporary slice afterwards, so the slice first gives up its share of the buffer.
  template <std::derived_from<Placed> Temporary>
    requires requires(Temporary t) {
      unshared(t);
    }
  Placed(Temporary&& t)  // NOLINT(bugprone-forwarding-reference-overload)
      : Placed(static_cast<const Placed&>(unshared(t))) {}

  /// The copy has no buffer, and so could not carry a gradient.
  template <std::derived_from<Placed> Owner>
    requires requires(const Owner& t) {
      undifferentiated(t);
    }
  Placed(const Owner& t) : Placed(static_cast<const Placed&>(undifferentiated(t))) {}

 protected:
  friend struct Access;

  Placed() = default;

  WEFT_HOST_DEVICE Placed(T* data, const Layout& layout, const D& device)
      : data_(data), layout_(layout, std::piecewise_construct), device_(device) {}

  WEFT_NOINLINE void set_layout(const Layout& layout) { layout_.assign(layout); }
  void clear_layout() { layout_.clear(); }

  /// Some of the elements of `whole`. An empty part keeps the old address, since that may be null,
  /// and an offset from it would be undefined.
  WEFT_HOST_INLINE Placed(const Placed& whole, const Placement& part)
      : layout_(part.shape, part.strides, std::piecewise_construct), device_(whole.device_) {
    data_ = whole.data_ + (layout_.size() > 0 ? part.offset : 0);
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
