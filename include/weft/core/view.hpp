#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "weft/core/element.hpp"
#include "weft/core/index_iterator.hpp"
#include "weft/core/layout.hpp"
#include "weft/core/slips.hpp"
#include "weft/core/strided.hpp"

namespace weft {

struct Cpu;

template <class T, class D = Cpu>
class View;

namespace detail {
/// A view of a layout that is known to be valid.
template <class T, class D>
View<T, D> make_view(T* data, const Layout& layout, const D& device) {
  return View<T, D>(data, device, layout);
}

template <class T>
concept Mutable = !std::is_const_v<T>;

template <class U, class T>
concept MutableFormOf = Mutable<U> && std::is_same_v<const U, T>;

[[noreturn]] WEFT_COLD inline WEFT_HOST_DEVICE void reject_position(const char* op,
                                                                    Position position,
                                                                    const Shape& shape) {
  if (position.size() != shape.size()) {
    fail<IndexError>("{}: {} coordinates are given for shape {}", op, position.size(), shape);
  }
  fail<IndexError>("{}: position {} is outside shape {}", op, Shape(position), shape);
}
}  // namespace detail

/// A pointer and a layout, for your own loops and kernels, and a range of the elements there. A
/// view owns nothing, and copying it copies no elements. A `View<const T>` only reads.
template <class T, class D>
class View : public detail::Strided<std::remove_const_t<T>, D, View<T, D>> {
  using Base = detail::Strided<std::remove_const_t<T>, D, View>;

 public:
  using value_type = std::remove_const_t<T>;
  WEFT_REQUIRE(Element<value_type>, "weft: a View holds bool, integers or floats");

  /// A view of shape `[0]`.
  View() = default;

  /// A view of row-major memory. Throws `ShapeError` for an invalid shape, and `ValueError` if
  /// `data` is misaligned, or null for a shape that has elements.
  View(T* data, const Shape& shape)
      : View(data, D{}, detail::external_layout("View", data, shape, nullptr)) {}

  /// A view of memory on `device` with the given strides, in elements. Throws `ShapeError` for an
  /// invalid shape or strides, and `ValueError` if `data` is misaligned, or null for a shape that
  /// has elements.
  View(T* data, const Shape& shape, const Strides& strides, const D& device = {})
      : View(data, device, detail::external_layout("View", data, shape, &strides)) {}

  /// A mutable view converts to a read-only one.
  template <detail::MutableFormOf<T> U>
  WEFT_HOST_DEVICE View(const View<U, D>& other)
      : View(other.data(), other.device(), other.layout()) {}

  /// Another view of the same elements.
  View(const View&) = default;
  ~View() = default;

  /// Makes this a view of other memory, and changes no element. To write elements, use `assign`.
  View& operator=(const View&) & = default;
  // NOLINTBEGIN(misc-unconventional-assign-operator)
  WEFT_NOT_A_WRITE detail::Slip operator=(detail::AnyValue) &&;
  template <class A>
    requires(detail::Scalar<A> || (detail::Source<A> && !std::is_convertible_v<A, View>))
  WEFT_NOT_A_WRITE detail::Slip operator=(const A&) &;
  // NOLINTEND(misc-unconventional-assign-operator)

  /// The address of the element at coordinates (0, 0, ...).
  [[nodiscard]] WEFT_HOST_DEVICE T* data() const { return data_; }

  /// A random-access iterator over a host view's elements, in row-major order. The iterator stays
  /// valid for as long as the memory, even after the view has gone.
  [[nodiscard]] detail::IndexIterator<detail::ByStrides<T>> begin() const {
    WEFT_REQUIRE(D::is_host, "weft: only host views can be iterated; call to(Cpu{}) first");
    return {{data(), layout_}, 0};
  }
  /// The iterator past the last element of a host view.
  [[nodiscard]] detail::IndexIterator<detail::ByStrides<T>> end() const {
    return begin() + layout_.size();
  }

