#pragma once

// Between views and `std::mdspan`, where the standard library has it. Elsewhere this adds nothing.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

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

/// The view's memory, with no copy. `std::layout_stride` allows no negative strides, and no element
/// at two positions, so a flipped or expanded view throws `ShapeError`.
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

/// Likewise over `t.view()`. A temporary tensor does not compile.
template <std::size_t Rank, detail::TensorArg A>
[[nodiscard]] auto as_mdspan(A&& t) {
  return as_mdspan<Rank>(detail::lasting_view(std::forward<A>(t)));
}

/// A view of the memory of a strided mdspan. `borrow` makes a tensor of it.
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
  const auto origin = [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return span.mapping()((Axes * 0)...);
  };
  return {span.empty() ? span.data_handle()
                       : span.data_handle() + origin(std::make_index_sequence<Extents::rank()>{}),
          shape, strides};
}

}  // namespace weft::inline WEFT_ISA

#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
