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
/// What `at` gives, from `ops/index/at.hpp`. It lives in a default argument, so that no variable
/// can be made from it.
template <class Target, class Choice>
class WriteOnly;
}  // namespace WEFT_ISA

/// The members that `Tensor` and `View` share: questions about the layout, and the O(1) layout ops.
/// `Self` provides `rearranged(placement)`.
template <class T, class D, class Self>
class Strided : public Placed<T, D> {
 public:
  using self_type = Self;

  /// The size of each axis. That of a temporary is a copy, so that a loop over it does not dangle.
  [[nodiscard]] WEFT_HOST_DEVICE const Shape& shape() const& { return own().shape(); }
  [[nodiscard]] WEFT_HOST_DEVICE Shape shape() const&& { return own().shape(); }
  /// The distance in elements between neighbours along each axis.
  [[nodiscard]] WEFT_HOST_DEVICE const Strides& strides() const& { return own().strides(); }
  [[nodiscard]] WEFT_HOST_DEVICE Strides strides() const&& { return own().strides(); }
  /// The number of axes.
  [[nodiscard]] WEFT_HOST_DEVICE int rank() const { return own().rank(); }
  /// The number of elements.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return own().size(); }
  /// The size of one axis.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size(int axis) const {
    return shape()[normalize_axis("size", axis, rank())];
  }
  /// The sizes of a shape that must have `Rank` axes, as in `auto [h, w] = x.sizes<2>()`.
  template <std::size_t Rank>
  [[nodiscard]] WEFT_HOST_DEVICE std::array<std::int64_t, Rank> sizes() const {
    if (shape().size() != Rank)
      fail<ShapeError>("sizes: shape {} does not have rank {}", shape(), Rank);
    std::array<std::int64_t, Rank> result{};
    const std::int64_t* given = shape().begin();
    for (std::int64_t& each : result) each = *given++;
    return result;
  }
  /// Whether there are no elements. Rank 0 has one.
  [[nodiscard]] WEFT_HOST_DEVICE bool empty() const { return size() == 0; }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_contiguous() const { return own().is_contiguous(); }

  /// Drops an axis of size 1.
  [[nodiscard]] Self squeeze(Axis axis) const& { return with(squeezed(own(), axis)); }
  [[nodiscard]] Self squeeze(Axis axis) && { return ending(squeeze(axis)); }

  /// Drops all the axes of size 1.
  [[nodiscard]] Self squeeze() const& { return with(squeezed(own())); }
  [[nodiscard]] Self squeeze() && { return ending(squeeze()); }

  /// Inserts an axis of size 1.
  [[nodiscard]] Self unsqueeze(Axis axis) const& { return with(unsqueezed(own(), axis)); }
  [[nodiscard]] Self unsqueeze(Axis axis) && { return ending(unsqueeze(axis)); }

  /// Swaps the last two axes.
  [[nodiscard]] Self transpose() const& { return with(swapped("transpose", own(), -2, -1)); }
  [[nodiscard]] Self transpose() && { return ending(transpose()); }

  /// Swaps two axes.
  [[nodiscard]] Self swap_dims(Axis a, Axis b) const& {
    return with(swapped("swap_dims", own(), a, b));
  }
  [[nodiscard]] Self swap_dims(Axis a, Axis b) && { return ending(swap_dims(a, b)); }

  /// Reorders all the axes: axis `i` of the result is axis `order[i]`.
  [[nodiscard]] Self permute(const Axes& order) const& { return with(permuted(own(), order)); }
  [[nodiscard]] Self permute(const Axes& order) && { return ending(permute(order)); }

  /// Moves one axis to another place. The others keep their order.
  [[nodiscard]] Self movedim(Axis from, Axis to) const& { return with(moved(own(), from, to)); }
  [[nodiscard]] Self movedim(Axis from, Axis to) && { return ending(movedim(from, to)); }

  /// Reverses the order of the elements along each of `axes`.
  [[nodiscard]] Self flip(const Axes& axes) const& { return with(flipped(own(), axes)); }
  [[nodiscard]] Self flip(const Axes& axes) && { return ending(flip(axes)); }

  /// Broadcasts to a larger shape.
  [[nodiscard]] Self expand(const Shape& to) const& { return with(expanded(own(), to, sizeof(T))); }
  [[nodiscard]] Self expand(const Shape& to) && { return ending(expand(to)); }

  /// Windows of `length` elements, `step` apart along `axis`. The window's own axis goes last.
  [[nodiscard]] Self unfold(Axis axis, Amount length, Amount step) const& {
    return with(unfolded(own(), axis, length, step, sizeof(T)));
  }
  [[nodiscard]] Self unfold(Axis axis, Amount length, Amount step) && {
    return ending(unfold(axis, length, step));
  }

  /// Keeps `length` elements from `start` along `axis`.
  [[nodiscard]] Self narrow(Axis axis, Amount start, Amount length) const& {
    return with(narrowed(own(), axis, start, length));
  }
  [[nodiscard]] Self narrow(Axis axis, Amount start, Amount length) && {
    return ending(narrow(axis, start, length));
  }

  /// The diagonal of the last two axes that starts `k` columns right of the main one, or for a
  /// negative `k` below it. It takes their place.
  [[nodiscard]] Self diagonal(Amount k = 0) const& { return with(diagonal_of(own(), k)); }
  [[nodiscard]] Self diagonal(Amount k = 0) && { return ending(diagonal(k)); }

  /// Slices by NumPy's rules.
  [[nodiscard]] Self slice(const SliceList& items) const& { return with(sliced(own(), items)); }
  [[nodiscard]] Self slice(const SliceList& items) && { return ending(slice(items)); }

  /// `slice`, so that `x[i]` is a sub-tensor without the first axis.
  [[nodiscard]] Self operator[](const SliceList& items) const& { return slice(items); }
  [[nodiscard]] Self operator[](const SliceList& items) && { return ending(slice(items)); }

  [[nodiscard]] WEFT_NOT_AN_AXIS Slip size(Fraction auto) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip slice(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip permute(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip flip(AnyValue, AnyValue, auto...) const;
  [[nodiscard]] WEFT_NEEDS_BRACES Slip expand(std::integral auto...) const;
  [[nodiscard]] WEFT_NOT_A_SWAP Slip transpose(const Axes&, auto...) const;

 protected:
  using Placed<T, D>::Placed;

  // A copy of this base alone would have no elements.
  Strided() = default;
  Strided(const Strided&) = default;
  Strided& operator=(const Strided&) = default;
  ~Strided() = default;

  /// Empties a tensor that was moved from, so that a chain of temporaries has one owner, not many.
  [[nodiscard]] Self ending(Self result) {
    if constexpr (requires(Self self) { self.let_go(); }) static_cast<Self&>(*this).let_go();
    return result;
  }

 private:
  friend class Slab;

  [[nodiscard]] WEFT_HOST_DEVICE const Layout& own() const { return this->layout_; }
  [[nodiscard]] Self with(const Placement& placement) const {
    return static_cast<const Self&>(*this).rearranged(placement);
  }
};

}  // namespace weft::detail