  /// The only element. A view with any other number of elements throws `ShapeError`.
  [[nodiscard]] value_type item() const { return tensor_of(*this).item(); }

  /// A copy of the elements on the host, in row-major order.
  template <class = detail::ThisIsa>
  [[nodiscard]] std::vector<value_type> to_vector() const {
    return tensor_of(*this).to_vector();
  }

  /// A row-major `Tensor` of the same element type, shape and device, with a copy of the elements.
  template <class = detail::ThisIsa>
  [[nodiscard]] auto clone() const {
    return tensor_of(*this).clone();
  }

  /// A `Tensor` of the same element type and shape on the device `target`, always with a copy of
  /// the elements.
  template <class Target, class = detail::ThisIsa>
  [[nodiscard]] auto to(const Target& target) const {
    const auto there = tensor_of(*this).to(target);
    return there.view().data() == data() ? there.clone() : there;
  }

  /// Whether `position` names an element: one coordinate for each axis, each in range and none
  /// negative.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_in_bounds(Position position) const {
    if (position.size() != layout_.shape().size()) return false;
    const std::int64_t* size = layout_.shape().begin();
    for (const std::int64_t coordinate : position) {
      if (coordinate < 0 || coordinate >= *size++) return false;
    }
    return true;
  }

  /// The element at `position`. A position outside the shape throws `IndexError`.
  [[nodiscard]] WEFT_HOST_DEVICE value_type read(Position position) const {
    if (!is_in_bounds(position)) detail::reject_position("read", position, layout_.shape());
    return element(position);
  }

  /// The element at `position`, or 0 if that is outside the shape.
  [[nodiscard]] WEFT_HOST_DEVICE value_type read_checked(Position position) const {
    return read_masked(position, value_type{});
  }

  /// The element at `position`, or `fallback` if that is outside the shape.
  [[nodiscard]] WEFT_HOST_DEVICE value_type read_masked(Position position,
                                                        value_type fallback) const {
    return is_in_bounds(position) ? element(position) : fallback;
  }

  /// The element at a position that the caller promises is inside the shape.
  [[nodiscard]] WEFT_HOST_DEVICE value_type read_unchecked(Position position) const {
    return element(position);
  }

  /// A reference to an element that the caller promises is inside the shape.
  template <std::integral... Is>
  [[nodiscard]] WEFT_HOST_DEVICE T& operator()(Is... coordinates) const {
    return element({coordinates...});
  }

  /// Writes one element. Throws `IndexError` for a position outside the shape, and `ValueError` for
  /// an integer that the element type cannot hold.
  template <detail::Scalar S = value_type>
  WEFT_HOST_DEVICE void write(Position position, S value) const {
    if (!write_checked(position, value)) {
      detail::reject_position("write", position, layout_.shape());
    }
  }

  /// Writes one element and returns true, or returns false if `position` is outside the shape. An
  /// integer that the element type cannot hold throws `ValueError`.
  template <detail::Scalar S = value_type>
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  WEFT_HOST_DEVICE bool write_checked(Position position, S value) const {
    WEFT_REQUIRE(detail::Mutable<T>, "weft: the view is read-only; use mutable_view()");
    if (!is_in_bounds(position)) return false;
    element(position) = detail::to_element<value_type>("write", value);
    return true;
  }

  /// All the elements, as a span. A view that is not row-major throws `ShapeError`.
  [[nodiscard]] WEFT_HOST_DEVICE std::span<T> as_linear_slice() const {
    return as_linear_slice(0, layout_.size() - 1);
  }

  /// The elements from row-major offset `first` to `last`, both included and both clamped to the
  /// view. A view that is not row-major throws `ShapeError`.
  [[nodiscard]] WEFT_HOST_DEVICE std::span<T> as_linear_slice(detail::Extent first,
                                                              detail::Extent last) const {
    detail::require_contiguous("as_linear_slice", layout_);
    const auto begin = std::max<std::int64_t>(first, 0);
    const auto end = std::min<std::int64_t>(last, layout_.size() - 1) + 1;
    return begin < end ? std::span<T>(data_ + begin, data_ + end) : std::span<T>();
  }

