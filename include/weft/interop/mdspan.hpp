#pragma once

// Between views and `std::mdspan`. The header adds nothing if the standard library lacks that.

#include "weft/core/hide_min_max.inc"

#include <version>

#include "weft/interop/lasting_view.hpp"
#include "weft/weft.hpp"

#if defined(__cpp_lib_mdspan)

#include <array>
#include <cstddef>
#include <cstdint>
#include <mdspan>
#include <utility>

namespace weft::inline WEFT_ISA {

/// A `std::mdspan` of `T` with `std::layout_stride` over a view's memory. Throws `ShapeError` if
/// the rank is not `Rank`, or if the view is flipped or expanded, which that layout does not allow.
template <std::size_t Rank, class T>
[[nodiscard]] auto as_mdspan(const View<T>& view) {
  if (view.shape().size() != Rank)
    detail::fail<ShapeError>("as_mdspan: shape {} does not have rank {}", view.shape(), Rank);
  std::array<std::int64_t, Rank> sizes{};
  std::array<std::int64_t, Rank> strides{};
  bool is_allowed = !detail::may_repeat_elements(view.layout());
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    sizes[axis] = view.shape()[axis];
    strides[axis] = sizes[axis] > 1 && view.size() > 0 ? view.strides()[axis] : 1;
    is_allowed = is_allowed && strides[axis] > 0;
  }
  if (!is_allowed) {
    detail::fail<ShapeError>(
        "as_mdspan: shape {} with strides {} runs backward or overlaps; call contiguous()",
        view.shape(), view.strides());
  }
  using Extents = std::dextents<std::int64_t, Rank>;
  return std::mdspan<T, Extents, std::layout_stride>(view.data(), {Extents(sizes), strides});
}

/// A read-only `std::mdspan` with `std::layout_stride` over a tensor's memory; a temporary tensor
/// does not compile. Throws `ShapeError` if the rank is not `Rank`, or if the tensor is flipped or
/// expanded.
template <std::size_t Rank, detail::TensorArg A>
[[nodiscard]] auto as_mdspan(A&& t) {
  return as_mdspan<Rank>(detail::lasting_view(std::forward<A>(t)));
}

/// A view of `T` over a strided mdspan's memory, with its extents as the shape. `borrow` makes a
/// tensor of the view.
template <class T, class Extents, class Policy>
  requires(Policy::template mapping<Extents>::is_always_strided())
[[nodiscard]] View<T> as_view(const std::mdspan<T, Extents, Policy>& span) {
  Shape shape;
  Strides strides;
  if constexpr (Extents::rank() > 0) {
    for (std::size_t axis = 0; axis < span.rank(); ++axis) {
      shape.push_back(detail::Extent(span.extent(axis)));
      strides.push_back(detail::Extent(span.stride(axis)));
    }
  }
  // A user's mapping need not put the first element at offset 0.
  const auto origin = [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return span.mapping()((Axes * 0)...);
  };
  return {span.empty() ? span.data_handle()
                       : span.data_handle() + origin(std::make_index_sequence<Extents::rank()>{}),
          shape, strides};
}

}  // namespace weft::inline WEFT_ISA

#endif

#include "weft/core/restore_min_max.inc"
