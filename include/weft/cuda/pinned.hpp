#pragma once

// Host tensors that a GPU reads where they lie. `to` only starts their upload, and shares the
// buffer until it has ended, so a write in the meantime goes to a copy.

#include <cstddef>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/graph/evaluate.hpp"

namespace weft::inline WEFT_ISA {

/// `empty`, in pinned memory.
template <Element T>
[[nodiscard]] Tensor<T> empty_pinned(const Shape& shape) {
  namespace gpu = detail::gpu;
  detail::require_valid_shape("empty_pinned", shape, sizeof(T));
  const Layout layout(shape);
  const std::size_t bytes = static_cast<std::size_t>(layout.size()) * sizeof(T);
  gpu::Pending::instance().release_finished();
  Buffer buffer = gpu::Allocator::instance().pinned(bytes, gpu::Shelf::staging);
  header_of(buffer)->bytes = bytes;
  const auto* const data = static_cast<const T*>(buffer.data());
  auto result = detail::Access::wrap(std::move(buffer), data, layout, Cpu{});
  if constexpr (detail::Boolean<T>) result.mutable_view().fill(false);
  return result;
}

/// Whether a tensor lies in memory from `empty_pinned` or `pinned`.
template <class T>
[[nodiscard]] bool is_pinned(const Tensor<T>& t) {
  return detail::gpu::Allocator::is_staging(detail::Access::buffer(t));
}

/// A row-major copy in pinned memory.
template <class T>
[[nodiscard]] auto pinned(const View<T>& view) {
  auto result = empty_pinned<std::remove_const_t<T>>(view.shape());
  result.mutable_view().assign(view);
  return result;
}

/// `t` if it is pinned and row-major, and otherwise a copy that is.
template <class T>
[[nodiscard]] Tensor<T> pinned(const Tensor<T>& t) {
  const bool can_share = t.is_contiguous() && !detail::has_writer(detail::Access::buffer(t));
  return is_pinned(t) && can_share ? t : pinned(t.view());
}

}  // namespace weft::inline WEFT_ISA
