#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "weft/core/placed.hpp"
#include "weft/core/rearrange.hpp"
#include "weft/core/slice.hpp"
#include "weft/core/slips.hpp"

namespace weft::detail {

inline namespace WEFT_ISA {
/// The proxy that `at` gives, defined in `ops/index/at.hpp`. `at` returns a reference to its own
/// default argument, which lives until the end of the caller's expression. A proxy returned by
/// value could be kept by `auto x = t.at(...)`, since that copy is elided, and would then dangle.
/// From a reference, `auto` needs the deleted copy constructor, so the mistake does not compile.
template <class Target, class Choice>
class WriteOnly;
}  // namespace WEFT_ISA

/// The members that `Tensor` and `View` share: questions about the layout, and the O(1) layout ops,
/// whose results refer to the same elements. `Self` provides `rearranged(placement)`.
template <class T, class D, class Self>
class Strided : public Placed<T, D> {
 public:
  using self_type = Self;

  /// The size of each axis.
  [[nodiscard]] WEFT_HOST_DEVICE const Shape& shape() const& { return own().shape(); }
  /// The size of each axis of a temporary, by value so that a loop over the result does not dangle.
  [[nodiscard]] WEFT_HOST_DEVICE Shape shape() const&& { return own().shape(); }
  /// The distance in elements between neighbours along each axis.
  [[nodiscard]] WEFT_HOST_DEVICE const Strides& strides() const& { return own().strides(); }
  /// The strides of a temporary, by value so that a loop over the result does not dangle.
  [[nodiscard]] WEFT_HOST_DEVICE Strides strides() const&& { return own().strides(); }
  /// The number of axes.
  [[nodiscard]] WEFT_HOST_DEVICE int rank() const { return own().rank(); }
  /// The number of elements.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return own().size(); }
  /// The size of one axis, which may be negative. An axis out of range throws `IndexError`.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size(int axis) const {
    return shape()[normalize_axis("size", axis, rank())];
  }
  /// The size of each axis, as in `auto [h, w] = x.sizes<2>()`. A rank other than `Rank` throws
  /// `ShapeError`.
  template <std::size_t Rank>
  [[nodiscard]] WEFT_HOST_DEVICE std::array<std::int64_t, Rank> sizes() const {
    if (shape().size() != Rank)
      fail<ShapeError>("sizes: shape {} does not have rank {}", shape(), Rank);
    std::array<std::int64_t, Rank> result{};
    const std::int64_t* given = shape().begin();
    for (std::int64_t& each : result) each = *given++;
    return result;
  }
  /// Whether there are no elements. A tensor of rank 0 has one element.
  [[nodiscard]] WEFT_HOST_DEVICE bool empty() const { return size() == 0; }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_contiguous() const { return own().is_contiguous(); }

  /// The same elements without `axis`, in O(1). Throws `IndexError` if the axis is out of range,
  /// and `ShapeError` if its size is not 1.
  [[nodiscard]] Self squeeze(Axis axis) const& { return with(squeezed(own(), axis)); }
  /// The same elements without `axis`, which must have size 1. Empties a moved-in tensor.
  [[nodiscard]] Self squeeze(Axis axis) && { return given_up_for(squeezed(own(), axis)); }

  /// The same elements without any axis of size 1, in O(1).
  [[nodiscard]] Self squeeze() const& { return with(squeezed(own())); }
  /// The same elements without any axis of size 1. Empties a moved-in tensor.
  [[nodiscard]] Self squeeze() && { return given_up_for(squeezed(own())); }

  /// The same elements with a new axis of size 1, which is `axis` of the result, in O(1). Throws
  /// `IndexError` if the axis is out of range, and `ShapeError` if the rank would exceed
  /// `max_rank`.
  [[nodiscard]] Self unsqueeze(Axis axis) const& { return with(unsqueezed(own(), axis)); }
  /// The same elements with a new axis of size 1 at `axis`. Empties a moved-in tensor.
  [[nodiscard]] Self unsqueeze(Axis axis) && { return given_up_for(unsqueezed(own(), axis)); }

  /// The same elements with the last two axes swapped, in O(1). A rank below 2 throws `IndexError`.
  [[nodiscard]] Self transpose() const& { return with(swapped("transpose", own(), -2, -1)); }
  /// The same elements with the last two axes swapped. Empties a moved-in tensor.
  [[nodiscard]] Self transpose() && { return given_up_for(swapped("transpose", own(), -2, -1)); }

  /// The same elements with axes `a` and `b` swapped, in O(1). An axis out of range throws
  /// `IndexError`.
  [[nodiscard]] Self swap_dims(Axis a, Axis b) const& {
    return with(swapped("swap_dims", own(), a, b));
  }
  /// The same elements with axes `a` and `b` swapped. Empties a moved-in tensor.
  [[nodiscard]] Self swap_dims(Axis a, Axis b) && {
    return given_up_for(swapped("swap_dims", own(), a, b));
  }

  /// The same elements with axis `order[i]` as axis `i`, in O(1). Throws `IndexError` unless
  /// `order` lists each axis exactly once.
  [[nodiscard]] Self permute(const Axes& order) const& { return with(permuted(own(), order)); }
  /// The same elements with axis `order[i]` as axis `i`. Empties a moved-in tensor.
  [[nodiscard]] Self permute(const Axes& order) && { return given_up_for(permuted(own(), order)); }