  /// Overwrites every element from a tensor or view of the same element type, which may overlap
  /// this one. Throws `ShapeError` if `source` does not broadcast to this shape, and `ValueError`
  /// if this view may overlap itself, as after `expand`.
  template <class Source, class = detail::ThisIsa>
  void assign(const Source& source) const {
    write_view("assign", *this, source, detail::ThisIsa{});
  }

  /// Sets every element to `value`. Throws `ValueError` for an integer that the element type cannot
  /// hold, or if this view may overlap itself, as after `expand`.
  template <detail::Scalar S, class = detail::ThisIsa>
  void fill(S value) const {
    write_view("fill", *this, value, detail::ThisIsa{});
  }

  /// The part that `slice(items)` gives, as the left side of `=` or a compound assignment. The
  /// write throws as `slice` does, and `ShapeError` if the right side does not broadcast to the
  /// part. Never pass `proxy`: it holds the result until the end of the statement.
  template <class Proxy = detail::WriteOnly<const View, SliceList>>
  [[nodiscard]] Proxy&& at(const SliceList& items, Proxy&& proxy = {}) const {
    return proxy.aim(*this, items);
  }

  /// The elements where a bool `mask` over the first axes is true, as the left side of `=` or a
  /// compound assignment. The write throws `ShapeError` if the mask or the right side does not fit.
  /// Never pass `proxy`: it holds the result until the end of the statement.
  template <detail::Source Mask, class Proxy = detail::WriteOnly<const View, detail::KindOf<Mask>>>
  [[nodiscard]] Proxy&& at(const Mask& mask, Proxy&& proxy = {}) const {
    return proxy.aim(*this, mask);
  }

  template <detail::LoneSliceItem... Items>
    requires(sizeof...(Items) > 1)
  [[nodiscard]] WEFT_NEEDS_BRACES detail::Slip at(Items...) const;

  /// Does not compile, with an error that says to load tiles through a `TensorMap`.
  template <class Barrier>
  WEFT_HOST_DEVICE void load(Barrier& /*barrier*/, const void* /*shared*/,
                             Position /*corner*/) const {
    store(static_cast<const Barrier*>(nullptr), {});
  }
  /// Does not compile, with an error that says to store tiles through a `TensorMap`.
  template <class U>
  WEFT_HOST_DEVICE void store(const U* /*shared*/, Position /*corner*/) const {
    WEFT_REQUIRE(detail::never<U>,
                 "weft: a View cannot copy tiles; make a TensorMap of it on the host");
  }

 private:
  friend View detail::make_view<T, D>(T*, const Layout&, const D&);
  friend Base;
  friend struct detail::Access;

  using Base::data_;
  using Base::device_;
  using Base::layout_;

  WEFT_HOST_DEVICE View(T* data, const D& device, const Layout& layout)
      : Base(const_cast<value_type*>(data), layout, device) {}

  View(const detail::Placed<value_type, D>& whole, const detail::Placement& part)
      : Base(whole, part) {}

  [[nodiscard]] WEFT_NOINLINE View rearranged(const detail::Placement& placement) const {
    return View(*this, placement);
  }

  [[nodiscard]] WEFT_HOST_DEVICE T& element(Position position) const {
    const std::int64_t* stride = layout_.strides().begin();
    std::int64_t offset = 0;
    for (const std::int64_t coordinate : position) offset += coordinate * *stride++;
    return data_[offset];
  }
};

}  // namespace weft

template <class T, class D>
inline constexpr bool std::ranges::enable_borrowed_range<weft::View<T, D>> = true;

template <class T, class D>
inline constexpr bool std::ranges::enable_view<weft::View<T, D>> = true;