  /// The same elements with axis `from` moved to place `to` and the others in their old order, in
  /// O(1). An axis out of range throws `IndexError`.
  [[nodiscard]] Self movedim(Axis from, Axis to) const& { return with(moved(own(), from, to)); }
  /// The same elements with axis `from` moved to place `to`. Empties a moved-in tensor.
  [[nodiscard]] Self movedim(Axis from, Axis to) && { return given_up_for(moved(own(), from, to)); }

  /// The same shape with the elements reversed along each of `axes`, in O(1). An axis that is out
  /// of range or listed twice throws `IndexError`.
  [[nodiscard]] Self flip(const Axes& axes) const& { return with(flipped(own(), axes)); }
  /// The elements reversed along each of `axes`. Empties a moved-in tensor.
  [[nodiscard]] Self flip(const Axes& axes) && { return given_up_for(flipped(own(), axes)); }

  /// The elements broadcast to shape `to`, in O(1). Throws `ShapeError` if `to` is invalid or the
  /// shape does not broadcast to it.
  [[nodiscard]] Self expand(const Shape& to) const& { return with(expanded(own(), to, sizeof(T))); }
  /// The elements broadcast to shape `to`. Empties a moved-in tensor.
  [[nodiscard]] Self expand(const Shape& to) && {
    return given_up_for(expanded(own(), to, sizeof(T)));
  }

  /// Windows of `length` elements, `step` apart, in O(1): `axis` counts the windows, and a new last
  /// axis runs along each. Throws `IndexError` for an axis out of range, `ShapeError` if a window
  /// does not fit, and `ValueError` for a step below 1.
  [[nodiscard]] Self unfold(Axis axis, Amount length, Amount step) const& {
    return with(unfolded(own(), axis, length, step, sizeof(T)));
  }
  /// Windows of `length` elements, `step` apart along `axis`, with each window along a new last
  /// axis. Empties a moved-in tensor.
  [[nodiscard]] Self unfold(Axis axis, Amount length, Amount step) && {
    return given_up_for(unfolded(own(), axis, length, step, sizeof(T)));
  }

  /// The `length` elements from `start` along `axis`, in O(1). A negative `start` counts from the
  /// end. Throws `IndexError` if the axis or the range is out of bounds.
  [[nodiscard]] Self narrow(Axis axis, Amount start, Amount length) const& {
    return with(narrowed(own(), axis, start, length));
  }
  /// The `length` elements from `start` along `axis`. Empties a moved-in tensor.
  [[nodiscard]] Self narrow(Axis axis, Amount start, Amount length) && {
    return given_up_for(narrowed(own(), axis, start, length));
  }

  /// The diagonal of the last two axes, as one last axis, in O(1). A positive `k` picks a diagonal
  /// above the main one, and a negative `k` one below. A rank below 2 throws `ShapeError`.
  [[nodiscard]] Self diagonal(Amount k = 0) const& { return with(diagonal_of(own(), k)); }
  /// Diagonal `k` of the last two axes, as one last axis. Empties a moved-in tensor.
  [[nodiscard]] Self diagonal(Amount k = 0) && { return given_up_for(diagonal_of(own(), k)); }

  /// The part that `items` pick by NumPy's rules, in O(1); an integer drops its axis. Throws
  /// `IndexError` for an integer out of range, too many items or a second `ellipsis`, and
  /// `ValueError` for a step of 0.
  [[nodiscard]] Self slice(const SliceList& items) const& { return with(sliced(own(), items)); }
  /// The part that `items` pick by NumPy's rules. Empties a moved-in tensor.
  [[nodiscard]] Self slice(const SliceList& items) && { return given_up_for(sliced(own(), items)); }

  /// Short for `slice(items)`, so `x[i]` is entry `i` of the first axis, without that axis. An
  /// integer out of range throws `IndexError`. To write to a part, use `at`.
  [[nodiscard]] Self operator[](const SliceList& items) const& { return slice(items); }
  /// The part that `items` pick, as `slice` gives it. Empties a moved-in tensor.
  [[nodiscard]] Self operator[](const SliceList& items) && {
    return given_up_for(sliced(own(), items));
  }

  // Mistaken calls, which are declared only to give helpful compile errors.
  [[nodiscard]] WEFT_NOT_AN_AXIS Slip size(Fraction auto) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip slice(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip permute(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip flip(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip expand(std::integral auto...) const;
  [[nodiscard]] WEFT_NOT_A_SWAP Slip transpose(const Axes&, auto...) const;

 protected:
  using Placed<T, D>::Placed;

  // The special members are protected, since a copy of this base alone would not keep the elements
  // alive.
  Strided() = default;
  Strided(const Strided&) = default;
  Strided& operator=(const Strided&) = default;
  ~Strided() = default;

 private:
  friend class Slab;

  [[nodiscard]] WEFT_HOST_DEVICE const Layout& own() const { return this->layout_; }
  [[nodiscard]] Self with(const Placement& placement) const {
    return static_cast<const Self&>(*this).rearranged(placement);
  }

  /// `with(placement)`, after which this tensor, which was moved in, is empty. A chain of
  /// temporaries then has one owner of the buffer. A view stays as it is.
  [[nodiscard]] Self given_up_for(const Placement& placement) {
    Self result = with(placement);
    if constexpr (requires(Self self) { self.let_go(); }) static_cast<Self&>(*this).let_go();
    return result;
  }
};

}  // namespace weft::detail
